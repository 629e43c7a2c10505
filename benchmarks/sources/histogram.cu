#include "histogram.h"

#include "common.cuh"

template <class T>
__global__ void histogram_kernel(const T *in, const T *other, T *out, int rows, int columns) {
  __shared__ unsigned bins[kBlock];
  auto block = cg::this_thread_block();
  bins[threadIdx.x] = 0;
  block.sync();
  for (int i = threadIdx.x; i < columns; i += kBlock)
    atomicAdd(bins + int(fminf(fmaxf(widen(in[blockIdx.x * columns + i]), 0), 1) * (kBlock - 1)), 1u);
  block.sync();
  store(out + blockIdx.x * kBlock + threadIdx.x, bins[threadIdx.x]);
}

LAUNCHER(histogram, t.rows)
