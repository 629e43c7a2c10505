"""The key `managed`: moves a program's memory to where kernels can reach it."""
