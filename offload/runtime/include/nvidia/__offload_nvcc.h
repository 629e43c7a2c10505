// What nvcc gives every source and clang's CUDA wrapper does not.
#pragma once
#pragma clang system_header

#include <assert.h>
#include <stdio.h>
#include <time.h>

#include <new>  // clang's wrapper of it has the device's new and delete

#include "../__offload_min_max.h"
#include "__offload_intrinsics.h"

// Code asks these what the toolkit can do. __NVCC__ stays undefined: it selects nvcc's own builtins and pragmas.
#include "__offload_nvcc_macros.h"
#define __CUDACC_DEVICE_ATOMIC_BUILTINS__ 1
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1
// Without this, cooperative groups offer clusters to nvcc alone.
#define _CG_CLUSTER_INTRINSICS_AVAILABLE

#undef __inline_hint__
#define __inline_hint__
#undef __nv_pure__
#define __nv_pure__ __attribute__((pure))

// clang drops these two for NVIDIA. ir/dialect.py turns the annotations into the attributes that LLVM reads.
#undef __cluster_dims__
#undef __maxnreg__
#ifndef __CUDA_ARCH__
#define __cluster_dims__(...)
#define __maxnreg__(count)
#else
#define __maxnreg__(count) __attribute__((annotate("nvvm.maxnreg", count)))
#if __CUDA_ARCH__ >= 900
#define __cluster_dims__(...) __attribute__((annotate("nvvm.cluster_dim" __VA_OPT__(, ) __VA_ARGS__)))
#else
#define __cluster_dims__(...) _Pragma("GCC error \"__cluster_dims__ needs sm_90 or newer\"")
#endif
#endif

// clang would ignore this attribute, and the launch, which then counts clusters, would mean something else.
#undef __block_size__
#if CUDA_VERSION < 13000 || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900)
#define __block_size__(...) _Pragma("GCC error \"__block_size__ needs CUDA 13, and sm_90 or newer\"")
#elif defined(__CUDA_ARCH__)
#define __OFFLOAD_SPREAD(...) __VA_ARGS__
#define __block_size__(block, ...) \
  __attribute__((annotate("nvvm.reqntid", __OFFLOAD_SPREAD block))) \
  __VA_OPT__(__attribute__((annotate("nvvm.cluster_dim", __OFFLOAD_SPREAD __VA_ARGS__))))
#else
#define __block_size__(...)
#endif
#if CUDA_VERSION >= 13000
// Such a launch names no block size.
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3 = 1, size_t, void *);
#endif

template <class = void> void sincos(float __x, float *__sin, float *__cos) { sincosf(__x, __sin, __cos); }
template <class = void> float modf(float __x, float *__whole) { return modff(__x, __whole); }

#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) && !defined(__CUDA_ARCH__)
// clang's launch stubs call this symbol whatever the toolkit's macros say, and would launch on the legacy stream.
static cudaError_t __offload_launch(const void *, dim3, dim3, void **, size_t, cudaStream_t) __asm__("cudaLaunchKernel");
__attribute__((used)) static cudaError_t __offload_launch(const void *__kernel, dim3 __grid, dim3 __block,
                                                          void **__arguments, size_t __shared, cudaStream_t __stream) {
  return cudaLaunchKernel_ptsz(__kernel, __grid, __block, __arguments, __shared, __stream);
}
#endif
