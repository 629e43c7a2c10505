#include <hip/hip_runtime.h>

__global__ void only_on_amd() {}
