// CUDA's arithmetic on two 16-bit or four 8-bit integers in one word.
#pragma once
#pragma clang system_header

#define __OFFLOAD_PACKED template <class = void> __device__ inline

namespace __offload {
template <class Part> __device__ inline int __part(unsigned __word, int __index) {
  return Part(__word >> 8 * sizeof(Part) * __index);
}
template <class Part> __device__ inline int __clamp(int __value) {
  constexpr int __count = 1 << 8 * sizeof(Part), __low = Part(-1) < 0 ? -__count / 2 : 0, __high = __low + __count - 1;
  return __value < __low ? __low : __value > __high ? __high : __value;
}
template <class Part, class F> __device__ inline unsigned __each(unsigned __x, unsigned __y, F __f) {
  constexpr int __bits = 8 * sizeof(Part);
  unsigned __result = 0;
  for (int __i = 0; __i < 32 / __bits; ++__i)
    __result |= (__f(__part<Part>(__x, __i), __part<Part>(__y, __i)) & ((1u << __bits) - 1)) << __bits * __i;
  return __result;
}
// The sum over the parts of `__x`, each times the next part of `__y` from `__first` on.
template <class X, class Y> __device__ inline unsigned __dot(unsigned __x, unsigned __y, int __first) {
  unsigned __result = 0;
  for (int __i = 0; __i < int(4 / sizeof(X)); ++__i) __result += __part<X>(__x, __i) * __part<Y>(__y, __first + __i);
  return __result;
}

// LLVM finds these instructions by itself only now and then. Each chip has one of the two for signed bytes, or neither.
__device__ inline int __dot_bytes(int __x, int __y, int __z) {
#if defined(__HIP_DEVICE_COMPILE__) && __has_builtin(__builtin_amdgcn_sdot4)
  return __builtin_amdgcn_sdot4(__x, __y, __z, false);
#elif defined(__HIP_DEVICE_COMPILE__) && __has_builtin(__builtin_amdgcn_sudot4)
  return __builtin_amdgcn_sudot4(true, __x, true, __y, __z, false);
#else
  return __z + __dot<signed char, signed char>(__x, __y, 0);
#endif
}
__device__ inline unsigned __dot_bytes(unsigned __x, unsigned __y, unsigned __z) {
#if defined(__HIP_DEVICE_COMPILE__) && __has_builtin(__builtin_amdgcn_udot4)
  return __builtin_amdgcn_udot4(__x, __y, __z, false);
#else
  return __z + __dot<unsigned char, unsigned char>(__x, __y, 0);
#endif
}

// These work on the whole word. The top bit of each part is set aside, so that no carry leaves the part.
template <class Part> struct __whole_word {
  static constexpr unsigned __most = Part(-1), __ones = ~0u / __most, __top = 8 * sizeof(Part) - 1, __tops = __ones << __top;
  static __device__ unsigned __add(unsigned __x, unsigned __y) {
    return ((__x & ~__tops) + (__y & ~__tops)) ^ ((__x ^ __y) & __tops);
  }
  static __device__ unsigned __sub(unsigned __x, unsigned __y) {
    return ((__x | __tops) - (__y & ~__tops)) ^ ((__x ^ ~__y) & __tops);
  }
  static __device__ unsigned __differ(unsigned __x, unsigned __y) {
    return ((((__x ^ __y) & ~__tops) + ~__tops) | (__x ^ __y)) >> __top & __ones;
  }
  static __device__ unsigned __same(unsigned __x, unsigned __y) { return __differ(__x, __y) ^ __ones; }
};
}  // namespace __offload

#define __OFFLOAD_TWO(name, Part, result)                                                      \
  __OFFLOAD_PACKED unsigned name(unsigned __x, unsigned __y) {                                 \
    return __offload::__each<Part>(__x, __y, [](int __a, int __b) -> int { return result; });  \
  }
#define __OFFLOAD_ONE(name, Part, result)                                                      \
  __OFFLOAD_PACKED unsigned name(unsigned __x) {                                               \
    return __offload::__each<Part>(__x, 0, [](int __a, int) -> int { return result; });        \
  }
#define __OFFLOAD_COMPARE(name, Part, operator) \
  __OFFLOAD_TWO(__vset##name, Part, __a operator __b) __OFFLOAD_TWO(__vcmp##name, Part, -(__a operator __b))
#define __OFFLOAD_EITHER_SIGN(sign, n, Part)                                                   \
  __OFFLOAD_COMPARE(ge##sign##n, Part, >=) __OFFLOAD_COMPARE(gt##sign##n, Part, >)             \
  __OFFLOAD_COMPARE(le##sign##n, Part, <=) __OFFLOAD_COMPARE(lt##sign##n, Part, <)             \
  __OFFLOAD_TWO(__vmax##sign##n, Part, __a > __b ? __a : __b)                                  \
  __OFFLOAD_TWO(__vmin##sign##n, Part, __a < __b ? __a : __b)                                  \
  __OFFLOAD_TWO(__vadd##sign##s##n, Part, __offload::__clamp<Part>(__a + __b))                 \
  __OFFLOAD_TWO(__vsub##sign##s##n, Part, __offload::__clamp<Part>(__a - __b))                 \
  __OFFLOAD_TWO(__vabsdiff##sign##n, Part, __builtin_abs(__a - __b))                           \
  __OFFLOAD_TWO(__vavg##sign##n, Part, (__a + __b + (__a + __b >= 0)) >> 1)
#define __OFFLOAD_WHOLE_WORD(name, Part, function, factor)                                     \
  __OFFLOAD_PACKED unsigned name(unsigned __x, unsigned __y) {                                 \
    return __offload::__whole_word<Part>::function(__x, __y) * factor;                         \
  }
#define __OFFLOAD_EQUALITY(name, Part, function) \
  __OFFLOAD_WHOLE_WORD(__vset##name, Part, function, 1) __OFFLOAD_WHOLE_WORD(__vcmp##name, Part, function, (Part)-1)
#define __OFFLOAD_WIDTH(n, Signed, Unsigned)                                                   \
  __OFFLOAD_EITHER_SIGN(s, n, Signed) __OFFLOAD_EITHER_SIGN(u, n, Unsigned)                    \
  __OFFLOAD_EQUALITY(eq##n, Unsigned, __same) __OFFLOAD_EQUALITY(ne##n, Unsigned, __differ)    \
  __OFFLOAD_WHOLE_WORD(__vadd##n, Unsigned, __add, 1)                                          \
  __OFFLOAD_WHOLE_WORD(__vsub##n, Unsigned, __sub, 1)                                          \
  __OFFLOAD_TWO(__vhaddu##n, Unsigned, (__a + __b) >> 1)                                       \
  __OFFLOAD_ONE(__vabs##n, Signed, __builtin_abs(__a)) __OFFLOAD_ONE(__vneg##n, Signed, -__a)  \
  __OFFLOAD_ONE(__vabsss##n, Signed, __offload::__clamp<Signed>(__builtin_abs(__a)))           \
  __OFFLOAD_ONE(__vnegss##n, Signed, __offload::__clamp<Signed>(-__a))
__OFFLOAD_WIDTH(2, short, unsigned short)
__OFFLOAD_WIDTH(4, signed char, unsigned char)

// Turning the top bits over moves signed parts into the unsigned range, and keeps their distances.
#define __OFFLOAD_DISTANCES(n, instruction, tops)                                                                 \
  __OFFLOAD_PACKED unsigned __vsadu##n(unsigned __x, unsigned __y) { return instruction(__x, __y, 0); }           \
  __OFFLOAD_PACKED unsigned __vsads##n(unsigned __x, unsigned __y) { return __vsadu##n(__x ^ tops, __y ^ tops); }
__OFFLOAD_DISTANCES(2, __builtin_amdgcn_sad_u16, 0x80008000)
__OFFLOAD_DISTANCES(4, __builtin_amdgcn_sad_u8, 0x80808080)

#define __OFFLOAD_DOTS(T, Half, Byte)                                                                             \
  __OFFLOAD_PACKED T __dp4a(T __x, T __y, T __z) { return __offload::__dot_bytes(__x, __y, __z); }                \
  __OFFLOAD_PACKED T __dp2a_lo(T __x, T __y, T __z) { return __z + __offload::__dot<Half, Byte>(__x, __y, 0); }   \
  __OFFLOAD_PACKED T __dp2a_hi(T __x, T __y, T __z) { return __z + __offload::__dot<Half, Byte>(__x, __y, 2); }
__OFFLOAD_DOTS(int, short, signed char)
__OFFLOAD_DOTS(unsigned, unsigned short, unsigned char)

#undef __OFFLOAD_DOTS
#undef __OFFLOAD_DISTANCES
#undef __OFFLOAD_WIDTH
#undef __OFFLOAD_EQUALITY
#undef __OFFLOAD_WHOLE_WORD
#undef __OFFLOAD_EITHER_SIGN
#undef __OFFLOAD_COMPARE
#undef __OFFLOAD_ONE
#undef __OFFLOAD_TWO
#undef __OFFLOAD_PACKED
