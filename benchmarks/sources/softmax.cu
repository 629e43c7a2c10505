#include "softmax.h"

#include "common.cuh"

template <class T>
__global__ void softmax_kernel(const T *in, const T *other, T *out, int rows, int columns) {
  in += blockIdx.x * columns, out += blockIdx.x * columns;
  float top = -INFINITY, total = 0;
  for (int i = threadIdx.x; i < columns; i += kBlock) top = fmaxf(top, widen(in[i]) + widen(other[i]));
  top = reduce_block(top, Max());
  for (int i = threadIdx.x; i < columns; i += kBlock) total += expf(widen(in[i]) + widen(other[i]) - top);
  total = reduce_block(total, Sum());
  for (int i = threadIdx.x; i < columns; i += kBlock) store(out + i, expf(widen(in[i]) + widen(other[i]) - top) / total);
}

LAUNCHER(softmax, t.rows)
