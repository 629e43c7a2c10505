// Stands before clang's header of this name, whose clock() has 32 bits and a sign, where nvcc's has 64,
// whose __mul24 lets the optimiser assume that the product fits, and whose packed-integer functions are long.
#pragma once
#pragma clang system_header

#include "__offload_packed.h"

// The version decides one thing there: for 9.0, the packed-integer functions call those above.
#pragma push_macro("CUDA_VERSION")
#undef CUDA_VERSION
#define CUDA_VERSION 9000
#define clock __clang_clock
#define __mul24 __clang_mul24
#include_next <__clang_cuda_device_functions.h>
#undef __mul24
#undef clock
#pragma pop_macro("CUDA_VERSION")

static __attribute__((device, always_inline)) inline long clock() { return clock64(); }
static __attribute__((device, always_inline)) inline int __mul24(int __x, int __y) {
  return unsigned(__clang_mul24(__x, 1)) * unsigned(__clang_mul24(__y, 1));
}

// clang includes the toolkit's definitions of these after __vimax3_u32 and its kin, which would call those for int.
static __attribute__((device)) inline unsigned min(unsigned, unsigned);
static __attribute__((device)) inline unsigned max(unsigned, unsigned);
