// A source that asks for HIP's device side sees whole wavefronts, as the libraries that it may go on to include expect.
#pragma GCC system_header

#include "../__offload_own_mapping.h"
#ifndef __OFFLOAD_LAYER
#if defined(__OFFLOAD_CUDA_SOURCE__) && !defined(__OFFLOAD_INCLUDING_HIP) && !defined(__OFFLOAD_ASKED_FOR_HIP)
#define __OFFLOAD_ASKED_FOR_HIP
#ifdef __OFFLOAD_ASKED_FOR_CUDA
#include "../__offload_no_device_names.h"
#endif
#ifdef __OFFLOAD_DEFINED_CUDACC
#undef __CUDACC__
#endif
#include <hip/hip_runtime_api.h>
// In a namespace, as <iostream>'s variable is, so that a precompiled header keeps the two in order.
namespace __offload_start {
static const int __offload_asked_for_wavefronts = __offload_sees_wavefronts = 1;
}
#ifdef __OFFLOAD_CUB_WARPS
#include <__offload_cub_beside_hip.h>
#endif
#endif
#include_next <hip/hip_runtime.h>
#endif
