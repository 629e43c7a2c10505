#include "gravity.h"

#include "common.cuh"

#include <chrono>
#include <fstream>

template <class T>
__global__ void gravity_kernel(const T *in, const T *other, T *out, int rows, int columns) {
  int body = blockIdx.x * kBlock + threadIdx.x;
  if (body >= rows) return;
  float pull[3] = {};
  for (int source = 0; source < rows; source++) {
    float offset[3], squared = 1e-4f;
    for (int axis = 0; axis < 3; axis++) {
      offset[axis] = widen(in[source * 3 + axis]) - widen(in[body * 3 + axis]);
      squared += offset[axis] * offset[axis];
    }
    for (int axis = 0; axis < 3; axis++) pull[axis] += widen(other[source]) * offset[axis] / (squared * sqrtf(squared));
  }
  for (int axis = 0; axis < 3; axis++) store(out + body * 3 + axis, pull[axis]);
}

LAUNCHER(gravity, blocks_for(t))
