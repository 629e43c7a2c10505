"""Turns Steps into SCons's nodes. No other package knows SCons."""
