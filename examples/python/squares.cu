#include "squares.h"

constexpr int block = 64;

static __global__ void square(long *out, int count) {
  long i = blockIdx.x * block + threadIdx.x;
  if (i < count) out[i] = i * i;
}

cudaError_t compute_squares(long *out, int count) {
  if (count == 0) return cudaSuccess;
  long *device = nullptr;
  cudaError_t error = cudaMalloc(&device, count * sizeof(long));
  if (error != cudaSuccess) return error;
  square<<<(count - 1) / block + 1, block>>>(device, count);
  error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaMemcpy(out, device, count * sizeof(long), cudaMemcpyDeviceToHost);
  cudaError_t freed = cudaFree(device);
  return error == cudaSuccess ? freed : error;
}
