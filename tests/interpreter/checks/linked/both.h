// What the two sources of one program share. With relocatable device code, each uses the other's definitions.
#pragma once

#include <cstdio>

#ifdef __CUDA_ARCH__
constexpr int arch = __CUDA_ARCH__;
#else
constexpr int arch = 0;
#endif

struct Shape {
  __device__ virtual int corners() const = 0;
};

struct Square : Shape {
  __device__ int corners() const override;
};

using Operation = int (*)(int);

extern __device__ int counter;
extern __device__ Operation operation;
extern __constant__ int table[4];
extern __managed__ int total;
extern __shared__ int dynamic[];
extern __shared__ int fixed;

__device__ int others_arch();
__device__ int twice(int value);
__device__ int use_others_names(int value);
__device__ const char *others_text();
__device__ Shape *make_triangle();
__device__ Operation others_ticket();
__device__ void fill_shared();
__global__ void add_to_total(int amount);
int launch_others_store();

// Each source has a weak definition of these.
inline __device__ __noinline__ int ticket(int step) {
  static int issued;
  return issued += step;
}

template <int Step>
__device__ __noinline__ int tally(bool clears) {
  __shared__ int sum;
  return sum = clears ? 0 : sum + Step;
}

template <typename T>
__global__ void count(T step) {
  counter += step;
}
