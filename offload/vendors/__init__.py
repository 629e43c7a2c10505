"""A package for each vendor. `gpus.registry` finds them, and docs/internals.md lists their parts."""
