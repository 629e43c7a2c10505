from ._gpu import square

__all__ = ["square"]
