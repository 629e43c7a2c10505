#include "prefix_sum.h"

#include "common.cuh"

#ifndef __HIP__
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

float total(const float *values, int count) { return thrust::reduce(thrust::device, values, values + count); }
#endif

template <class T>
__global__ void prefix_sum_kernel(const T *in, const T *other, T *out, int rows, int columns) {
  __shared__ float sums[kBlock];
  auto block = cg::this_thread_block();
  float carried = 0;
  for (int start = 0; start < columns; start += kBlock) {
    int i = blockIdx.x * columns + start + threadIdx.x;
    sums[threadIdx.x] = widen(in[i]);
    for (unsigned step = 1; step < kBlock; step *= 2) {
      block.sync();
      float earlier = threadIdx.x >= step ? sums[threadIdx.x - step] : 0;
      block.sync();
      sums[threadIdx.x] += earlier;
    }
    block.sync();
    store(out + i, carried + sums[threadIdx.x]);
    carried += sums[kBlock - 1];
    block.sync();
  }
}

LAUNCHER(prefix_sum, t.rows)
