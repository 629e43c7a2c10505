#include "both.h"

__device__ Operation operation = twice;
__device__ int *counter_address = &counter;

static __device__ int own = 10;
static __managed__ int own_managed = 1;
static __device__ __noinline__ int with_own(int value) { return own -= value; }
static __global__ void store() { own_managed += own; }

__device__ __noinline__ int corners_of(const Shape &shape) { return shape.corners(); }

__global__ void use_all() {
  printf("archs %d %d\n", arch, others_arch());
  printf("calls %d %d\n", twice(4), operation(5));
  printf("variables %d %d %d\n", ++*counter_address, table[1], table[3]);
  tally<1>(true), ticket(1000);
  printf("private %d %d %s %s\n", with_own(3), use_others_names(3), "main", others_text());
  printf("weak %d %d %d\n", ticket(1), tally<1>(false), others_ticket() == ticket);
  printf("virtual %d %d\n", corners_of(*make_triangle()), corners_of(Square()));
  fill_shared();
  printf("shared %d %d\n", dynamic[1], fixed);
}

int main() {
  int value = 40;
  cudaMemcpyToSymbol(table, &value, sizeof value, 3 * sizeof value);
  total += 20;
  use_all<<<1, 1, 8>>>();
  add_to_total<<<1, 1>>>(3);
  store<<<1, 1>>>();
  count<<<1, 1>>>(10);
  int others = launch_others_store();
  cudaMemcpyFromSymbol(&value, counter, sizeof value);
  printf("host %d %d %d %d\n", total, own_managed, others, value);
  return cudaDeviceSynchronize();
}
