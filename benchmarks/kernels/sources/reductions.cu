// Reductions and scans.
#include <cfloat>

#include "bench.h"
#include "warp.h"

template <unsigned kThreads>
__global__ void sum_tree(const float *in, float *out, unsigned n) {
  __shared__ float partial[kThreads];
  float sum = 0;
  for (unsigned i = blockIdx.x * kThreads + threadIdx.x; i < n; i += gridDim.x * kThreads) sum += in[i];
  partial[threadIdx.x] = sum;
  __syncthreads();
  for (unsigned half = kThreads / 2; half > 0; half >>= 1) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

__global__ void dot_double(const double *__restrict__ a, const double *__restrict__ b, double *out, int n) {
  double sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += a[i] * b[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

struct Best {
  float value;
  int index;
};

__device__ Best better(Best a, Best b) {
  return b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a;
}

__global__ void argmax_rows(const float *__restrict__ logits, int *__restrict__ winners, int columns) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  Best best{-FLT_MAX, 0};
  for (int c = threadIdx.x; c < columns; c += 32) best = better(best, {logits[int64_t(row) * columns + c], c});
  for (int offset = 16; offset; offset >>= 1)
    best = better(best,
                  {__shfl_down_sync(kFullMask, best.value, offset), __shfl_down_sync(kFullMask, best.index, offset)});
  if (threadIdx.x == 0) winners[row] = best.index;
}

struct Welford {
  float mean = 0, m2 = 0, count = 0;

  __device__ void add(float x) {
    const float delta = x - mean;
    mean += delta / ++count;
    m2 += delta * (x - mean);
  }

  __device__ void merge(const Welford &other) {
    const float total = count + other.count, delta = other.mean - mean, share = other.count / total;
    mean += delta * share;
    m2 += other.m2 + delta * delta * count * share;
    count = total;
  }
};

__global__ void variance_rows(const float *in, float2 *out, int columns) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  Welford mine;
  for (int c = threadIdx.x; c < columns; c += 32) mine.add(in[row * columns + c]);
#pragma unroll
  for (int mask = 1; mask < 32; mask *= 2)
    mine.merge({__shfl_xor_sync(kFullMask, mine.mean, mask), __shfl_xor_sync(kFullMask, mine.m2, mask),
                __shfl_xor_sync(kFullMask, mine.count, mask)});
  if (threadIdx.x == 0) out[row] = make_float2(mine.mean, mine.m2 / mine.count);
}

__device__ int warp_inclusive_sum(int value) {
  const int lane = threadIdx.x & 31;
  for (int step = 1; step < 32; step <<= 1) {
    const int below = __shfl_up_sync(kFullMask, value, step);
    if (lane >= step) value += below;
  }
  return value;
}

template <int kThreads, int kItems>
__global__ void __launch_bounds__(kThreads) scan_items(const int *__restrict__ in, int *__restrict__ out) {
  __shared__ int totals[kThreads / 32];
  const int first = (blockIdx.x * kThreads + threadIdx.x) * kItems, warp = threadIdx.x / 32;
  alignas(16) int items[kItems];
  for (int i = 0; i < kItems / 4; ++i)
    reinterpret_cast<int4 *>(items)[i] = reinterpret_cast<const int4 *>(in + first)[i];
  for (int i = 1; i < kItems; ++i) items[i] += items[i - 1];
  const int inclusive = warp_inclusive_sum(items[kItems - 1]);
  if (threadIdx.x % 32 == 31) totals[warp] = inclusive;
  __syncthreads();
  int before = inclusive - items[kItems - 1];
  for (int w = 0; w < warp; ++w) before += totals[w];
  for (int i = 0; i < kItems; ++i) items[i] += before;
  for (int i = 0; i < kItems / 4; ++i) reinterpret_cast<int4 *>(out + first)[i] = reinterpret_cast<int4 *>(items)[i];
}

__device__ inline int padded(int i) { return i + (i >> 5); }

// Up the tree and down again, for 256 values.
__global__ void scan_tree(const float *in, float *out) {
  __shared__ float tree[256 + 8];
  const int t = threadIdx.x, base = blockIdx.x * 256;
  tree[padded(t)] = in[base + t];
  tree[padded(t + 128)] = in[base + t + 128];
  int stride = 1;
  for (int active = 128; active > 0; active >>= 1, stride *= 2) {
    __syncthreads();
    if (t < active) tree[padded(stride * (2 * t + 2) - 1)] += tree[padded(stride * (2 * t + 1) - 1)];
  }
  if (t == 0) tree[padded(255)] = 0;
  for (int active = 1; active < 256; active *= 2) {
    stride >>= 1;
    __syncthreads();
    if (t < active) {
      const int left = padded(stride * (2 * t + 1) - 1), right = padded(stride * (2 * t + 2) - 1);
      const float carried = tree[left];
      tree[left] = tree[right];
      tree[right] += carried;
    }
  }
  __syncthreads();
  out[base + t] = tree[padded(t)];
  out[base + t + 128] = tree[padded(t + 128)];
}

// Each warp moves the positive values of its row to the front.
__global__ void compact_rows(const float *in, float *out, int *kept, int columns) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  int count = 0;
  for (int c = threadIdx.x; c < columns; c += 32) {
    const float value = in[row * columns + c];
    const unsigned votes = __ballot_sync(kFullMask, value > 0);
    if (value > 0) out[row * columns + count + __popc(votes & ((1u << threadIdx.x) - 1))] = value;
    count += __popc(votes);
  }
  if (threadIdx.x == 0) kept[row] = count;
}

// The recurrence of a state-space model.
template <int kStates>
__global__ void selective_scan(const float *__restrict__ x, const float *__restrict__ decay,
                               const float *__restrict__ b, float *__restrict__ y, int channels, int length) {
  const int channel = blockIdx.x * blockDim.x + threadIdx.x;
  float state[kStates] = {0}, rate[kStates];
  for (int s = 0; s < kStates; ++s) rate[s] = decay[channel * kStates + s];
  for (int t = 0; t < length; ++t) {
    const float input = x[t * channels + channel], dt = log1pf(expf(input));
    float sum = 0;
    for (int s = 0; s < kStates; ++s) {
      state[s] = state[s] * exp2f(dt * rate[s]) + b[t * kStates + s] * dt * input;
      sum += state[s];
    }
    y[t * channels + channel] = sum;
  }
}

int main(int argc, char **) {
  using namespace bench;
  start(argc);
  const int n = size(4096, 1 << 24), grid = n / 2048, columns = 512, rows = n / columns, channels = n / 32;
  const dim3 warps(32, 4);
  LAUNCH(sum_tree<256>, grid, 256, in<float>(n), out<float>(grid), n);
  LAUNCH(dot_double, grid, 128, in<double>(n), in<double>(n), out<double>(grid), n);
  LAUNCH(argmax_rows, rows / 4, warps, in<float>(n), out<int>(rows), columns);
  LAUNCH(variance_rows, rows / 4, warps, in<float>(n), out<float>(2 * rows), columns);
  LAUNCH((scan_items<128, 8>), n / 1024, 128, in<int>(n, 0, 100), out<int>(n));
  LAUNCH(scan_tree, n / 256, 128, in<float>(n), out<float>(n));
  LAUNCH(compact_rows, rows / 4, warps, in<float>(n), out<float>(n), out<int>(rows), columns);
  LAUNCH(selective_scan<16>, channels / 128, 128, in<float>(n), in<float>(channels * 16, -2, 0), in<float>(32 * 16),
         out<float>(n), channels, 32);
}
