// Softmax, normalisation and an optimiser's step.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "bench.h"
#include "warp.h"

// A warp holds its row in registers.
template <class T, int kColumns>
__global__ void softmax_in_registers(T *out, const T *in, float scale, int columns) {
  constexpr int kEach = kColumns / 32;
  const int64_t start = int64_t(blockIdx.x * blockDim.y + threadIdx.y) * columns;
  float values[kEach], most = -INFINITY, sum = 0;
#pragma unroll
  for (int i = 0; i < kEach; ++i) {
    const int c = i * 32 + threadIdx.x;
    values[i] = c < columns ? float(in[start + c]) * scale : -INFINITY;
    most = fmaxf(most, values[i]);
  }
  most = warp_max(most);
#pragma unroll
  for (int i = 0; i < kEach; ++i) sum += values[i] = expf(values[i] - most);
  sum = warp_sum(sum);
#pragma unroll
  for (int i = 0; i < kEach; ++i)
    if (i * 32 + threadIdx.x < columns) out[start + i * 32 + threadIdx.x] = T(values[i] / sum);
}

__global__ void cross_entropy_online(const float *__restrict__ logits, const int *__restrict__ labels,
                                     float *__restrict__ losses, float *__restrict__ gradients, int classes) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  const float *x = logits + size_t(row) * classes;
  float most = -INFINITY, sum = 0;
  for (int c = threadIdx.x; c < classes; c += 32) {
    const float next = fmaxf(most, x[c]);
    sum = sum * __expf(most - next) + __expf(x[c] - next);
    most = next;
  }
  const float overall = warp_max(most), log_total = overall + logf(warp_sum(sum * __expf(most - overall)));
  if (threadIdx.x == 0) losses[row] = log_total - x[labels[row]];
  for (int c = threadIdx.x; c < classes; c += 32)
    gradients[size_t(row) * classes + c] = __expf(x[c] - log_total) - (c == labels[row]);
}

__global__ void layer_norm(float *__restrict__ out, const float *__restrict__ in, const float *__restrict__ weight,
                           const float *__restrict__ bias, int columns) {
  const float4 *x = reinterpret_cast<const float4 *>(in + blockIdx.x * columns);
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < columns / 4; i += blockDim.x) {
    const float4 v = x[i];
    sum += v.x + v.y + v.z + v.w;
    squares += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
  }
  const float mean = block_sum(sum) / columns, scale = rsqrtf(block_sum(squares) / columns - mean * mean + 1e-5f);
  for (int i = threadIdx.x; i < columns / 4; i += blockDim.x) {
    float4 v = x[i];
    const float4 w = reinterpret_cast<const float4 *>(weight)[i], b = reinterpret_cast<const float4 *>(bias)[i];
    v.x = (v.x - mean) * scale * w.x + b.x;
    v.y = (v.y - mean) * scale * w.y + b.y;
    v.z = (v.z - mean) * scale * w.z + b.z;
    v.w = (v.w - mean) * scale * w.w + b.w;
    reinterpret_cast<float4 *>(out + blockIdx.x * columns)[i] = v;
  }
}

template <class T>
__global__ void rms_norm(T *__restrict__ out, const T *__restrict__ in, const T *__restrict__ weight, int columns) {
  float squares = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    const float x = float(in[blockIdx.x * columns + i]);
    squares += x * x;
  }
  const float scale = rsqrtf(block_sum(squares) / columns + 1e-6f);
  for (int i = threadIdx.x; i < columns; i += blockDim.x)
    out[blockIdx.x * columns + i] = T(float(in[blockIdx.x * columns + i]) * scale) * weight[i];
}

struct alignas(16) Half8 {
  half v[8];

  __device__ Half8 &operator+=(const Half8 &other) {
#pragma unroll
    for (int i = 0; i < 8; i += 2) {
      const half2 sum = __hadd2(__halves2half2(v[i], v[i + 1]), __halves2half2(other.v[i], other.v[i + 1]));
      v[i] = __low2half(sum), v[i + 1] = __high2half(sum);
    }
    return *this;
  }

  __device__ float squares() const {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) sum += __half2float(v[i]) * __half2float(v[i]);
    return sum;
  }
};

__global__ void add_rms_norm_packed(Half8 *__restrict__ x, Half8 *__restrict__ residual,
                                    const Half8 *__restrict__ weight, int packs) {
  float squares = 0;
  for (int i = threadIdx.x; i < packs; i += blockDim.x) {
    Half8 sum = x[blockIdx.x * packs + i];
    sum += residual[blockIdx.x * packs + i];
    squares += sum.squares();
    residual[blockIdx.x * packs + i] = sum;
  }
  const float scale = rsqrtf(block_sum(squares) / (packs * 8) + 1e-6f);
  for (int i = threadIdx.x; i < packs; i += blockDim.x) {
    Half8 value = residual[blockIdx.x * packs + i];
    const Half8 w = weight[i];
#pragma unroll
    for (int k = 0; k < 8; ++k) value.v[k] = __hmul(__float2half(__half2float(value.v[k]) * scale), w.v[k]);
    x[blockIdx.x * packs + i] = value;
  }
}

__global__ void bias_relu_bfloat2(__nv_bfloat162 *x, const __nv_bfloat162 *__restrict__ gain,
                                  const __nv_bfloat162 *__restrict__ bias, int pairs) {
  const __nv_bfloat162 zero = __float22bfloat162_rn(make_float2(0, 0));
  for (int i = threadIdx.x; i < pairs; i += blockDim.x)
    x[blockIdx.x * pairs + i] = __hmax2(__hfma2(x[blockIdx.x * pairs + i], gain[i], bias[i]), zero);
}

struct AdamSettings {
  float rate, beta1, beta2, epsilon, decay;
  int step;
};

__device__ float mix(float from, float to, float share) { return fmaf(share, to, fmaf(-share, from, from)); }

__global__ void adam(float *weights, __nv_bfloat16 *rounded, const __nv_bfloat16 *gradients, float *first,
                     float *second, AdamSettings settings, size_t n) {
  const size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
  if (i >= n) return;
  const float g = __bfloat162float(gradients[i]);
  const float m = first[i] = mix(g, first[i], settings.beta1), v = second[i] = mix(g * g, second[i], settings.beta2);
  const float m_hat = m / (1 - powf(settings.beta1, settings.step)),
              v_hat = v / (1 - powf(settings.beta2, settings.step));
  weights[i] -= settings.rate * (m_hat / (sqrtf(v_hat) + settings.epsilon) + settings.decay * weights[i]);
  rounded[i] = __float2bfloat16(weights[i]);
}

int main(int argc, char **) {
  using namespace bench;
  using bf16 = __nv_bfloat16;
  start(argc);
  const int columns = 1024, rows = size(4, 16384), n = rows * columns;
  const dim3 warps(32, 4);
  LAUNCH((softmax_in_registers<half, 1024>), rows / 4, warps, out<half>(n), in<half>(n), 2.0f, columns);
  LAUNCH(cross_entropy_online, rows / 4, warps, in<float>(n), in<int>(rows, 0, columns), out<float>(rows),
         out<float>(n), columns);
  LAUNCH(layer_norm, rows, 128, out<float>(n), in<float>(n), in<float>(columns), in<float>(columns), columns);
  LAUNCH(rms_norm<bf16>, rows, 128, out<bf16>(n), in<bf16>(n), in<bf16>(columns), columns);
  LAUNCH(add_rms_norm_packed, rows, 64, in_out<half>(n), in_out<half>(n), in<half>(columns), columns / 8);
  LAUNCH(bias_relu_bfloat2, rows, 128, in_out<bf16>(n), in<bf16>(columns), in<bf16>(columns), columns / 2);
  LAUNCH(adam, n / 256, 256, in_out<float>(n), out<bf16>(n), in<bf16>(n), in_out<float>(n), in_out<float>(n, 0, 1),
         AdamSettings{0.01f, 0.9f, 0.999f, 1e-8f, 0.1f, 10}, n);
}
