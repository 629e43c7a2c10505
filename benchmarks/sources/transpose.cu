#include "transpose.h"

#include "common.cuh"

template <class T>
__global__ void transpose_kernel(const T *in, const T *other, T *out, int rows, int columns) {
#if __CUDA_ARCH__ == 860 || __CUDA_ARCH__ == 890
  __shared__ float tile[16][18];
#else
  __shared__ float tile[16][17];
#endif
  int x = threadIdx.x % 16, y = threadIdx.x / 16;
  tile[y][x] = widen(in[(blockIdx.y * 16 + y) * columns + blockIdx.x * 16 + x]);
  cg::this_thread_block().sync();
  store(out + (blockIdx.x * 16 + y) * rows + blockIdx.y * 16 + x, tile[x][y]);
}

LAUNCHER(transpose, dim3(t.columns / 16, t.rows / 16))
