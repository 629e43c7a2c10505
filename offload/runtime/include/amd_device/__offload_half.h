// CUDA's half and half2. They have the names and the layout of HIP's, so they pass to sources that see those.
#pragma once
#pragma GCC system_header

#include "__offload_narrow_rules.h"

struct __hip_bfloat16;

#define _One __half
#define _Two __half2
#define _OneRaw __half_raw
#define _TwoRaw __half2_raw
#define _Other __hip_bfloat16
#define _Rules __offload::__half_rules
#define __OFFLOAD_OTHER_RULES __offload::__bfloat16_rules
#define __OFFLOAD_NAME(before, after) before##half##after
#define __OFFLOAD_DOUBLED __half2half2
#ifdef __HIP_DEVICE_COMPILE__
#define __OFFLOAD_HAS_VECTOR
#endif
#ifdef __CUDA_NO_HALF_CONVERSIONS__
#define __OFFLOAD_CONVERTS 0
#else
#define __OFFLOAD_CONVERTS 1
#endif
#ifdef __CUDA_NO_HALF_OPERATORS__
#define __OFFLOAD_OPERATES_ON_ONE 0
#else
#define __OFFLOAD_OPERATES_ON_ONE 1
#endif
#ifdef __CUDA_NO_HALF2_OPERATORS__
#define __OFFLOAD_OPERATES_ON_TWO 0
#else
#define __OFFLOAD_OPERATES_ON_TWO 1
#endif
#include "__offload_narrow_types.h"

#ifndef CUDA_NO_HALF
typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
#endif

#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__
#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
