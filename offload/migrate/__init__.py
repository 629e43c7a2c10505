"""`offload import`: writes a config from another build."""
