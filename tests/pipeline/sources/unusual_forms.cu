// Ordinary code whose IR has a form that a hasty pattern would miss.
extern __shared__ float written[];
extern __shared__ const float only_read[];

extern "C" __global__ void shares(float *out) {
  written[0] = 1;
  *out = only_read[0];
}

namespace space {
struct Triple {
  int a, b, c;
};
}  // namespace space

extern "C" __global__ void calls_pointer(int *__restrict__ out, space::Triple (*waits)()) {
  *out = 1111;
  waits();
  *out = 2222;
}

extern "C" __global__ void swaps(int *__restrict__ out, int *flag) {
  int expected = 0;
  *out = 1111;
  __atomic_compare_exchange_n(flag, &expected, 1, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
  *out = 2222;
}

struct Waiter {
  __device__ Waiter();
};
__device__ Waiter::Waiter() { __syncthreads(); }

extern "C" __global__ void constructs(int *__restrict__ out) {
  *out = 1111;
  Waiter waiter;
  *out = 2222;
}

// The result's type is named after the lambda, and so after this file's path.
template <class F> struct Outer {
  struct Inner {
    unsigned mask, b, c;
  };
};
template <class F> __device__ typename Outer<F>::Inner mask_of(F, unsigned bits) { return {(1u << bits) - 1235, 0, 0}; }

extern "C" __global__ void masks(unsigned *out) { *out = mask_of([] {}, 32).mask; }

struct blur_kernel {
  int a, b;
};
__device__ __noinline__ blur_kernel count(int *counter) { return {atomicAdd_block(counter, 1), 2}; }

extern "C" __global__ void counts(int *out) {
  __shared__ int counter;
  counter = 0;
  *out = count(&counter).a + count(out).a;
}

extern "C" __global__ void roots(float *out) { *out = __builtin_cbrtf(*out); }

static __device__ int static$variable;
__device__ constexpr int constexpr$table[4] = {1, 2, 3, 4};

extern "C" __global__ void reads(int *out) { *out = static$variable + constexpr$table[*out]; }

void fill(const int *values) {
  cudaMemcpyToSymbol(static$variable, values, sizeof(int));
  cudaMemcpyToSymbol(constexpr$table, values, sizeof(int));
}
