"""AMD: code objects from clang's back end and lld, in an offload bundle for HIP."""

NAME = "hip"
