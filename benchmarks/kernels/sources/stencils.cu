// Stencils and filters, and tables that are passed by value.
#include "bench.h"

__global__ void jacobi_2d(const double *__restrict__ in, double *__restrict__ out, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * side + x;
  if (x > 0 && y > 0 && x < side - 1 && y < side - 1)
    out[i] = 0.25 * (in[i - 1] + in[i + 1] + in[i - side] + in[i + side]);
}

__constant__ float kWeights[5] = {-2.85f, 1.6f, -0.2f, 0.025f, -0.0018f};

// It marches along z, with a queue in registers and a plane in shared memory. The input has a border.
template <int kRadius>
__global__ void wave_3d(const float *__restrict__ in, float *__restrict__ out, int side, int depth) {
  __shared__ float plane[8 + 2 * kRadius][32 + 2 * kRadius];
  const int pitch = side + 2 * kRadius, slice = pitch * pitch, tx = threadIdx.x + kRadius, ty = threadIdx.y + kRadius;
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  in += (y + kRadius) * pitch + x + kRadius;
  float queue[2 * kRadius + 1];
  for (int i = 0; i < 2 * kRadius; ++i) queue[i + 1] = in[i * slice];
  for (int z = 0; z < depth; ++z) {
    for (int i = 0; i < 2 * kRadius; ++i) queue[i] = queue[i + 1];
    queue[2 * kRadius] = in[(z + 2 * kRadius) * slice];
    const float *centre = in + (z + kRadius) * slice;
    __syncthreads();
    plane[ty][tx] = queue[kRadius];
    if (threadIdx.y < kRadius) plane[threadIdx.y][tx] = centre[-kRadius * pitch], plane[ty + 8][tx] = centre[8 * pitch];
    if (threadIdx.x < kRadius) plane[ty][threadIdx.x] = centre[-kRadius], plane[ty][tx + 32] = centre[32];
    __syncthreads();
    float value = kWeights[0] * queue[kRadius];
#pragma unroll
    for (int r = 1; r <= kRadius; ++r)
      value += kWeights[r] * (queue[kRadius - r] + queue[kRadius + r] + plane[ty - r][tx] + plane[ty + r][tx] +
                              plane[ty][tx - r] + plane[ty][tx + r]);
    out[(z * side + y) * side + x] = value;
  }
}

__device__ int clamped(int i, int size) { return min(max(i, 0), size - 1); }

struct Filter {
  float taps[7][7];
  int radius;
};

__device__ __forceinline__ float tap(Filter filter, int dy, int dx) {
  return filter.taps[dy + filter.radius][dx + filter.radius];
}

__global__ void blur_by_table(const uchar4 *__restrict__ in, float4 *__restrict__ out, int side, Filter filter) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float4 sum = make_float4(0, 0, 0, 0);
  for (int dy = -filter.radius; dy <= filter.radius; ++dy)
    for (int dx = -filter.radius; dx <= filter.radius; ++dx) {
      const uchar4 pixel = in[clamped(y + dy, side) * side + clamped(x + dx, side)];
      const float weight = tap(filter, dy, dx);
      sum.x += weight * pixel.x, sum.y += weight * pixel.y, sum.z += weight * pixel.z, sum.w += weight * pixel.w;
    }
  out[y * side + x] = sum;
}

struct Layout {
  int rank;
  unsigned sizes[8], strides[8];

  __device__ unsigned offset(unsigned linear) const {
    unsigned result = 0;
    for (int axis = rank - 1; axis >= 0; --axis) {
      result += linear % sizes[axis] * strides[axis];
      linear /= sizes[axis];
    }
    return result;
  }
};

template <class Operation>
__device__ float apply_at(const float *a, const float *b, Layout first, Layout second, unsigned i,
                          Operation operation) {
  return operation(a[first.offset(i)], b[second.offset(i)]);
}

__global__ void add_strided(const float *a, const float *b, float *out, Layout first, Layout second) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = apply_at(a, b, first, second, i, [](float x, float y) { return x + y; });
}

struct Chunks {
  int starts[96];
  float scales[32];
  unsigned char owners[96];
};

struct Scale {
  __device__ void operator()(Chunks &chunks, float *data, int chunk) const {
    float *start = data + chunks.starts[chunk];
    for (int i = threadIdx.x; i < 256; i += blockDim.x) start[i] *= chunks.scales[chunks.owners[chunk]];
  }
};

// One launch for many tensors, which a table describes.
template <class Functor>
__global__ void for_each_chunk(Chunks chunks, Functor functor, float *data) {
  functor(chunks, data + blockIdx.y * 96 * 256, blockIdx.x);
}

__device__ void order(uint8_t &a, uint8_t &b) {
  const uint8_t low = a < b ? a : b;
  b = a < b ? b : a;
  a = low;
}

__global__ void median_3x3(const uint8_t *in, uint8_t *out, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  uint8_t window[9];
  for (int i = 0; i < 9; ++i) window[i] = in[clamped(y + i / 3 - 1, side) * side + clamped(x + i % 3 - 1, side)];
  for (int i = 0; i < 5; ++i)
    for (int j = i + 1; j < 9; ++j) order(window[i], window[j]);
  out[y * side + x] = window[4];
}

// Streaming and collision, on a lattice of nine directions.
__global__ void lattice_boltzmann(const float *__restrict__ in, float *__restrict__ out, int side, float omega) {
  const int dx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, dy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  const float share[9] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float f[9], density = 0, u = 0, v = 0;
  for (int q = 0; q < 9; ++q) {
    f[q] = in[(q * side + (y - dy[q] + side) % side) * side + (x - dx[q] + side) % side];
    density += f[q], u += dx[q] * f[q], v += dy[q] * f[q];
  }
  u /= density, v /= density;
  for (int q = 0; q < 9; ++q) {
    const float along = 3 * (dx[q] * u + dy[q] * v);
    const float settled = share[q] * density * (1 + along + 0.5f * along * along - 1.5f * (u * u + v * v));
    out[(q * side + y) * side + x] = f[q] + omega * (settled - f[q]);
  }
}

int main(int argc, char **) {
  using namespace bench;
  start(argc);
  const int side = size(32, 2048), area = side * side, edge = size(32, 512), depth = size(8, 64), sets = size(1, 512);
  const dim3 block(32, 8), grid(side / 32, side / 8);
  LAUNCH(jacobi_2d, grid, block, in<double>(area), out<double>(area), side);
  LAUNCH(wave_3d<4>, dim3(edge / 32, edge / 8), block, in<float>((edge + 8) * (edge + 8) * (depth + 8)),
         out<float>(edge * edge * depth), edge, depth);
  Filter filter{{}, 3};
  for (int i = 0; i < 49; ++i) filter.taps[i / 7][i % 7] = 1.0f / (1 + i);
  LAUNCH(blur_by_table, grid, block, bits(area), out<float>(area * 4), side, filter);
  const unsigned rest = area / 128;
  LAUNCH(add_strided, area / 256, 256, in<float>(area), in<float>(128), out<float>(area),
         Layout{3, {rest, 4, 32}, {32, rest * 32, 1}}, Layout{3, {rest, 4, 32}, {0, 32, 1}});
  Chunks chunks;
  for (int i = 0; i < 96; ++i)
    chunks.starts[i] = (95 - i) * 256, chunks.owners[i] = i / 3, chunks.scales[i / 3] = 1 - i / 500.f;
  LAUNCH(for_each_chunk<Scale>, dim3(96, sets), 64, chunks, Scale{}, in_out<float>(sets * 96 * 256));
  LAUNCH(median_3x3, grid, block, in<uint8_t>(area, 0, 256), out<uint8_t>(area), side);
  LAUNCH(lattice_boltzmann, grid, block, in<float>(area * 9, 0.1, 1), out<float>(area * 9), side, 1.2f);
}
