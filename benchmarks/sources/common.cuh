// What every source of a typical kernel library includes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "tensors.h"

#ifdef __HIP__
#include <hip/hip_runtime.h>
// The runtime's header must come first.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>
#define SHUFFLE_XOR(value, mask) __shfl_xor(value, mask, 32)
#define LAST_ERROR hipGetErrorString(hipGetLastError())
#else
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#define SHUFFLE_XOR(value, mask) __shfl_xor_sync(0xffffffff, value, mask, 32)
#define LAST_ERROR cudaGetErrorString(cudaGetLastError())
#endif

namespace cg = cooperative_groups;

constexpr int kBlock = 256;

__device__ inline float widen(float x) { return x; }
__device__ inline float widen(__half x) { return __half2float(x); }
__device__ inline void store(float *to, float x) { *to = x; }
__device__ inline void store(__half *to, float x) { *to = __float2half(x); }

struct Sum {
  __device__ float operator()(float a, float b) const { return a + b; }
};
struct Max {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

template <class Op> __device__ float reduce_lanes(float value, Op op) {
  for (int mask = 16; mask; mask /= 2) value = op(value, SHUFFLE_XOR(value, mask));
  return value;
}

template <class Op> __device__ float reduce_block(float value, Op op) {
  __shared__ float partial[kBlock / 32];
  auto block = cg::this_thread_block();
  value = reduce_lanes(value, op);
  if (block.thread_rank() % 32 == 0) partial[block.thread_rank() / 32] = value;
  block.sync();
  value = partial[0];
  for (int i = 1; i < kBlock / 32; i++) value = op(value, partial[i]);
  block.sync();
  return value;
}

inline int blocks_for(const Tensors &t) { return std::max(1, (t.rows * t.columns + kBlock - 1) / kBlock); }

inline std::string report(const std::string &name) { return name + ": " + LAST_ERROR; }

// Few sources use these two, and all parse them.
class Timings {
 public:
  void add(const std::string &name, double seconds) {
    std::lock_guard<std::mutex> lock(mutex_);
    samples_[name].push_back(seconds);
  }

  std::string summary() {
    std::ostringstream text;
    for (auto &[name, seconds] : samples_) {
      std::sort(seconds.begin(), seconds.end());
      text << name << ": median " << seconds[seconds.size() / 2] << ", sum "
           << std::accumulate(seconds.begin(), seconds.end(), 0.0) << "\n";
    }
    return text.str();
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::vector<double>> samples_;
};

inline std::shared_ptr<std::vector<float>> random_values(const Tensors &t, unsigned seed) {
  if (t.rows < 0 || t.columns < 0) throw std::invalid_argument("a size is negative");
  std::mt19937 generator(seed);
  std::normal_distribution<float> normal;
  auto values = std::make_shared<std::vector<float>>(t.rows * t.columns);
  std::generate(values->begin(), values->end(), [&] { return normal(generator); });
  return values;
}

// Defines `std::string name(const Tensors &)`, which launches `name_kernel` for the tensors' type.
#define LAUNCHER(name, grid)                                                                                     \
  template <class T> static void launch(const Tensors &t) {                                                      \
    name##_kernel<T><<<grid, kBlock>>>((const T *)t.in, (const T *)t.other, (T *)t.out, t.rows, t.columns);      \
  }                                                                                                              \
  std::string name(const Tensors &t) {                                                                           \
    t.half ? launch<__half>(t) : launch<float>(t);                                                               \
    return report(#name);                                                                                        \
  }
