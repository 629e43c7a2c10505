// Each kernel has one shape of code that LLVM alone compiles worse than nvcc.
#include <cuda_fp16.h>
#include <mma.h>
#define KERNEL extern "C" __global__ void
#define DEVICE __device__ __forceinline__
#define TIMES_4(code) code code code code

struct alignas(16) Pack { half v[8]; };
struct alignas(16) Moments { float sums[16]; };
struct alignas(16) Page { int words[1024]; };
struct Plain { float x, y, z, w; };
struct Block { half scale; unsigned char bytes[30]; };
struct __attribute__((packed)) Packed { char tag; int number, numbers[2]; float4 vector; };
struct Taps { float weight[64]; };
struct Keyed { int key; float value; short rank; };

KERNEL copy_vector(const float4 *in, float4 *out) { out[threadIdx.x] = in[threadIdx.x]; }
KERNEL copy_struct(const Moments *in, Moments *out) { out[threadIdx.x] = in[threadIdx.x]; }
KERNEL copy_page(const Page *in, Page *out) { out[threadIdx.x] = in[threadIdx.x]; }
KERNEL copy_plain(const Plain *in, Plain *out) { out[threadIdx.x] = in[threadIdx.x]; }
KERNEL zero_struct(Moments *out) { out[threadIdx.x] = {}; }
KERNEL copy_staged(const uint4 *in, uint4 *out, int stride) {
  uint4 held[8];
  for (int i = 0; i < 8; ++i) held[i] = in[threadIdx.x + i * stride];
  for (int i = 0; i < 8; ++i) out[threadIdx.x * 8 + i] = held[i];
}
KERNEL write_back(float4 *p) {
  float4 v = p[threadIdx.x];
  v.x += 1, v.y += 2, v.z += 3;
  p[threadIdx.x] = v;
}
KERNEL zero_array(const int *in, int *out) {
  int counts[64] = {};
  ++counts[in[0]], ++counts[in[1]];
  *out = counts[in[2]];
}

KERNEL cast_shared(float4 *p, int i, int j) {
  __shared__ float tile[255];
  *(float4 *)&tile[i] = *p;
  __syncthreads();
  *p = reinterpret_cast<float4 *>(tile)[j];
}
KERNEL cast_reference(float *p, int i, int j) { reinterpret_cast<float4 &>(p[i]) = reinterpret_cast<float4 &>(p[j]); }
KERNEL cast_member(const Block *block, int *out, int i) { *out = *(const int *)&block->bytes[i]; }
KERNEL cast_to_own_type(const Block *block, Pack *out, int i) { *out = *(const Pack *)&block->bytes[i]; }
KERNEL cast_to_plain(const float *in, int i, float *out) {
  __shared__ float tile[64];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  alignas(16) Plain v = *(Plain *)&tile[i];
  *out = v.x * v.y + v.z * v.w;
}
struct Halves { half v[4]; };
KERNEL cast_from_better_aligned(const double *in, Block *block, int i) {
  *(Halves *)&block->bytes[i] = reinterpret_cast<const Halves &>(*in);
}
KERNEL read_packed(const Packed *p, int i, int *out, float4 *vector) { *out = p->number + p->numbers[i], *vector = p->vector; }
KERNEL read_unaligned(const Block *block, float4 *out, int i) { __builtin_memcpy(out, &block->bytes[i], sizeof *out); }

__device__ const unsigned long long codes[4] = {0x0102030405060708, 0x1112131415161718, 3, 4};
KERNEL bytes_of_table(const int *which, int *out) {
  auto *bytes = (const unsigned char *)(codes + *which);
  *out = bytes[0] * bytes[1] + bytes[2] * bytes[3];
}
KERNEL neighbours_in_tile(const short *in, int *out) {
  __shared__ short tile[32][24];
  tile[0][threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const short *even = &tile[threadIdx.y][threadIdx.x * 2], *any = &tile[1][threadIdx.z];
  *out = even[0] * even[1] + any[0] * any[1];
}

__constant__ Taps constant_taps;
DEVICE float tap(Taps taps, int i) { return taps.weight[i]; }
DEVICE float tap_again(Taps taps, int i) { return tap(taps, i); }
KERNEL table_parameter(Taps taps, const int *which, float *out) { *out = tap_again(taps, *which); }
KERNEL table_constant(const int *which, float *out) { *out = tap(constant_taps, *which); }
KERNEL table_changed(Taps taps, const int *which, float *out) {
  taps.weight[which[0]] = 0;
  *out = taps.weight[which[1]];
}

KERNEL accumulators(float *out, const float4 *a, const float4 *b, int n) {
  float sum[8][8] = {};
  for (int k = 0; k < n; ++k)
    for (int i = 0; i < 8; ++i)
      for (int j = 0; j < 8; ++j) {
        float4 x = a[k * 8 + i + threadIdx.x], y = b[k * 8 + j];
        sum[i][j] += x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;
      }
  for (int i = 0; i < 64; ++i) out[i * 32 + threadIdx.x] = sum[i / 8][i % 8];
}
KERNEL bounded(float *p, int n) {
  float held[16];
#pragma unroll
  for (int i = 0; i < 16 && i < n; ++i) held[i] = p[i * 32];
#pragma unroll
  for (int i = 0; i < 16 && i < n; ++i) p[i] = held[i];
}
KERNEL picks_element(float2 *p, int i) {
  float2 rows[2][4];
  for (int k = 0; k < 8; ++k) rows[k / 4][k % 4] = p[k];
  for (auto &each : rows[i]) each.x *= each.y;
  for (int k = 0; k < 8; ++k) p[k] = rows[k % 2][k / 2];
}
DEVICE const Keyed &least(const Keyed &a, const Keyed &b) {
  if (a.key != b.key) return a.key < b.key ? a : b;
  return a.value < b.value ? a : b;
}
KERNEL picks_variable(Keyed *p) {
  Keyed a = p[0], b = p[1], c = p[2];
  p[3] = least(least(a, b), c);
}

KERNEL sums_halves(const half *in, float *out, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += float(in[i]);
  *out = sum;
}
KERNEL meets_unasked(float *p, int n) {
  for (int i = threadIdx.x; i < n; i += 32) p[i] += 1, __syncthreads();
}
KERNEL meets_as_asked(float *p, int n) {
#pragma unroll 2
  for (int i = 0; i < n; ++i) p[i] += 1, __syncthreads();
}
KERNEL stays_rolled(float *p) {
  float held[8];
#pragma unroll 1
  for (int i = 0; i < 8; ++i) held[i] = p[i * 32];
  for (int i = 0; i < 8; ++i) p[i] = held[i];
}

__device__ void long_update(float *held) {
  TIMES_4(TIMES_4(TIMES_4(TIMES_4(held[0] = held[0] * held[1] + 3; held[1] = held[1] * held[0] - 5;))))
}
KERNEL calls_long_function(float *p) {
  float held[2] = {p[0], p[1]};
  long_update(held), held[0] += p[2], long_update(held);
  *p = held[0];
}
__device__ __noinline__ float kept_apart(float x) { return x * x + 1; }
KERNEL calls_noinline(float *p) { *p = kept_apart(*p); }

KERNEL read_only_vector(const float4 *__restrict__ in, float4 *out) { out[0] = in[0], out[1] = in[7]; }
KERNEL read_only_if_aligned(const float *__restrict__ in, float *out) {
  if (size_t(in) % 16 == 0) out[0] = in[0], out[1] = in[7];
}
KERNEL read_only_beside_restrict(const float *in, float *__restrict__ out) { out[0] = in[0], out[1] = in[7]; }
KERNEL read_only_strided(const float *__restrict__ in, float *out, long stride) {
#pragma unroll
  for (int i = 0; i < 16; ++i, in += stride) out[i] = *in;
}
KERNEL may_overlap(const float *in, float *out, float *__restrict__ more) { *out = in[0], *more = in[7]; }

KERNEL fragments(const half *in, float *out) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) half tile[256];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  load_matrix_sync(a, tile, 16), load_matrix_sync(b, in, 16);
  mma_sync(sum, a, b, sum);
  store_matrix_sync(out, sum, 16, mem_row_major);
}
KERNEL fragments_in_loop(float *out, int n) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) half tile[8][256];
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  for (int k = 0; k < n; ++k) {
    tile[0][threadIdx.x] = out[k];
    __syncthreads();
    load_matrix_sync(a, tile[threadIdx.y * 2], 16), load_matrix_sync(b, tile[threadIdx.y * 2 + 1], 16);
    mma_sync(sum, a, b, sum);
  }
  store_matrix_sync(out, sum, 16, mem_row_major);
}
