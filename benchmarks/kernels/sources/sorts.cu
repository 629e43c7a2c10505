// Sorts, searches, histograms and other atomics.
#include "bench.h"
#include "warp.h"

template <class T>
__device__ inline void exchange(T &a, T &b) {
  const T held = a;
  a = b;
  b = held;
}

template <int kSize>
__global__ void bitonic_pairs(const unsigned *keys_in, unsigned *keys_out, int *places) {
  __shared__ unsigned keys[kSize];
  __shared__ int from[kSize];
  const unsigned t = threadIdx.x;
  keys[t] = keys_in[blockIdx.x * kSize + t], from[t] = t;
  __syncthreads();
  for (unsigned run = 2; run <= kSize; run *= 2)
    for (unsigned gap = run / 2; gap > 0; gap /= 2) {
      const unsigned other = t ^ gap;
      if (other > t && (keys[t] > keys[other]) == ((t & run) == 0))
        exchange(keys[t], keys[other]), exchange(from[t], from[other]);
      __syncthreads();
    }
  keys_out[blockIdx.x * kSize + t] = keys[t], places[blockIdx.x * kSize + t] = from[t];
}

template <int K>
struct Top {
  float values[K];
  int indices[K];

  __device__ void insert(float value, int index) {
    if (value <= values[K - 1]) return;
    values[K - 1] = value, indices[K - 1] = index;
    for (int i = K - 1; i > 0; --i)
      if (values[i] > values[i - 1]) exchange(values[i], values[i - 1]), exchange(indices[i], indices[i - 1]);
  }
};

template <int K>
__global__ void top_k(const float *__restrict__ scores, int *__restrict__ chosen, int rows, int columns) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  Top<K> top;
  for (int i = 0; i < K; ++i) top.values[i] = -INFINITY, top.indices[i] = -1;
  for (int c = 0; c < columns; ++c) top.insert(scores[c * rows + row], c);
  for (int i = 0; i < K; ++i) chosen[row * K + i] = top.indices[i];
}

// One pass of a radix sort within each warp: a key's place by four of its bits.
__global__ void radix_rank(const unsigned *__restrict__ in, unsigned *__restrict__ out, int shift) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32;
  const unsigned key = in[i], digit = key >> shift & 15;
  unsigned same = kFullMask, smaller = 0;
#pragma unroll
  for (int bit = 3; bit >= 0; --bit) {
    const unsigned ones = __ballot_sync(kFullMask, digit >> bit & 1);
    if (digit >> bit & 1) smaller |= same & ~ones, same &= ones;
    else same &= ~ones;
  }
  out[i - lane + __popc(smaller) + __popc(same & ((1u << lane) - 1))] = key;
}

__global__ void lower_bounds(const int64_t *__restrict__ sorted, int length, const int64_t *__restrict__ wanted,
                             int *places) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int low = 0, high = length;
  while (low < high) {
    const int middle = low + (high - low) / 2;
    if (sorted[middle] < wanted[i]) low = middle + 1;
    else high = middle;
  }
  places[i] = low;
}

__global__ void histogram_shared(const uchar4 *__restrict__ pixels, unsigned *bins, int n) {
  __shared__ unsigned local[256];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) local[i] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const uchar4 p = pixels[i];
    atomicAdd(&local[p.x], 1), atomicAdd(&local[p.y], 1), atomicAdd(&local[p.z], 1), atomicAdd(&local[p.w], 1);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += blockDim.x) atomicAdd(&bins[i], local[i]);
}

// Each block has bins of its own in global memory.
__global__ void histogram_block_scope(const float *values, int *bins, int *highest, int each) {
  for (int i = threadIdx.x; i < each; i += blockDim.x) {
    const int bin = min(63, int(values[blockIdx.x * each + i] * 64));
    atomicAdd_block(bins + blockIdx.x * 64 + bin, 1);
    atomicMax_block(highest + blockIdx.x, bin);
  }
}

__device__ float atomic_max_float(float *address, float value) {
  int *word = reinterpret_cast<int *>(address), seen = *word, assumed;
  do {
    assumed = seen;
    seen = atomicCAS(word, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
  } while (seen != assumed);
  return __int_as_float(seen);
}

__global__ void scatter_max_and_sum(const float *__restrict__ values, const int *__restrict__ groups, float *most,
                                    float *sums) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomic_max_float(most + groups[i], values[i]);
  atomicAdd(sums + groups[i], values[i]);
}

__device__ unsigned long long scrambled(unsigned long long key) {
  key = (key ^ key >> 31) * 0x9e3779b97f4a7c15ull;
  return key ^ key >> 29;
}

// Open addressing, where a key of zero marks a free slot.
__global__ void hash_insert(const unsigned long long *keys, unsigned long long *table, unsigned mask, unsigned *added) {
  const unsigned long long key = keys[blockIdx.x * blockDim.x + threadIdx.x];
  for (unsigned slot = scrambled(key) & mask;; slot = (slot + 1) & mask) {
    const unsigned long long found = atomicCAS(table + slot, 0ull, key);
    if (found == 0) atomicAdd(added, 1u);
    if (found == 0 || found == key) return;
  }
}

int main(int argc, char **) {
  using namespace bench;
  using Key = unsigned long long;
  start(argc);
  const int n = size(2048, 1 << 22), rows = n / 32, grid = n / 128;
  LAUNCH(bitonic_pairs<256>, n / 256, 256, bits(n), out<unsigned>(n), out<int>(n));
  LAUNCH(top_k<8>, rows / 64, 64, in<float>(n), out<int>(rows * 8), rows, 32);
  LAUNCH(radix_rank, grid, 128, bits(n), out<unsigned>(n), 8);
  std::vector<int64_t> sorted;
  for (int i = 0; i < n; ++i) sorted.push_back(3 * i + i % 3);
  LAUNCH(lower_bounds, grid, 128, in(sorted), n, in<int64_t>(n, 0, 3 * n), out<int>(n));
  LAUNCH(histogram_shared, n / 1024, 128, bits(n), out<unsigned>(256), n);
  LAUNCH(histogram_block_scope, n / 1024, 128, in<float>(n, 0, 1), out<int>(n / 16), out<int>(n / 1024), 1024);
  LAUNCH(scatter_max_and_sum, grid, 128, in<float>(n), in<int>(n, 0, rows), out<float>(rows), out<float>(rows));
  LAUNCH(hash_insert, grid, 128, in<Key>(n, 1, n), in<Key>(2 * n, 0, 0), 2 * n - 1, out<unsigned>(1));
}
