"""NVIDIA: PTX from llvmlite, cubins from ptxas, and a fatbin from NVIDIA's own tool."""

NAME = "cuda"
