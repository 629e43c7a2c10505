// The heavy file: one register-tiled kernel, instantiated for each type, tile and epilogue.
#include "matmul.h"

#include "common.cuh"

struct Identity {
  __device__ float operator()(float x) const { return x; }
};
struct Relu {
  __device__ float operator()(float x) const { return fmaxf(x, 0); }
};
struct Silu {
  __device__ float operator()(float x) const { return x / (1 + expf(-x)); }
};

template <class T, int Rows, int Columns, class Epilogue>
__global__ void __launch_bounds__(kBlock) matmul_kernel(const T *a, const T *b, T *c, int width, int depth) {
  constexpr int kStep = 16;
  __shared__ float left[kStep][16 * Rows], right[kStep][16 * Columns];
  auto block = cg::this_thread_block();
  int x = threadIdx.x % 16, y = threadIdx.x / 16;
  int top = blockIdx.y * 16 * Rows, side = blockIdx.x * 16 * Columns;
  float sums[Rows][Columns] = {};
  for (int start = 0; start < depth; start += kStep) {
#pragma unroll
    for (int i = 0; i < Rows; i++) left[x][y * Rows + i] = widen(a[(top + y * Rows + i) * depth + start + x]);
#pragma unroll
    for (int j = 0; j < Columns; j++) right[y][x * Columns + j] = widen(b[(start + y) * width + side + x * Columns + j]);
    block.sync();
#pragma unroll
    for (int k = 0; k < kStep; k++)
#pragma unroll
      for (int i = 0; i < Rows; i++)
#pragma unroll
        for (int j = 0; j < Columns; j++) sums[i][j] += left[k][y * Rows + i] * right[k][x * Columns + j];
    block.sync();
  }
#pragma unroll
  for (int i = 0; i < Rows; i++)
#pragma unroll
    for (int j = 0; j < Columns; j++)
      store(c + (top + y * Rows + i) * width + side + x * Columns + j, Epilogue()(sums[i][j]));
}

template <class T, int Rows, int Columns> static void launch(const Tensors &t) {
  using Kernel = void (*)(const T *, const T *, T *, int, int);
  const Kernel kernels[] = {matmul_kernel<T, Rows, Columns, Identity>, matmul_kernel<T, Rows, Columns, Relu>,
                            matmul_kernel<T, Rows, Columns, Silu>};
  dim3 grid(t.columns / (16 * Columns), t.rows / (16 * Rows));
  for (Kernel kernel : kernels) kernel<<<grid, kBlock>>>((T *)t.in, (T *)t.other, (T *)t.out, t.columns, t.columns);
}

template <class T> static void choose_tile(const Tensors &t) {
  const std::map<int, void (*)(const Tensors &)> by_size = {{64, launch<T, 2, 2>},  {256, launch<T, 2, 4>},
                                                            {512, launch<T, 4, 4>}, {2048, launch<T, 4, 8>},
                                                            {1 << 30, launch<T, 8, 8>}};
  by_size.lower_bound(t.rows)->second(t);
}

std::string matmul(const Tensors &t) {
  t.half ? choose_tile<__half>(t) : choose_tile<float>(t);
  return report("matmul");
}
