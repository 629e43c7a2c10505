// Dense and sparse linear algebra.
#include "bench.h"
#include "warp.h"

template <int kTile>
__global__ void sgemm_shared(const float *a, const float *b, float *c, int n) {
  __shared__ float a_tile[kTile][kTile], b_tile[kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * kTile + y, column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int start = 0; start < n; start += kTile) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + column];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kTile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

__device__ float4 load4(const float *address) { return *reinterpret_cast<const float4 *>(address); }
__device__ void store4(float *address, float4 value) { *reinterpret_cast<float4 *>(address) = value; }

// C = A B', with 8 x 8 sums for each thread, and no pragma.
__global__ void __launch_bounds__(256, 2) sgemm_accumulators(const float *a, const float *b, float *c, int n) {
  __shared__ __align__(16) float a_tile[128][32], b_tile[128][32];
  const int t = threadIdx.y * 16 + threadIdx.x;
  a += blockIdx.y * 128 * n, b += blockIdx.x * 128 * n;
  float sums[8][8] = {};
  for (int start = 0; start < n; start += 32) {
    __syncthreads();
    for (int row = t / 8; row < 128; row += 32) {
      store4(&a_tile[row][t % 8 * 4], load4(a + row * n + start + t % 8 * 4));
      store4(&b_tile[row][t % 8 * 4], load4(b + row * n + start + t % 8 * 4));
    }
    __syncthreads();
    for (int k = 4 * t; k < 4 * t + 32; k += 4) {
      float4 right[8];
      for (int j = 0; j < 8; ++j) right[j] = load4(&b_tile[threadIdx.x * 8 + j][k % 32]);
      for (int i = 0; i < 8; ++i) {
        const float4 left = load4(&a_tile[threadIdx.y * 8 + i][k % 32]);
        for (int j = 0; j < 8; ++j) {
          sums[i][j] += left.x * right[j].x;
          sums[i][j] += left.y * right[j].y;
          sums[i][j] += left.z * right[j].z;
          sums[i][j] += left.w * right[j].w;
        }
      }
    }
  }
  c += (blockIdx.y * 128 + threadIdx.y * 8) * n + blockIdx.x * 128 + threadIdx.x * 8;
  for (int i = 0; i < 8; ++i)
    for (int j = 0; j < 8; j += 4)
      store4(c + i * n + j, make_float4(sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]));
}

template <int kBlock, int kDepth, int kEach>
__global__ void __launch_bounds__(kBlock *kBlock / (kEach * kEach))
    sgemm_outer_products(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c, int n,
                         float alpha, float beta) {
  constexpr int kAcross = kBlock / kEach, kThreads = kAcross * kAcross;
  __shared__ float a_tile[kDepth * kBlock], b_tile[kDepth * kBlock];
  const unsigned x = threadIdx.x % kAcross * kEach, y = threadIdx.x / kAcross * kEach;
  a += blockIdx.y * kBlock * n, b += blockIdx.x * kBlock, c += blockIdx.y * kBlock * n + blockIdx.x * kBlock;
  float sums[kEach * kEach] = {0.0f}, left[kEach], right[kEach];
  for (int start = 0; start < n; start += kDepth, a += kDepth, b += kDepth * n) {
    for (unsigned offset = 0; offset < kDepth * kBlock; offset += kThreads) {
      const unsigned i = offset + threadIdx.x;
      a_tile[i % kDepth * kBlock + i / kDepth] = a[i / kDepth * n + i % kDepth];
      b_tile[i] = b[i / kBlock * n + i % kBlock];
    }
    __syncthreads();
    for (unsigned k = 0; k < kDepth; ++k) {
      for (unsigned i = 0; i < kEach; ++i) left[i] = a_tile[k * kBlock + y + i];
      for (unsigned j = 0; j < kEach; ++j) right[j] = b_tile[k * kBlock + x + j];
      for (unsigned i = 0; i < kEach; ++i)
        for (unsigned j = 0; j < kEach; ++j) sums[i * kEach + j] += left[i] * right[j];
    }
    __syncthreads();
  }
  for (unsigned i = 0; i < kEach; ++i)
    for (unsigned j = 0; j < kEach; ++j) {
      float &result = c[(y + i) * n + x + j];
      result = alpha * sums[i * kEach + j] + beta * result;
    }
}

// Each thread solves a small system of its own.
template <int N>
__global__ void cholesky_batched(const double *__restrict__ factors, double *__restrict__ sides, int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  double l[N][N], x[N];
  for (int i = 0; i < N; ++i)
    for (int j = 0; j <= i; ++j) {
      double sum = factors[(i * N + j) * count + id] + (i == j ? N : 0);
      for (int k = 0; k < j; ++k) sum -= l[i][k] * l[j][k];
      l[i][j] = i == j ? sqrt(sum) : sum / l[j][j];
    }
  for (int i = 0; i < N; ++i) {
    x[i] = sides[i * count + id];
    for (int k = 0; k < i; ++k) x[i] -= l[i][k] * x[k];
    x[i] /= l[i][i];
  }
  for (int i = 0; i < N; ++i) sides[i * count + id] = x[i];
}

__global__ void sparse_rows(const int *__restrict__ starts, const int *__restrict__ columns,
                            const float *__restrict__ values, const float *__restrict__ x, float *__restrict__ y) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int i = starts[row] + threadIdx.x; i < starts[row + 1]; i += 32) sum += values[i] * x[columns[i]];
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[row] = sum;
}

__global__ void sparse_padded(const int *columns, const double *values, const double *x, double *y, int rows,
                              int width) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  double sum = 0;
#pragma unroll 4
  for (int k = 0; k < width; ++k) {
    const int column = columns[k * rows + row];
    if (column >= 0) sum += values[k * rows + row] * __ldg(x + column);
  }
  y[row] = sum;
}

int main(int argc, char **) {
  using namespace bench;
  start(argc);
  const int n = size(128, 2048), area = n * n, rows = size(128, 1 << 18), entries = rows * 48;
  LAUNCH(sgemm_shared<16>, dim3(n / 16, n / 16), dim3(16, 16), in<float>(area), in<float>(area), out<float>(area), n);
  LAUNCH(sgemm_accumulators, dim3(n / 128, n / 128), dim3(16, 16), in<float>(area), in<float>(area), out<float>(area),
         n);
  LAUNCH((sgemm_outer_products<64, 8, 8>), dim3(n / 64, n / 64), 64, in<float>(area), in<float>(area),
         in_out<float>(area), n, 1.5f, 0.5f);
  LAUNCH(cholesky_batched<5>, rows / 128, 128, in<double>(rows * 25), in_out<double>(rows * 5), rows);
  std::vector<int> starts;
  for (int row = 0; row <= rows; ++row) starts.push_back(row * 48 - row % 4 * 11);
  LAUNCH(sparse_rows, rows / 4, dim3(32, 4), in(starts), in<int>(entries, 0, rows), in<float>(entries), in<float>(rows),
         out<float>(rows));
  LAUNCH(sparse_padded, rows / 128, 128, in<int>(entries, -rows / 8, rows), in<double>(entries), in<double>(rows),
         out<double>(rows), rows, 48);
}
