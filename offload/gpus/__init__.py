"""Architectures and drivers: what every layer may ask about a vendor."""
