"""A PTX interpreter, with which the tests run kernels on the CPU. `tests.support.running` puts it behind a program.

core/           reads and links PTX, and runs its threads
instructions/   what each instruction computes, by NVIDIA's PTX ISA manual. The table at the end of each file lists them
driver.cpp      a libcuda.so.1 over it; the runtime over it is tests/support/stand_in/cuda.cpp
"""
