// Part of rewrites.cu's program. It is a source of its own, since a kernel with a stack rules out 32-bit addresses.
#include "report.h"

__device__ __noinline__ int at(const int *values, int index) { return values[index]; }

__global__ void short_addresses(int *out, int one) {
  __shared__ int tile[32];
  int lane = threadIdx.x, *own = tile + lane;
  *own = 3 * lane;
  __syncthreads();
  int sum = 0;
  for (const int *each = own; each != tile; --each) sum += *each;
  out[lane] = sum + int((own - (tile + 20 * one)) >> 33) + __isShared(own);
  out[32 + lane] = at(own, -lane / 2) + at(out, lane) + *(lane & one ? own - 1 : out + lane);
  out[64 + lane] = *(int *)((size_t)own ^ 4 * one);
  out[96 + lane] = *(int *)__cvta_shared_to_generic(__cvta_generic_to_shared(tile + 31) - 4 * lane);
}

void run_with_short_addresses() {
  report::Buffer<int> out(128);
  short_addresses<<<1, 32>>>(out, 1);
  if (report::finish("short_addresses")) out.print("short_addresses");
}
