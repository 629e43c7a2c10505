"""Precompiles the directives that a source begins with, where that pays. The result is the same as without.

`leading` finds the directives, `choice` decides how many of them to precompile, `building` does that, `hazards` knows
what a precompiled header would change, and `using` compiles the rest of the source on top.
"""
