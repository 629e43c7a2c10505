// Tiles on tensor cores, which the PTX interpreter can't run. Each product is A B'.
#include <cuda_fp16.h>
#include <mma.h>

#include "async_copy.h"
#include "bench.h"
#include "warp.h"

using namespace nvcuda;

__global__ void wmma_direct(const half *a, const half *b, float *c, int n, float alpha) {
  const int row = (blockIdx.y * blockDim.y + threadIdx.y) * 16, column = blockIdx.x * 16;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0.0f);
  for (int k = 0; k < n; k += 16) {
    wmma::load_matrix_sync(left, a + row * n + k, n);
    wmma::load_matrix_sync(right, b + column * n + k, n);
    wmma::mma_sync(sum, left, right, sum);
  }
  for (int i = 0; i < sum.num_elements; ++i) sum.x[i] *= alpha;
  wmma::store_matrix_sync(c + row * n + column, sum, n, wmma::mem_row_major);
}

// Four warps make 64 x 64 sums.
__global__ void __launch_bounds__(128)
    wmma_shared(const half *__restrict__ a, const half *__restrict__ b, float *c, int n) {
  __shared__ __align__(32) half a_tile[64][40], b_tile[64][40];
  const int warp = threadIdx.x / 32, top = warp / 2 * 32, side = warp % 2 * 32;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[2][2];
  for (auto &row : sums)
    for (auto &sum : row) wmma::fill_fragment(sum, 0.0f);
  for (int start = 0; start < n; start += 32) {
    for (int row = threadIdx.x / 4, k = threadIdx.x % 4 * 8; row < 64; row += 32) {
      *reinterpret_cast<int4 *>(&a_tile[row][k]) =
          *reinterpret_cast<const int4 *>(a + (blockIdx.y * 64 + row) * n + start + k);
      *reinterpret_cast<int4 *>(&b_tile[row][k]) =
          *reinterpret_cast<const int4 *>(b + (blockIdx.x * 64 + row) * n + start + k);
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 32; k += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left[2];
      wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right[2];
      for (int i = 0; i < 2; ++i) {
        wmma::load_matrix_sync(left[i], &a_tile[top + i * 16][k], 40);
        wmma::load_matrix_sync(right[i], &b_tile[side + i * 16][k], 40);
      }
      for (int i = 0; i < 2; ++i)
        for (int j = 0; j < 2; ++j) wmma::mma_sync(sums[i][j], left[i], right[j], sums[i][j]);
    }
    __syncthreads();
  }
  c += (blockIdx.y * 64 + top) * n + blockIdx.x * 64 + side;
  for (int i = 0; i < 2; ++i)
    for (int j = 0; j < 2; ++j) wmma::store_matrix_sync(c + i * 16 * n + j * 16, sums[i][j], n, wmma::mem_row_major);
}

__device__ __forceinline__ void load_matrices(uint32_t (&r)[4], const void *row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(shared_address(row)));
}

__device__ __forceinline__ void mma(float (&d)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
      "%3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// A row has four chunks of 16 bytes, which are shuffled so that no two lanes meet in a bank.
__device__ inline int swizzled(int row, int chunk) { return row * 4 + (chunk ^ (row >> 1 & 3)); }

// Four warps make 128 x 128 sums, with copies in flight.
template <int kStages>
__global__ void __launch_bounds__(128)
    mma_pipelined(const half *__restrict__ a, const half *__restrict__ b, half *__restrict__ c, int n) {
  __shared__ uint4 a_ring[kStages][512], b_ring[kStages][512];
  const int lane = threadIdx.x % 32, top = threadIdx.x / 64 * 64, side = threadIdx.x / 32 % 2 * 64, tiles = n / 32;
  auto fetch = [&](int tile) {
    if (tile < tiles) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int row = i * 32 + threadIdx.x / 4, chunk = threadIdx.x % 4;
        copy_async(&a_ring[tile % kStages][swizzled(row, chunk)],
                   a + (blockIdx.y * 128 + row) * n + tile * 32 + chunk * 8);
        copy_async(&b_ring[tile % kStages][swizzled(row, chunk)],
                   b + (blockIdx.x * 128 + row) * n + tile * 32 + chunk * 8);
      }
    }
    commit_copies();
  };
  float sums[4][8][4] = {};
  for (int tile = 0; tile < kStages - 1; ++tile) fetch(tile);
  for (int tile = 0; tile < tiles; ++tile) {
    wait_for_copies<kStages - 2>();
    __syncthreads();
    fetch(tile + kStages - 1);
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      uint32_t left[4][4], right[4][4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        load_matrices(left[i], &a_ring[tile % kStages][swizzled(top + i * 16 + lane % 16, k * 2 + lane / 16)]);
        load_matrices(right[i], &b_ring[tile % kStages][swizzled(side + i * 16 + lane % 16, k * 2 + lane / 16)]);
      }
#pragma unroll
      for (int i = 0; i < 4; ++i)
#pragma unroll
        for (int j = 0; j < 8; ++j) mma(sums[i][j], left[i], right[j / 2][j % 2], right[j / 2][j % 2 + 2]);
    }
  }
  c += (blockIdx.y * 128 + top + lane / 4) * n + blockIdx.x * 128 + side + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < 8; ++i)
#pragma unroll
    for (int j = 0; j < 8; ++j)
      *reinterpret_cast<half2 *>(c + i * 8 * n + j * 8) =
          __floats2half2_rn(sums[i / 2][j][i % 2 * 2], sums[i / 2][j][i % 2 * 2 + 1]);
}

__device__ inline uint32_t packed(float low, float high) {
  const half2 pair = __floats2half2_rn(low, high);
  return *reinterpret_cast<const uint32_t *>(&pair);
}

// A warp has 16 queries of 64. Its scores become the next product's operand without leaving registers.
__global__ void __launch_bounds__(128) mma_attention(const uint32_t *__restrict__ q, const uint32_t *__restrict__ k,
                                                     const uint32_t *__restrict__ v_transposed, float2 *out, int keys) {
  const int group = threadIdx.x % 32 / 4, part = threadIdx.x % 4, row = blockIdx.x * 64 + threadIdx.x / 32 * 16 + group;
  uint32_t query[4][4];
  for (int d = 0; d < 4; ++d)
    for (int r = 0; r < 4; ++r) query[d][r] = q[(row + r % 2 * 8) * 32 + d * 8 + r / 2 * 4 + part];
  float result[8][4] = {}, most[2] = {-INFINITY, -INFINITY}, total[2] = {};
  for (int start = 0; start < keys; start += 16) {
    float scores[2][4] = {};
    for (int j = 0; j < 2; ++j)
      for (int d = 0; d < 4; ++d) {
        const uint32_t *key = k + (start + j * 8 + group) * 32 + d * 8 + part;
        mma(scores[j], query[d], key[0], key[4]);
      }
    uint32_t weights[4];
    for (int h = 0; h < 2; ++h) {
      float next = most[h];
      for (int i = 0; i < 4; ++i) next = fmaxf(next, scores[i / 2][2 * h + i % 2]);
      for (int mask = 1; mask < 4; mask *= 2) next = fmaxf(next, __shfl_xor_sync(kFullMask, next, mask));
      const float shrink = exp2f(most[h] - next);
      most[h] = next, total[h] *= shrink;
      for (int j = 0; j < 2; ++j) {
        const float first = exp2f(scores[j][2 * h] - next), second = exp2f(scores[j][2 * h + 1] - next);
        total[h] += first + second;
        weights[2 * j + h] = packed(first, second);
      }
      for (int d = 0; d < 8; ++d) result[d][2 * h] *= shrink, result[d][2 * h + 1] *= shrink;
    }
    for (int d = 0; d < 8; ++d) {
      const uint32_t *value = v_transposed + ((d * 8 + group) * keys + start) / 2 + part;
      mma(result[d], weights, value[0], value[4]);
    }
  }
  for (int h = 0; h < 2; ++h) {
    for (int mask = 1; mask < 4; mask *= 2) total[h] += __shfl_xor_sync(kFullMask, total[h], mask);
    for (int d = 0; d < 8; ++d)
      out[(row + h * 8) * 32 + d * 4 + part] =
          make_float2(result[d][2 * h] / total[h], result[d][2 * h + 1] / total[h]);
  }
}

int main(int argc, char **) {
  using namespace bench;
  start(argc);
  const int n = size(128, 2048), area = n * n, rows = size(64, 65536);
  LAUNCH(wmma_direct, dim3(n / 16, n / 64), dim3(32, 4), in<half>(area), in<half>(area), out<float>(area), n, 0.5f);
  LAUNCH(wmma_shared, dim3(n / 64, n / 64), 128, in<half>(area), in<half>(area), out<float>(area), n);
  LAUNCH(mma_pipelined<3>, dim3(n / 128, n / 128), 128, in<half>(area), in<half>(area), out<half>(area), n);
  LAUNCH(mma_attention, rows / 64, 128, in<half>(rows * 64), in<half>(n * 64), in<half>(n * 64), out<float>(rows * 64),
         n);
}
