// Moving memory through vectors, aligned structs, wrappers and unions.
#include <cuda_fp16.h>

#include "bench.h"

__global__ void copy_float4(const float4 *in, float4 *out, size_t n) {
  for (size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x; i < n; i += size_t(gridDim.x) * blockDim.x)
    out[i] = in[i];
}

template <int kItems>
__global__ void __launch_bounds__(128) copy_staged(const uint4 *__restrict__ in, uint4 *__restrict__ out) {
  const int base = blockIdx.x * 128 * kItems + threadIdx.x;
  uint4 held[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) held[i] = in[base + i * 128];
#pragma unroll
  for (int i = 0; i < kItems; ++i) out[base + (kItems - 1 - i) * 128] = held[i];
}

template <class T, int N>
struct alignas(sizeof(T) * N) Pack {
  T v[N];
};

template <class T, int N>
__global__ void swiglu_packed(const T *__restrict__ gate, const T *__restrict__ up, T *__restrict__ out, int n) {
  using P = Pack<T, N>;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i * N >= n) return;
  P g = reinterpret_cast<const P *>(gate)[i], u = reinterpret_cast<const P *>(up)[i], result;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    float x = static_cast<float>(g.v[k]);
    result.v[k] = static_cast<T>(x / (1.0f + expf(-x)) * static_cast<float>(u.v[k]));
  }
  reinterpret_cast<P *>(out)[i] = result;
}

// A wrapper that moves its payload as one int4, through memcpy.
template <class T>
struct alignas(16) Bits128 {
  static constexpr int size = 16 / sizeof(T);
  Bits128() = default;
  __device__ explicit Bits128(int4 raw) { memcpy(&payload, &raw, sizeof raw); }
  __device__ T &operator[](int i) { return payload[i]; }
  __device__ int4 raw() const {
    int4 bits;
    memcpy(&bits, &payload, sizeof bits);
    return bits;
  }
  T payload[size];
};

template <class T>
__device__ Bits128<T> load128(const T *address) {
  return Bits128<T>(*reinterpret_cast<const int4 *>(address));
}

template <class T>
__device__ void store128(T *address, Bits128<T> value) {
  *reinterpret_cast<int4 *>(address) = value.raw();
}

__global__ void gelu_wrapped(half *out, const half *in) {
  const int i = (blockIdx.x * blockDim.x + threadIdx.x) * Bits128<half>::size;
  Bits128<half> x = load128(in + i), y;
  for (int k = 0; k < x.size; ++k) {
    float v = __half2float(x[k]);
    y[k] = __float2half(0.5f * v * (1.0f + tanhf(0.7978845608f * (v + 0.044715f * v * v * v))));
  }
  store128(out + i, y);
}

union Bytes16 {
  uint4 whole;
  uint32_t words[4];
  uint8_t bytes[16];
};

__global__ void blend_union(const uint4 *a, const uint4 *b, uint4 *out, int alpha) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  Bytes16 x, y, z;
  x.whole = a[i];
  y.whole = b[i];
  for (int k = 0; k < 16; ++k) z.bytes[k] = (x.bytes[k] * alpha + y.bytes[k] * (256 - alpha)) >> 8;
  out[i] = z.whole;
}

struct alignas(16) Particle {
  float x, y, z, mass, vx, vy, vz, charge;
};

__global__ void gather_structs(const Particle *__restrict__ in, const int *__restrict__ order, Particle *out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[order[i]];
}

__global__ void drift_structs(Particle *particles, float dt, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Particle p = particles[i];
  p.vy -= 9.81f * dt;
  p.x += p.vx * dt, p.y += p.vy * dt, p.z += p.vz * dt;
  particles[i] = p;
}

struct alignas(16) Moments {
  float sums[16];
};

__global__ void clear_structs(Moments *moments, const int *is_stale, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && is_stale[i]) moments[i] = Moments{};
}

// The index is not known until it runs, so the array is on the stack with any compiler.
__global__ void count_in_local_array(const uint8_t *symbols, int *most, int length) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int counts[64] = {};
  for (int k = 0; k < length; ++k) ++counts[symbols[i * length + k] & 63];
  int best = 0;
  for (int k = 0; k < 64; ++k) best = max(best, counts[k]);
  most[i] = best;
}

__global__ void embed_rows(const float4 *table, const int *tokens, const float4 *positions, float4 *out, int width) {
  const int token = __ldg(tokens + blockIdx.x);
  for (int c = threadIdx.x; c < width; c += blockDim.x) {
    float4 a = __ldg(table + token * width + c), b = __ldg(positions + blockIdx.x % 64 * width + c);
    out[blockIdx.x * width + c] = make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
  }
}

__global__ void transpose_tiles(const float *in, float *out, int side) {
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * side + x];
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) out[(y + j) * side + x] = tile[threadIdx.x][threadIdx.y + j];
}

__global__ void reverse_through_shared(const double2 *__restrict__ in, double2 *__restrict__ out) {
  __shared__ double2 staged[128];
  const int i = blockIdx.x * 128 + threadIdx.x;
  staged[threadIdx.x] = in[i];
  __syncthreads();
  out[i] = staged[127 - threadIdx.x];
}

int main(int argc, char **) {
  using namespace bench;
  start(argc);
  const int n = size(4096, 1 << 24), side = size(64, 4096), structs = n / 8;
  LAUNCH(copy_float4, n / 2048, 128, in<float>(n), out<float>(n), n / 4);
  LAUNCH(copy_staged<8>, n / 4096, 128, bits(n), out<uint32_t>(n));
  LAUNCH((swiglu_packed<half, 8>), n / 1024, 128, in<half>(n), in<half>(n), out<half>(n), n);
  LAUNCH(gelu_wrapped, n / 1024, 128, out<half>(n), in<half>(n, -3, 3));
  LAUNCH(blend_union, n / 512, 128, bits(n), bits(n), out<uint32_t>(n), 77);
  LAUNCH(gather_structs, structs / 128, 128, in<float>(n), in<int>(structs, 0, structs), out<float>(n), structs);
  LAUNCH(drift_structs, structs / 128, 128, in_out<float>(n), 0.01f, structs);
  LAUNCH(clear_structs, n / 2048, 128, in_out<float>(n), in<int>(n / 16, 0, 4), n / 16);
  LAUNCH(count_in_local_array, n / 4096, 128, in<uint8_t>(n, 0, 256), out<int>(n / 32), 32);
  LAUNCH(embed_rows, n / 1024, 128, in<float>(100 * 1024), in<int>(n / 1024, 0, 100), in<float>(64 * 1024),
         out<float>(n), 256);
  LAUNCH(transpose_tiles, dim3(side / 32, side / 32), dim3(32, 8), in<float>(n), out<float>(n), side);
  LAUNCH(reverse_through_shared, n / 256, 128, in<double>(n), out<double>(n));
}
