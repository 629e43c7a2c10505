"""The kind `kernels`: GPU code behind a C interface, in one library for all vendors."""
