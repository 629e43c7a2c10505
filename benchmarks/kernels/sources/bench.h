// Launches the kernels of the set on seeded inputs.
//
//   program          small problems, which the PTX interpreter can run; prints "values KERNEL ..." for each output
//   program time     large problems, for a GPU; prints "time KERNEL MICROSECONDS"
//
// Both start with "gpu NAME MAJOR_VERSION". Tabs part the three fields of a line.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <tuple>
#include <type_traits>
#include <vector>

// KERNEL goes in brackets if it has a comma.
#define LAUNCH(kernel, ...) bench::launch(#kernel, kernel, __VA_ARGS__)

namespace bench {

constexpr int timed_runs = 21, no_gpu_status = 77;
inline bool is_timing;

inline void check(cudaError_t error, const char *what) {
  if (error == cudaSuccess) return;
  std::printf("%s: %s\n", what, cudaGetErrorString(error));
  std::exit(1);
}

inline void start(int argc) {
  is_timing = argc > 1;
  cudaDeviceProp gpu;
  if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess) std::exit(no_gpu_status);
  std::printf("gpu\t%s\t%d\n", gpu.name, gpu.major);
}

inline int size(int small, int large) { return is_timing ? large : small; }
inline int blocks(int items, int per_block) { return (items + per_block - 1) / per_block; }

// An argument that becomes device memory. The kernel may take it as a pointer to any type.
template <class T>
struct Array {
  size_t count;
  double low, high;
  bool is_output;
  const T *given;
};

template <class T>
Array<T> in(size_t count, double low = -1, double high = 1) {
  return {count, low, high, false, nullptr};
}

template <class T>
Array<T> in(const std::vector<T> &values) {
  return {values.size(), 0, 0, false, values.data()};
}

template <class T>
Array<T> in_out(size_t count, double low = -1, double high = 1) {
  return {count, low, high, true, nullptr};
}

template <class T>
Array<T> out(size_t count) {
  return in_out<T>(count, 0, 0);
}

inline Array<uint32_t> bits(size_t words) { return in<uint32_t>(words, 0, 4294967296.0); }

// One launch's arrays.
class Memory {
 public:
  ~Memory() {
    for (const Block &block : blocks_) check(cudaFree(block.start), "cudaFree");
  }

  template <class Parameter, class Value>
  Parameter place(const Value &value) {
    return value;
  }

  template <class Parameter, class T>
  Parameter place(const Array<T> &array) {
    std::vector<T> values(array.count);
    for (size_t i = 0; i < array.count; ++i) values[i] = array.given ? array.given[i] : draw<T>(array.low, array.high);
    void *start;
    check(cudaMalloc(&start, array.count * sizeof(T)), "cudaMalloc");
    check(cudaMemcpy(start, values.data(), array.count * sizeof(T), cudaMemcpyHostToDevice), "cudaMemcpy");
    blocks_.push_back({start, array.count, array.is_output ? print<T> : nullptr});
    return static_cast<Parameter>(start);
  }

  void print_outputs(const char *kernel) const {
    for (const Block &block : blocks_) {
      if (!block.print) continue;
      std::printf("values\t%s\t", kernel);
      block.print(block.start, block.count);
    }
  }

 private:
  struct Block {
    void *start;
    size_t count;
    void (*print)(const void *, size_t);
  };

  template <class T>
  T draw(double low, double high) {
    state_ = state_ * 6364136223846793005u + 1442695040888963407u;
    double value = low + (high - low) * double(state_ >> 11) * 0x1p-53;
    if constexpr (std::is_arithmetic_v<T>) return T(value);
    else return T(float(value));
  }

  // A real number always has an exponent, which tells the reader to allow for rounding.
  template <class T>
  static void print(const void *start, size_t count) {
    std::vector<T> values(count);
    check(cudaMemcpy(values.data(), start, count * sizeof(T), cudaMemcpyDeviceToHost), "cudaMemcpy");
    for (const T &value : values) {
      if constexpr (std::is_integral_v<T>) std::printf(" %lld", static_cast<long long>(value));
      else std::printf(" %e", static_cast<float>(value));
    }
    std::puts("");
  }

  std::vector<Block> blocks_;
  uint64_t state_ = 1;
};

template <class Work>
float median_microseconds(Work work) {
  cudaEvent_t before, after;
  check(cudaEventCreate(&before), "cudaEventCreate");
  check(cudaEventCreate(&after), "cudaEventCreate");
  float times[timed_runs];
  for (float &time : times) {
    work();  // keeps the GPU busy, so that the host's time to launch is not counted
    check(cudaEventRecord(before, 0), "cudaEventRecord");
    work();
    check(cudaEventRecord(after, 0), "cudaEventRecord");
    check(cudaEventSynchronize(after), "cudaEventSynchronize");
    check(cudaEventElapsedTime(&time, before, after), "cudaEventElapsedTime");
  }
  check(cudaEventDestroy(before), "cudaEventDestroy");
  check(cudaEventDestroy(after), "cudaEventDestroy");
  std::sort(times, times + timed_runs);
  return 1000 * times[timed_runs / 2];
}

template <class... Parameters, class... Arguments>
void launch(const char *name, void (*kernel)(Parameters...), dim3 grid, dim3 block, const Arguments &...arguments) {
  Memory memory;
  // Braces fix the order, so that every host compiler draws the same inputs.
  std::tuple<Parameters...> placed{memory.place<Parameters>(arguments)...};
  auto once = [&] { std::apply([&](Parameters... each) { kernel<<<grid, block>>>(each...); }, placed); };
  once();
  check(cudaGetLastError(), name);
  check(cudaDeviceSynchronize(), name);
  if (is_timing) std::printf("time\t%s\t%.2f\n", name, median_microseconds(once));
  else memory.print_outputs(name);
}

}  // namespace bench
