#include "layer_norm.h"

#include "common.cuh"

template <class T>
__global__ void layer_norm_kernel(const T *in, const T *other, T *out, int rows, int columns) {
  in += blockIdx.x * columns, out += blockIdx.x * columns;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < columns; i += kBlock) sum += widen(in[i]), squares += widen(in[i]) * widen(in[i]);
  float mean = reduce_block(sum, Sum()) / columns;
  float scale = rsqrtf(reduce_block(squares, Sum()) / columns - mean * mean + 1e-5f);
  for (int i = threadIdx.x; i < columns; i += kBlock) store(out + i, (widen(in[i]) - mean) * scale * widen(other[i]));
}

LAUNCHER(layer_norm, t.rows)
