// Arithmetic in bulk: particles, prices, rays, transforms, hashes and random numbers.
#include "bench.h"

namespace {

struct Vec3 {
  float x, y, z;
};

__device__ Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ Vec3 operator*(Vec3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ Vec3 place_of(float4 body) { return {body.x, body.y, body.z}; }

__global__ void n_body(const float4 *__restrict__ bodies, float4 *__restrict__ forces, int n) {
  __shared__ float4 tile[128];
  const int i = blockIdx.x * 128 + threadIdx.x;
  const Vec3 here = place_of(bodies[i]);
  Vec3 force{0, 0, 0};
  for (int start = 0; start < n; start += 128) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (int j = 0; j < 128; ++j) {
      const Vec3 gap = place_of(tile[j]) - here;
      const float inverse = rsqrtf(dot(gap, gap) + 0.01f);
      force = force + gap * (tile[j].w * inverse * inverse * inverse);
    }
    __syncthreads();
  }
  forces[i] = make_float4(force.x, force.y, force.z, 0);
}

struct Scene {
  float4 spheres[12];
  int count;
};

struct Hit {
  float distance;
  int sphere;
};

__device__ Hit nearest(const Scene &scene, Vec3 origin, Vec3 direction) {
  Hit hit{1e30f, -1};
  for (int i = 0; i < scene.count; ++i) {
    const Vec3 gap = place_of(scene.spheres[i]) - origin;
    const float along = dot(gap, direction),
                inside = along * along - dot(gap, gap) + scene.spheres[i].w * scene.spheres[i].w;
    if (inside <= 0) continue;
    const float distance = along - sqrtf(inside);
    if (distance > 0.01f && distance < hit.distance) hit = {distance, i};
  }
  return hit;
}

__global__ void trace_spheres(Scene scene, float *image, int side) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  Vec3 origin{0, 0, 0}, direction{float(i % side) / side - 0.5f, float(i / side) / side - 0.5f, 1};
  direction = direction * (1 / sqrtf(dot(direction, direction)));
  float light = 0, strength = 1;
  for (int bounce = 0; bounce < 2; ++bounce, strength *= 0.5f) {
    const Hit hit = nearest(scene, origin, direction);
    if (hit.sphere < 0) break;
    origin = origin + direction * hit.distance;
    const Vec3 normal = (origin - place_of(scene.spheres[hit.sphere])) * (1 / scene.spheres[hit.sphere].w);
    light += strength * powf(fmaxf(-normal.z, 0.01f), 2.2f);
    direction = direction - normal * (2 * dot(direction, normal));
  }
  image[i] = light;
}

}  // namespace

template <class Real>
__device__ Real normal_below(Real x) {
  return Real(0.5) * erfc(-x * Real(0.7071067811865476));
}

template <class Real>
__global__ void black_scholes(const Real *prices, const Real *strikes, const Real *years, Real *calls, Real rate,
                              Real sigma) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const Real spread = sigma * sqrt(years[i]);
  const Real d = (log(prices[i] / strikes[i]) + (rate + sigma * sigma / 2) * years[i]) / spread;
  calls[i] = prices[i] * normal_below(d) - strikes[i] * exp(-rate * years[i]) * normal_below(d - spread);
}

// Ten rounds of a generator that works from a counter.
__device__ uint4 random_words(uint4 counter, uint2 key) {
  for (int round = 0; round < 10; ++round) {
    const unsigned high0 = __umulhi(0xD2511F53, counter.x), high1 = __umulhi(0xCD9E8D57, counter.z);
    counter = make_uint4(high1 ^ counter.y ^ key.x, 0xCD9E8D57 * counter.z, high0 ^ counter.w ^ key.y,
                         0xD2511F53 * counter.x);
    key.x += 0x9E3779B9, key.y += 0xBB67AE85;
  }
  return counter;
}

__device__ float2 normal_pair(unsigned a, unsigned b) {
  const float radius = sqrtf(-2 * logf((a + 1.0f) * 0x1p-32f));
  float s, c;
  sincosf(b * 0x1p-32f * 6.2831853f, &s, &c);
  return make_float2(radius * c, radius * s);
}

__global__ void random_normals(float4 *out, unsigned seed) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const uint4 words = random_words(make_uint4(i, 0, 0, 0), make_uint2(seed, 1));
  const float2 first = normal_pair(words.x, words.y), second = normal_pair(words.z, words.w);
  out[i] = make_float4(first.x, first.y, second.x, second.y);
}

__device__ __forceinline__ uint32_t rotated(uint32_t x, int by) { return x << by | x >> (32 - by); }

__device__ void quarter_round(uint32_t *s, int a, int b, int c, int d) {
  s[a] += s[b], s[d] = rotated(s[d] ^ s[a], 16);
  s[c] += s[d], s[b] = rotated(s[b] ^ s[c], 12);
  s[a] += s[b], s[d] = rotated(s[d] ^ s[a], 8);
  s[c] += s[d], s[b] = rotated(s[b] ^ s[c], 7);
}

__global__ void stream_cipher(const uint32_t *__restrict__ key, uint4 *data) {
  const unsigned block = blockIdx.x * blockDim.x + threadIdx.x;
  uint32_t first[16], state[16];
  for (int i = 0; i < 16; ++i) first[i] = i == 12 ? block : key[i];
  memcpy(state, first, sizeof state);
  for (int round = 0; round < 10; ++round) {
    for (int i = 0; i < 4; ++i) quarter_round(state, i, 4 + i, 8 + i, 12 + i);
    for (int i = 0; i < 4; ++i) quarter_round(state, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
  }
  for (int i = 0; i < 16; ++i) state[i] += first[i];
  for (int i = 0; i < 4; ++i) {
    uint4 words = data[block * 4 + i];
    words.x ^= state[4 * i], words.y ^= state[4 * i + 1], words.z ^= state[4 * i + 2], words.w ^= state[4 * i + 3];
    data[block * 4 + i] = words;
  }
}

__device__ float2 times(float2 a, float2 b) { return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

// Each thread transforms 16 points in registers.
__global__ void fft_16(const float2 *__restrict__ in, float2 *__restrict__ out, const float2 *__restrict__ turns,
                       int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  float2 v[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) v[__brev(i) >> 28] = in[i * count + id];
#pragma unroll
  for (int half = 1; half < 16; half *= 2) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int k = i % half, low = i / half * 2 * half + k;
      const float2 a = v[low], b = times(v[low + half], turns[k * 8 / half]);
      v[low] = make_float2(a.x + b.x, a.y + b.y);
      v[low + half] = make_float2(a.x - b.x, a.y - b.y);
    }
  }
#pragma unroll
  for (int i = 0; i < 16; ++i) out[i * count + id] = v[i];
}

int main(int argc, char **) {
  using namespace bench;
  start(argc);
  const int bodies = size(256, 32768), side = size(32, 2048), n = side * side, grid = n / 128;
  LAUNCH(n_body, bodies / 128, 128, in<float>(bodies * 4, 0, 1), out<float>(bodies * 4), bodies);
  Scene scene{{}, 12};
  for (int i = 0; i < 12; ++i) scene.spheres[i] = make_float4(i % 4 - 1.5f, i / 4 - 1.0f, 4 + i % 3 * 0.3f, 0.43f);
  LAUNCH(trace_spheres, grid, 128, scene, out<float>(n), side);
  LAUNCH(black_scholes<float>, grid, 128, in<float>(n, 5, 30), in<float>(n, 5, 30), in<float>(n, 0.25, 5),
         out<float>(n), 0.02f, 0.3f);
  LAUNCH(black_scholes<double>, grid, 128, in<double>(n, 5, 30), in<double>(n, 5, 30), in<double>(n, 0.25, 5),
         out<double>(n), 0.02, 0.3);
  LAUNCH(random_normals, grid, 128, out<float>(n * 4), 7u);
  LAUNCH(stream_cipher, grid / 4, 128, bits(16), in_out<uint32_t>(n * 4, 0, 1e9));
  LAUNCH(fft_16, grid / 8, 128, in<float>(n * 4), out<float>(n * 4), in<float>(16), n / 8);
}
