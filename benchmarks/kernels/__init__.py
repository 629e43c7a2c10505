"""Compares the machine code of our kernels with that of the vendors' own compilers."""
