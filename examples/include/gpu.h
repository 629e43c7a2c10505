#pragma once

#include <cuda_runtime_api.h>

// Null if there is a GPU to run on.
inline const char *why_no_gpu() {
  int count = 0;
  cudaError_t error = cudaGetDeviceCount(&count);
  return error != cudaSuccess ? cudaGetErrorString(error) : count == 0 ? "the runtime lists no device" : nullptr;
}
