#include "rotary.h"

#include "common.cuh"

#include <complex>

template <class T>
__global__ void rotary_kernel(const T *in, const T *other, T *out, int rows, int columns) {
  for (int pair = threadIdx.x; pair < columns / 2; pair += kBlock) {
    float angle = widen(other[blockIdx.x]) * powf(10000.f, -2.f * pair / columns);
    int i = blockIdx.x * columns + 2 * pair;
    float x = widen(in[i]), y = widen(in[i + 1]);
    store(out + i, x * cosf(angle) - y * sinf(angle));
    store(out + i + 1, x * sinf(angle) + y * cosf(angle));
  }
}

std::complex<float> rotation(float angle) { return std::polar(1.f, angle); }

LAUNCHER(rotary, t.rows)
