#include "cross_entropy.h"

#include "common.cuh"

template <class T>
__global__ void cross_entropy_kernel(const T *in, const T *other, T *out, int rows, int columns) {
  float loss = 0;
  for (int i = blockIdx.x * columns + threadIdx.x; i < (blockIdx.x + 1) * columns; i += kBlock)
    loss -= widen(other[i]) * logf(widen(in[i]) + 1e-9f);
  loss = reduce_block(loss, Sum());
  if (threadIdx.x == 0) store(out + blockIdx.x, loss / rows);
}

LAUNCHER(cross_entropy, t.rows)
