// What a port of the set to HIP would write: HIP's own functions, on groups of 32 lanes.
#pragma once

#define HIP_DISABLE_WARP_SYNC_BUILTINS  // they take masks of 64 bits
#include <hip/hip_runtime.h>

#define cudaDeviceProp hipDeviceProp_t
#define cudaDeviceSynchronize hipDeviceSynchronize
#define cudaError_t hipError_t
#define cudaEvent_t hipEvent_t
#define cudaEventCreate hipEventCreate
#define cudaEventDestroy hipEventDestroy
#define cudaEventElapsedTime hipEventElapsedTime
#define cudaEventRecord hipEventRecord
#define cudaEventSynchronize hipEventSynchronize
#define cudaFree hipFree
#define cudaGetDeviceProperties hipGetDeviceProperties
#define cudaGetErrorString hipGetErrorString
#define cudaGetLastError hipGetLastError
#define cudaMalloc hipMalloc
#define cudaMemcpy hipMemcpy
#define cudaMemcpyDeviceToHost hipMemcpyDeviceToHost
#define cudaMemcpyHostToDevice hipMemcpyHostToDevice
#define cudaSuccess hipSuccess

#define __shfl_down_sync(mask, value, by) __shfl_down(value, by, 32)
#define __shfl_up_sync(mask, value, by) __shfl_up(value, by, 32)
#define __shfl_xor_sync(mask, value, by) __shfl_xor(value, by, 32)
#define __ballot_sync(mask, vote) static_cast<unsigned>(__ballot(vote) >> (__lane_id() & 32))

// HIP lacks the rest.
#define atomicAdd_block(address, value) \
  __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP)
#define atomicMax_block(address, value) \
  __hip_atomic_fetch_max(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP)

__device__ inline int __dp4a(int a, int b, int sum) {
#ifdef __GFX11__
  return __builtin_amdgcn_sudot4(true, a, true, b, sum, false);
#else
  return __builtin_amdgcn_sdot4(a, b, sum, false);
#endif
}

using FourBytes = signed char __attribute__((ext_vector_type(4)));
__device__ inline FourBytes bytes_of(unsigned word) { return __builtin_bit_cast(FourBytes, word); }
__device__ inline unsigned word_of(FourBytes bytes) { return __builtin_bit_cast(unsigned, bytes); }

__device__ inline unsigned __vcmpne4(unsigned a, unsigned b) { return word_of(FourBytes(bytes_of(a) != bytes_of(b))); }
__device__ inline unsigned __vsadu4(unsigned a, unsigned b) { return __builtin_amdgcn_sad_u8(a, b, 0); }
__device__ inline unsigned __vsub4(unsigned a, unsigned b) { return word_of(bytes_of(a) - bytes_of(b)); }

__device__ inline unsigned __vsubss4(unsigned a, unsigned b) {
  return word_of(__builtin_elementwise_sub_sat(bytes_of(a), bytes_of(b)));
}
