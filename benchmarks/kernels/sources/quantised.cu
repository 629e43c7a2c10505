// Weights of a few bits each, and packed integers.
#include <cuda_fp16.h>

#include "bench.h"
#include "warp.h"

struct Block4 {
  half scale;
  uint8_t nibbles[16];
};

struct Block6 {
  uint8_t low[16], high[8];
  half scale;
};

struct alignas(4) Block8 {
  half2 scale_and_sum;
  int8_t values[32];
};

// Such blocks are aligned to two bytes only.
static __device__ __forceinline__ int word_at(const uint8_t *bytes, int i) {
  const uint16_t *halves = reinterpret_cast<const uint16_t *>(bytes);
  return halves[2 * i] | halves[2 * i + 1] << 16;
}

static __device__ __forceinline__ float dot(const Block4 &w, const Block8 &x) {
  const int *values = reinterpret_cast<const int *>(x.values);
  int sum = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int word = word_at(w.nibbles, i);
    sum = __dp4a(word & 0x0f0f0f0f, values[i], sum);
    sum = __dp4a(word >> 4 & 0x0f0f0f0f, values[i + 4], sum);
  }
  const float2 factors = __half22float2(x.scale_and_sum);
  return __half2float(w.scale) * (sum * factors.x - 8 * factors.y);
}

static __device__ __forceinline__ float dot(const Block6 &w, const Block8 &x) {
  int sum = 0;
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const int low = word_at(w.low, i / 2) >> 4 * (i % 2) & 0x0f0f0f0f;
    const int high = (word_at(w.high, i / 4) >> 2 * (i % 4) & 0x03030303) << 4;
    sum = __dp4a(int(__vsubss4(low | high, 0x20202020)), reinterpret_cast<const int *>(x.values)[i], sum);
  }
  return __half2float(w.scale) * __low2float(x.scale_and_sum) * sum;
}

template <class Weights, int kColumns>
__global__ void __launch_bounds__(128, 1)
    quantised_mat_vec(const void *__restrict__ weights, const Block8 *__restrict__ x, float *__restrict__ y,
                      int width) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  const Weights *w = static_cast<const Weights *>(weights) + row * width;
  float sums[kColumns] = {0.0f};
  for (int b = threadIdx.x; b < width; b += 32) {
#pragma unroll
    for (int j = 0; j < kColumns; ++j) sums[j] += dot(w[b], x[j * width + b]);
  }
#pragma unroll
  for (int j = 0; j < kColumns; ++j) sums[j] = warp_sum(sums[j]);
  if (threadIdx.x < kColumns) y[row * kColumns + threadIdx.x] = sums[threadIdx.x];
}

__global__ void quantise_blocks(const float *__restrict__ x, Block8 *__restrict__ blocks) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float value = x[i], most = warp_max(fabsf(value)), sum = warp_sum(value), scale = most / 127;
  blocks[i / 32].values[i % 32] = most == 0 ? 0 : roundf(value / scale);
  if (i % 32 == 0) blocks[i / 32].scale_and_sum = __floats2half2_rn(scale, sum);
}

__device__ inline signed char saturated(float x) { return max(-128, min(127, __float2int_rn(x))); }

__global__ void quantise_char4(const float4 *__restrict__ in, char4 *__restrict__ out, float inverse) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 v = in[i];
  out[i] = make_char4(saturated(v.x * inverse), saturated(v.y * inverse), saturated(v.z * inverse),
                      saturated(v.w * inverse));
}

__constant__ int8_t kLevels[16] = {-127, -96, -72, -53, -38, -25, -14, -5, 0, 6, 16, 29, 45, 66, 93, 127};

__global__ void dequantise_levels(const uint32_t *__restrict__ packed, const half *__restrict__ scales, half *out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const uint32_t word = packed[i];
  const half scale = scales[i / 8];
  alignas(16) half values[8];
  for (int k = 0; k < 8; ++k) values[k] = __hmul(__int2half_rn(kLevels[word >> 4 * k & 15]), scale);
  *reinterpret_cast<float4 *>(out + i * 8) = *reinterpret_cast<float4 *>(values);
}

// Each bit of `signs` negates a byte.
__global__ void dot_with_signs(const uint2 *__restrict__ magnitudes, const uint8_t *__restrict__ signs,
                               const int2 *__restrict__ x, int *__restrict__ y, int width) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  int sum = 0;
  for (int i = threadIdx.x; i < width; i += 32) {
    const uint2 m = magnitudes[row * width + i];
    const unsigned spread = signs[row * width + i] * 0x01010101u;
    const unsigned low = __vcmpne4(spread & 0x08040201, 0), high = __vcmpne4(spread & 0x80402010, 0);
    sum = __dp4a(int(__vsub4(m.x ^ low, low)), x[i].x, sum);
    sum = __dp4a(int(__vsub4(m.y ^ high, high)), x[i].y, sum);
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[row] = sum;
}

// The best of eight shifts, as in a search for motion.
__global__ void match_bytes(const unsigned *__restrict__ now, const unsigned *__restrict__ before, unsigned *best) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned least = ~0u;
  for (int shift = 0; shift < 8; ++shift) {
    unsigned cost = 0;
    for (int k = 0; k < 4; ++k) {
      const unsigned *pair = before + i * 4 + k + shift / 4;
      cost += __vsadu4(now[i * 4 + k], __byte_perm(pair[0], pair[1], 0x3210 + 0x1111 * (shift % 4)));
    }
    least = min(least, cost << 3 | shift);
  }
  best[i] = least;
}

// Bytes from 40 to 55 are small, finite halves when paired, wherever a block has its scale.
static bench::Array<uint8_t> packed(size_t bytes) { return bench::in<uint8_t>(bytes, 40, 56); }

int main(int argc, char **) {
  using namespace bench;
  start(argc);
  const int rows = size(8, 16384), width = 128, count = rows * width, n = size(4096, 1 << 24);
  const dim3 warps(32, 4);
  LAUNCH((quantised_mat_vec<Block4, 4>), rows / 4, warps, packed(count * sizeof(Block4)),
         packed(4 * width * sizeof(Block8)), out<float>(rows * 4), width);
  LAUNCH((quantised_mat_vec<Block6, 1>), rows / 4, warps, packed(count * sizeof(Block6)),
         packed(width * sizeof(Block8)), out<float>(rows), width);
  LAUNCH(quantise_blocks, n / 128, 128, in<float>(n), out<int8_t>(n / 32 * sizeof(Block8)));
  LAUNCH(quantise_char4, n / 512, 128, in<float>(n), out<int8_t>(n), 150.0f);
  LAUNCH(dequantise_levels, n / 1024, 128, bits(n / 8), in<half>(n / 64), out<half>(n));
  LAUNCH(dot_with_signs, rows / 4, warps, bits(count * 2), bits(count / 4), bits(width * 2), out<int>(rows), width);
  LAUNCH(match_bytes, n / 512, 128, bits(n), bits(n + 2), out<unsigned>(n / 4));
}
