// How the examples check themselves.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "gpu.h"

#define MUST(call) example::must(call, #call)
#define EXPECT(condition) example::expect(condition, #condition, __LINE__)

namespace example {

inline int failures = 0;

inline void require_gpu() {
  if (const char *reason = why_no_gpu()) {
    std::printf("no GPU: %s\n", reason);
    std::exit(77);  // what test harnesses read as "skipped"
  }
}

inline void must(cudaError_t error, const char *call) {
  if (error == cudaSuccess) return;
  std::printf("FAIL %s: %s\n", call, cudaGetErrorString(error));
  std::exit(1);
}

// Goes on after a failure, so that one run shows them all.
inline void expect(bool holds, const char *condition, int line) {
  if (holds) return;
  std::printf("wrong at line %d: %s\n", line, condition);
  ++failures;
}

inline void wait_for_kernels() {
  MUST(cudaGetLastError());
  MUST(cudaDeviceSynchronize());
}

inline int verdict(const char *name) {
  std::printf("%s %s\n", failures ? "FAIL" : "PASS", name);
  return failures ? 1 : 0;
}

// One T in device memory.
template <typename T>
class OnDevice {
 public:
  explicit OnDevice(const T &value = {}) {
    MUST(cudaMalloc(reinterpret_cast<void **>(&pointer_), sizeof(T)));
    MUST(cudaMemcpy(pointer_, &value, sizeof(T), cudaMemcpyHostToDevice));
  }
  OnDevice(const OnDevice &) = delete;
  OnDevice &operator=(const OnDevice &) = delete;
  ~OnDevice() { MUST(cudaFree(pointer_)); }

  T *get() const { return pointer_; }

  T read() const {
    wait_for_kernels();
    T value;
    MUST(cudaMemcpy(&value, pointer_, sizeof(T), cudaMemcpyDeviceToHost));
    return value;
  }

 private:
  T *pointer_;
};

}  // namespace example
