// Rotary embeddings and attention, with no tensor cores.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "bench.h"
#include "warp.h"

template <class T, bool kInterleaved>
inline __device__ void rotate_pair(T *__restrict__ head, const T *__restrict__ cosines, const T *__restrict__ sines,
                                   int pair, int pairs) {
  const int first = kInterleaved ? 2 * pair : pair, second = kInterleaved ? 2 * pair + 1 : pairs + pair;
  const T c = cosines[pair], s = sines[pair], x = head[first], y = head[second];
  head[first] = x * c - y * s;
  head[second] = y * c + x * s;
}

template <class T, bool kInterleaved>
__global__ void rotary_cached(const int64_t *__restrict__ positions, T *__restrict__ query, const T *__restrict__ cache,
                              int heads, int head_size, int64_t stride) {
  const int pairs = head_size / 2;
  const T *row = cache + positions[blockIdx.x] * head_size;
  for (int i = threadIdx.x; i < heads * pairs; i += blockDim.x)
    rotate_pair<T, kInterleaved>(query + blockIdx.x * stride + i / pairs * head_size, row, row + pairs, i % pairs,
                                 pairs);
}

struct Ramp {
  float edges[2];
};

struct Sections {
  int sizes[4];
};

static __device__ float ramp_at(const Ramp ramp, int pair) {
  return 1.0f - fminf(1.0f, fmaxf(0.0f, (pair - ramp.edges[0]) / fmaxf(0.001f, ramp.edges[1] - ramp.edges[0])));
}

static __device__ void turn(float angle, float stretch, const Ramp ramp, int pair, float &c, float &s) {
  const float share = ramp_at(ramp, pair), mixed = angle * stretch * (1 - share) + angle * share;
  const float gain = 1.0f + 0.1f * logf(1.0f / stretch);
  c = cosf(mixed) * gain;
  s = sinf(mixed) * gain;
}

// It computes its angles, from one of four positions.
static __global__ void rotary_computed(const half2 *in, half2 *out, const int *positions, float base, float stretch,
                                       Ramp ramp, Sections sections) {
  const int pair = threadIdx.x, i = blockIdx.x * blockDim.x + pair;
  int section = 0;
  for (int end = sections.sizes[0]; section < 3 && pair >= end;) end += sections.sizes[++section];
  float c, s;
  turn(positions[blockIdx.x * 4 + section] * powf(base, pair), stretch, ramp, pair, c, s);
  const float2 x = __half22float2(in[i]);
  out[i] = __floats2half2_rn(x.x * c - x.y * s, x.x * s + x.y * c);
}

// A thread has a query, and the block walks over tiles of keys.
template <int kHead, int kTile>
__global__ void __launch_bounds__(64) attention_tiles(const float *__restrict__ q, const float *__restrict__ k,
                                                      const float *__restrict__ v, float *__restrict__ out, int keys) {
  __shared__ float key_tile[kTile][kHead], value_tile[kTile][kHead];
  const int row = blockIdx.x * 64 + threadIdx.x;
  float query[kHead], result[kHead] = {}, most = -INFINITY, total = 0;
#pragma unroll
  for (int d = 0; d < kHead; ++d) query[d] = q[row * kHead + d] * rsqrtf(kHead);
  for (int start = 0; start < keys; start += kTile) {
    __syncthreads();
    for (int i = threadIdx.x; i < kTile * kHead; i += 64) {
      key_tile[i / kHead][i % kHead] = k[start * kHead + i];
      value_tile[i / kHead][i % kHead] = v[start * kHead + i];
    }
    __syncthreads();
    float scores[kTile], next = most;
#pragma unroll
    for (int j = 0; j < kTile; ++j) {
      scores[j] = 0;
#pragma unroll
      for (int d = 0; d < kHead; ++d) scores[j] += query[d] * key_tile[j][d];
      next = fmaxf(next, scores[j]);
    }
    const float shrink = __expf(most - next);
    most = next, total *= shrink;
#pragma unroll
    for (int d = 0; d < kHead; ++d) result[d] *= shrink;
#pragma unroll
    for (int j = 0; j < kTile; ++j) {
      const float weight = __expf(scores[j] - most);
      total += weight;
#pragma unroll
      for (int d = 0; d < kHead; ++d) result[d] += weight * value_tile[j][d];
    }
  }
#pragma unroll
  for (int d = 0; d < kHead; ++d) out[row * kHead + d] = result[d] / total;
}

struct Float8 {
  float2 pairs[4];
};

inline __device__ Float8 widen(uint4 raw) {
  const half2 *halves = reinterpret_cast<const half2 *>(&raw);
  Float8 wide;
  for (int i = 0; i < 4; ++i) wide.pairs[i] = __half22float2(halves[i]);
  return wide;
}

// One new token against a paged cache. Sixteen lanes share a head of 128.
__global__ void attention_paged(const half *__restrict__ q, const half *__restrict__ k, const half *__restrict__ v,
                                const int *__restrict__ pages, half *__restrict__ out, int length) {
  const int head = (blockIdx.x * blockDim.x + threadIdx.x) / 16, part = threadIdx.x % 16 * 8;
  const Float8 query = widen(*reinterpret_cast<const uint4 *>(q + head * 128 + part));
  Float8 sum = {};
  float most = -INFINITY, total = 0;
  for (int t = 0; t < length; ++t) {
    const int64_t at = (int64_t(pages[head * (length / 16) + t / 16]) * 16 + t % 16) * 128 + part;
    const Float8 key = widen(*reinterpret_cast<const uint4 *>(k + at));
    float score = 0;
    for (int i = 0; i < 4; ++i) score += query.pairs[i].x * key.pairs[i].x + query.pairs[i].y * key.pairs[i].y;
    for (int mask = 8; mask; mask /= 2) score += __shfl_xor_sync(kFullMask, score, mask);
    const float next = fmaxf(most, score), shrink = expf(most - next), weight = expf(score - next);
    const Float8 value = widen(*reinterpret_cast<const uint4 *>(v + at));
    for (int i = 0; i < 4; ++i) {
      sum.pairs[i].x = sum.pairs[i].x * shrink + weight * value.pairs[i].x;
      sum.pairs[i].y = sum.pairs[i].y * shrink + weight * value.pairs[i].y;
    }
    most = next, total = total * shrink + weight;
  }
  uint4 packed;
  for (int i = 0; i < 4; ++i)
    reinterpret_cast<half2 *>(&packed)[i] = __floats2half2_rn(sum.pairs[i].x / total, sum.pairs[i].y / total);
  *reinterpret_cast<uint4 *>(out + head * 128 + part) = packed;
}

// Scores in half2, with a tile of keys in shared memory.
template <int kPairs>
__global__ void scores_half2(const half2 *__restrict__ q, const half2 *__restrict__ k, float *__restrict__ scores) {
  __shared__ half2 keys[32][kPairs + 1];
  for (int j = threadIdx.y; j < 32; j += blockDim.y) keys[j][threadIdx.x] = k[j * kPairs + threadIdx.x];
  __syncthreads();
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  half2 sum = __float2half2_rn(0);
#pragma unroll
  for (int d = 0; d < kPairs; ++d) sum = __hfma2(q[row * kPairs + d], keys[threadIdx.x][d], sum);
  scores[row * 32 + threadIdx.x] = __low2float(sum) + __high2float(sum);
}

int main(int argc, char **) {
  using namespace bench;
  using bf16 = __nv_bfloat16;
  start(argc);
  const int tokens = size(4, 16384), n = tokens * 1024, rows = size(64, 65536), keys = size(32, 512);
  const int heads = size(8, 8192), cached = size(4, 4096);
  LAUNCH((rotary_cached<bf16, false>), tokens, 128, in<int64_t>(tokens, 0, 64), in_out<bf16>(n), in<bf16>(64 * 128), 8,
         128, 1024);
  LAUNCH((rotary_cached<half, true>), tokens, 128, in<int64_t>(tokens, 0, 64), in_out<half>(n), in<half>(64 * 128), 8,
         128, 1024);
  LAUNCH(rotary_computed, n / 128, 64, in<half>(n), out<half>(n), in<int>(n / 32, 0, 100), 0.87f, 0.5f, Ramp{{8, 40}},
         Sections{{16, 16, 16, 16}});
  LAUNCH((attention_tiles<32, 16>), rows / 64, 64, in<float>(rows * 32), in<float>(keys * 32), in<float>(keys * 32),
         out<float>(rows * 32), keys);
  LAUNCH(attention_paged, heads / 8, 128, in<half>(heads * 128), in<half>(cached * 2048), in<half>(cached * 2048),
         in<int>(heads * keys / 16, 0, cached), out<half>(heads * 128), keys);
  LAUNCH(scores_half2<32>, rows / 8, dim3(32, 8), in<half>(rows * 64), in<half>(32 * 64), out<float>(rows * 32));
}
