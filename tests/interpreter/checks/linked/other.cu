#include "both.h"

__device__ int counter = 5;
__constant__ int table[4] = {1, 2, 3, 4};
__managed__ int total = 100;
__shared__ int fixed;

// main.cu has its own of each of these.
static __device__ int own = 20;
static __managed__ int own_managed = 2;
static __device__ __noinline__ int with_own(int value) { return own += value; }
static __global__ void store() { own_managed += own; }

struct Triangle : Shape {
  __device__ int corners() const override { return 3; }
};

__device__ int Square::corners() const { return 4; }
__device__ int others_arch() { return arch; }
__device__ int twice(int value) { return 2 * value; }
__device__ int use_others_names(int value) { return with_own(value) + ticket(1) + tally<1>(false); }
__device__ const char *others_text() { return "other"; }
__device__ Shape *make_triangle() { return new Triangle; }
__device__ Operation others_ticket() { return ticket; }
__device__ void fill_shared() { dynamic[1] = 11, fixed = 12; }
__global__ void add_to_total(int amount) { total += amount; }
__global__ void never_launched() {}

int launch_others_store() {
  store<<<1, 1>>>();
  count<<<1, 1>>>(100);
  cudaDeviceSynchronize();
  return own_managed;
}
