// Inline PTX that needs no tensor cores.
#include <cuda_fp16.h>

#include "async_copy.h"
#include "bench.h"
#include "warp.h"

// Rows pass through a ring of buffers while earlier ones are summed.
template <int kStages>
__global__ void __launch_bounds__(128)
    sum_pipelined(const float4 *__restrict__ in, float *__restrict__ out, int tiles) {
  __shared__ float4 ring[kStages][128];
  in += blockIdx.x * tiles * 128 + threadIdx.x;
#pragma unroll
  for (int stage = 0; stage < kStages - 1; ++stage) {
    copy_async(&ring[stage][threadIdx.x], in + stage * 128);
    commit_copies();
  }
  float sum = 0;
  for (int tile = 0; tile < tiles; ++tile) {
    wait_for_copies<kStages - 2>();
    __syncthreads();
    const int ahead = tile + kStages - 1;
    if (ahead < tiles) copy_async(&ring[ahead % kStages][threadIdx.x], in + ahead * 128);
    commit_copies();
    const float4 v = ring[tile % kStages][127 - threadIdx.x];
    sum += v.x * v.y + v.z * v.w;
  }
  sum = block_sum(sum);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

template <class T, int N>
struct Fragment {
  T elements[N];
  __device__ T &operator[](int i) { return elements[i]; }
};

// A nibble in the low bits of 1024.0 is that much more than 1024.
__device__ inline Fragment<half2, 4> nibbles_to_halves(uint32_t word) {
  Fragment<half2, 4> result;
  const uint32_t bias = 0x64086408;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    uint32_t bits;
    asm("lop3.b32 %0, %1, %2, %3, 0xea;" : "=r"(bits) : "r"(word >> 4 * i), "n"(0x000f000f), "n"(0x64006400));
    result[i] = __hsub2(*reinterpret_cast<half2 *>(&bits), *reinterpret_cast<const half2 *>(&bias));
  }
  return result;
}

__device__ __forceinline__ uint4 load_streaming(const uint4 *address) {
  uint4 v;
  asm volatile("ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
               : "l"(address));
  return v;
}

__global__ void dequantise_lop3(const uint4 *packed, const half *__restrict__ scales, int4 *__restrict__ out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const uint4 words = load_streaming(packed + i);
  const half2 scale = __half2half2(scales[i]);
#pragma unroll
  for (int w = 0; w < 4; ++w) {
    Fragment<half2, 4> values = nibbles_to_halves(reinterpret_cast<const uint32_t *>(&words)[w]);
#pragma unroll
    for (int k = 0; k < 4; ++k) values[k] = __hmul2(values[k], scale);
    int4 raw;
    memcpy(&raw, &values, sizeof raw);
    out[i * 4 + w] = raw;
  }
}

int main(int argc, char **) {
  using namespace bench;
  start(argc);
  const int n = size(16384, 1 << 24);
  LAUNCH(sum_pipelined<3>, n / 8192, 128, in<float>(n), out<float>(n / 8192), 16);
  LAUNCH(dequantise_lop3, n / 4096, 128, bits(n / 8), in<half>(n / 32), out<half>(n));
}
