#include "gelu.h"

#include "common.cuh"

template <class T>
__global__ void gelu_kernel(const T *in, const T *other, T *out, int rows, int columns) {
  int i = blockIdx.x * kBlock + threadIdx.x;
  if (i >= rows * columns) return;
  float x = widen(in[i]) + widen(other[i % columns]);
#if __CUDA_ARCH__ >= 900
  x = fminf(x, 65504.f);
#endif
  store(out + i, 0.5f * x * (1 + tanhf(0.79788456f * (x + 0.044715f * x * x * x))));
}

LAUNCHER(gelu, blocks_for(t))
