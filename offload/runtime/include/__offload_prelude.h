// Included first in every GPU source.
#ifndef __OFFLOAD_PRELUDE_H
#define __OFFLOAD_PRELUDE_H
#pragma clang system_header

// Thrust and CUB put this list into kernels' names, so every pass must see the same one, or none.
#undef __CUDA_ARCH_LIST__
#ifdef __OFFLOAD_ARCH_LIST__
#define __CUDA_ARCH_LIST__ __OFFLOAD_ARCH_LIST__
#endif

// The host pass is always told that device code is relocatable, since only then does clang write offload entries.
#ifndef __OFFLOAD_RDC__
#undef __CLANG_RDC__
#endif

// A device's `long double` is smaller than the host's, and the two sides must agree on layouts.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define __CLANG_MAX_ALIGN_T_DEFINED
typedef struct {
  long long __clang_max_align_nonce1;
  long double __clang_max_align_nonce2 __attribute__((aligned(16)));
} max_align_t;
#endif

#if !defined(__HIP__) || defined(__OFFLOAD_CUDA_SOURCE__)
#include "__offload_library.h"
#endif

// How a CUDA source is read for AMD. vendors/amdgpu/readings.py tries the later ways if the first fails.
#define __OFFLOAD_AS_CUDA 0
#define __OFFLOAD_WITH_NO_ARCH 1
#define __OFFLOAD_ON_HIP_AS_CUDA 2
#define __OFFLOAD_ON_HIP 3

#if defined(__HIP__) && defined(__OFFLOAD_CUDA_SOURCE__) && __OFFLOAD_READING__ < __OFFLOAD_ON_HIP_AS_CUDA
#include "amd_device/__offload_layer.h"
#elif defined(__HIP__)
#include <__clang_hip_runtime_wrapper.h>
#include "__offload_old_hip.h"
#ifdef __OFFLOAD_CUDA_SOURCE__
#include "amd/__offload_implicit.h"
#endif
#else
// -DN=1024 is common, and unlike nvcc's headers, those that clang brings in use that name.
#pragma push_macro("N")
#undef N
#include "nvidia/__offload_atomics.h"
#include <__clang_cuda_runtime_wrapper.h>
#include "nvidia/__offload_nvcc.h"
#pragma pop_macro("N")
#endif

#if !defined(__HIP__) || defined(__OFFLOAD_CUDA_SOURCE__)
#include "__offload_global_math.h"
#include "__offload_lambdas.h"
#include "__offload_mends.h"
#include "__offload_nv_atomic.h"

// For nv_diag_suppress, nv_exec_check_disable and their kin. As a flag, a later -Wall would undo it.
#pragma clang diagnostic ignored "-Wunknown-pragmas"
// Every nvcc that we support takes what this warns of, such as `#pragma unroll(N)`.
#pragma clang diagnostic ignored "-Wcuda-compat"
#endif

#ifdef __CUDA_ARCH__
// clang puts `__device__ const` in constant memory too. ir/constants.py moves those out which lack this mark.
#undef __constant__
#define __constant__ __attribute__((constant, retain))
#endif

// The section marks the variable in the IR, even where it is only declared. The comment marks the host's object, which
// is then made again by way of the IR.
#undef __managed__
#ifdef __OFFLOAD_PORTABLE__
#define __managed__ \
  _Pragma("GCC error \"a kernels target has no __managed__ variables: use __device__, and offload_variable()\"")
#else
#define __managed__ \
  _Pragma("comment(lib, \"offload.managed_variables\")") __attribute__((device, section("offload.managed_variables")))
#endif

// clang's builtin is unsigned, and exists for NVIDIA alone.
#define __nvvm_reflect __offload_reflect
extern "C" __attribute__((device, nothrow, const)) int __offload_reflect(const char *) __asm__("__nvvm_reflect");

#if defined(__OFFLOAD_RDC__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
// The device link defines this, so the host's linker refuses an object that never went through one.
extern "C" const char offload_rdc_library_needs_a_device_link__set_standalone_or_call_OffloadUse;
__attribute__((used, retain)) static const char *__offload_device_link_mark =
    &offload_rdc_library_needs_a_device_link__set_standalone_or_call_OffloadUse;
#endif

// Last, since the headers above take it to mean NVIDIA.
#if defined(__HIP_DEVICE_COMPILE__) && defined(__OFFLOAD_CUDA_ARCH__) && __OFFLOAD_READING__ == __OFFLOAD_AS_CUDA
#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ __OFFLOAD_CUDA_ARCH__
#endif
#endif

#endif
