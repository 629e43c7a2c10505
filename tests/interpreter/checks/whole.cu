// A program of one source, with a variable in each space and a call for the debug data to describe.
#include <cooperative_groups.h>

#include <cstdio>

__managed__ int total = 100;
__managed__ double ratio = 1.5;
__managed__ short steps[3] = {-2, 7};
__device__ int step = 2;
__constant__ int table[2] = {3, 4};

__device__ int scaled(int value) { return value * step; }

__global__ void add(int amount) {
  __shared__ int parts[2];
  parts[threadIdx.x] = scaled(table[threadIdx.x]);
  auto pair = cooperative_groups::tiled_partition<2>(cooperative_groups::this_thread_block());
  pair.sync();
  atomicAdd(&total, parts[1 - threadIdx.x] + pair.shfl_xor(amount, 1));
}

int main() {
  cudaDeviceProp device;
  if (cudaGetDeviceProperties(&device, 0) || device.warpSize != 32) return 1;
  total += 20;
  add<<<1, 2>>>(5);
  cudaError_t error = cudaDeviceSynchronize();
  printf("%d %g %d %d %d\n", total, ratio, steps[0], steps[1], steps[2]);
  return error;
}
