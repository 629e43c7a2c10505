"""Python extension modules: the kind `python`, its bindings, wheels, and `offload.load`."""
