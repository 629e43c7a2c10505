extern "C" __global__ void scale(int *x) { *x += __nvvm_reflect("FACTOR"); }
