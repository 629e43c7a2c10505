// Each kind of name that nvcc treats in a way of its own. It prints "ok" if the kernels gave the right values.
#include <cstdio>

__device__ int counter = 5;
static __device__ int table[4] = {1, 2, 3, 4};
__constant__ float weights[2] = {0.5f, 2.0f};
__managed__ int results[6];

namespace {
__global__ void unnamed(int at) { results[0] = table[at]; }
}  // namespace

static __global__ void internal(float x) { results[1] = sqrtf(x) / weights[0] + sinf(x - 16); }

template <class T>
__global__ void generic(T x) {
  __shared__ T staged[2];
  staged[threadIdx.x] = x * threadIdx.x;
  __syncthreads();
  results[2] = staged[1] + counter;
}

template <class Function>
__global__ void apply(Function function) {
  results[3] = function(3);
}

extern "C" __global__ void plain(float a, float b) { results[4] = a * b + weights[1]; }

int main() {
  int factor = 7;
  unnamed<<<1, 1>>>(2);
  internal<<<1, 1>>>(16);
  generic<<<1, 2>>>(10L);
  apply<<<1, 1>>>([=] __device__(int x) { return x * factor; });
  plain<<<1, 1>>>(2, 3);
  cudaDeviceSynchronize();
  bool right = results[0] == 3 && results[1] == 8 && results[2] == 15 && results[3] == 21 && results[4] == 8;
  std::puts(right ? "ok" : "wrong");
}
