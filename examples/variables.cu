// Device variables and constants, which the host reaches by their names.
#include "example.h"

__constant__ int weights[4];
__device__ int total = 100;
static __device__ int last_weight;

__global__ void add_weights() {
  atomicAdd(&total, weights[threadIdx.x]);
  if (threadIdx.x == 3) last_weight = weights[3];
}

int main() {
  example::require_gpu();
  const int values[4] = {1, 2, 3, 4};
  MUST(cudaMemcpyToSymbol(weights, values, sizeof values));

  add_weights<<<2, 4>>>();
  example::wait_for_kernels();

  int sum = 0;
  MUST(cudaMemcpyFromSymbol(&sum, total, sizeof sum));
  EXPECT(sum == 100 + 2 * (1 + 2 + 3 + 4));

  void *address = nullptr;
  int last = 0;
  MUST(cudaGetSymbolAddress(&address, last_weight));
  MUST(cudaMemcpy(&last, address, sizeof last, cudaMemcpyDeviceToHost));
  EXPECT(last == 4);
  return example::verdict("variables");
}
