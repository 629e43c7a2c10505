"""Decides whether a Step must run, and runs it. It knows neither SCons nor any stage."""
