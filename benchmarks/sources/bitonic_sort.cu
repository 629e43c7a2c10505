#include "bitonic_sort.h"

#include "common.cuh"

template <class T>
__global__ void bitonic_sort_kernel(const T *in, const T *other, T *out, int rows, int columns) {
  __shared__ float keys[kBlock];
  auto block = cg::this_thread_block();
  unsigned me = block.thread_rank();
  keys[me] = widen(in[blockIdx.x * columns + me]);
  for (unsigned run = 2; run <= kBlock; run *= 2)
    for (unsigned gap = run / 2; gap; gap /= 2) {
      block.sync();
      float mine = keys[me], theirs = keys[me ^ gap];
      block.sync();
      keys[me] = !(me & run) == !(me & gap) ? fminf(mine, theirs) : fmaxf(mine, theirs);
    }
  store(out + blockIdx.x * columns + me, keys[me]);
}

LAUNCHER(bitonic_sort, t.rows)
