#include "convolve.h"

#include "common.cuh"

template <class T>
__global__ void convolve_kernel(const T *in, const T *other, T *out, int rows, int columns) {
  int i = blockIdx.x * kBlock + threadIdx.x, row = i / columns, column = i % columns;
  if (row < 2 || column < 2 || row >= rows - 2 || column >= columns - 2) return;
  float sum = 0;
  for (int y = 0; y < 5; y++)
    for (int x = 0; x < 5; x++) sum += widen(in[i + (y - 2) * columns + x - 2]) * widen(other[y * 5 + x]);
  store(out + i, sum);
}

LAUNCHER(convolve, blocks_for(t))
