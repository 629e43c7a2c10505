#include "quantise.h"

#include "common.cuh"

#ifndef __HIP__
#include <cub/block/block_reduce.cuh>
#endif

template <class T>
__global__ void quantise_kernel(const T *in, const T *other, T *out, int rows, int columns) {
  in += blockIdx.x * columns, out += blockIdx.x * columns;
  float largest = 0;
  for (int i = threadIdx.x; i < columns; i += kBlock) largest = fmaxf(largest, fabsf(widen(in[i])));
#ifndef __HIP__
  using Reduce = cub::BlockReduce<float, kBlock>;
  __shared__ Reduce::TempStorage storage;
  __shared__ float shared;
  largest = Reduce(storage).Reduce(largest, Max());
  if (threadIdx.x == 0) shared = largest;
  __syncthreads();
  float step = shared / 127;
#else
  float step = reduce_block(largest, Max()) / 127;
#endif
  for (int i = threadIdx.x; i < columns; i += kBlock) store(out + i, rintf(widen(in[i]) / step) * step);
}

LAUNCHER(quantise, t.rows)
