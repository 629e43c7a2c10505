// How the two 16-bit float formats compute, on their bits. Plain C++ sources include this too.
#pragma once
#pragma GCC system_header

#include "__offload_rounding.h"

namespace __offload {
typedef unsigned short __u16;

template <int _ExponentBits> struct __sixteen_bits {
  static __OFFLOAD_BOTH constexpr __format __layout() { return __ieee(_ExponentBits, 15 - _ExponentBits); }
  static __OFFLOAD_BOTH bool __is_nan(__u16 __x) { return (__x & 0x7fffu) > __layout().__overflow; }
  static __OFFLOAD_BOTH __u16 __round(__number __n, cudaRoundMode __mode = cudaRoundNearest) {
    return __encoded(__n, __layout(), __mode);
  }
};

// A float has more than twice a half's digits, so a sum, product or quotient may be rounded by way of one.
struct __half_rules : __sixteen_bits<5> {
#ifdef __HIP_DEVICE_COMPILE__
  typedef _Float16 _Real;
  typedef _Float16 _Vector __attribute__((ext_vector_type(2)));
  static __OFFLOAD_BOTH _Real __value(__u16 __x) { return __bit_cast<_Float16>(__x); }
  static __OFFLOAD_BOTH __u16 __nearest(_Float16 __x) { return __bit_cast<__u16>(__x); }
  static __OFFLOAD_BOTH __u16 __fma(__u16 __a, __u16 __b, __u16 __c) {
    return __nearest(__builtin_fmaf16(__value(__a), __value(__b), __value(__c)));
  }
#else
  typedef float _Real;
  static __OFFLOAD_BOTH _Real __value(__u16 __x) { return __rounded<double>(__decoded(__x, __layout()), cudaRoundNearest); }
  static __OFFLOAD_BOTH __u16 __nearest(float __x) { return __round(__exactly(__x)); }
  static __OFFLOAD_BOTH __u16 __fma(__u16 __a, __u16 __b, __u16 __c) {
    double __x = __value(__a), __y = __value(__b), __z = __value(__c), __rough = __x * __y + __z;
    return __round(__builtin_isfinite(__rough) ? __fused(__x, __y, __z, cudaRoundNearest) : __exactly(__rough));
  }
#endif
  static __OFFLOAD_BOTH _Real __rank(__u16 __x) { return __value(__x); }
  static __OFFLOAD_BOTH float __to_round(__u16 __x) { return __value(__x); }
  template <class _Fn> static __OFFLOAD_BOTH __u16 __result(__u16, float __y, _Fn) { return __nearest(__y); }
  static __OFFLOAD_BOTH __u16 __add(__u16 __a, __u16 __b) { return __nearest(__value(__a) + __value(__b)); }
  static __OFFLOAD_BOTH __u16 __mul(__u16 __a, __u16 __b) { return __nearest(__value(__a) * __value(__b)); }
  static __OFFLOAD_BOTH __u16 __div(__u16 __a, __u16 __b) { return __nearest(float(__value(__a)) / float(__value(__b))); }
  static __OFFLOAD_BOTH __u16 __add_rn(__u16 __a, __u16 __b) { return __fma(__a, 0x3c00, __b); }
  static __OFFLOAD_BOTH __u16 __mul_rn(__u16 __a, __u16 __b) { return __fma(__a, __b, 0x8000); }
};

struct __bfloat16_rules : __sixteen_bits<8> {
  static __OFFLOAD_BOTH float __value(__u16 __x) { return __bit_cast<float>(unsigned(__x) << 16); }
  static __OFFLOAD_BOTH __u16 __nearest(float __x) {
    unsigned __bits = __bit_cast<unsigned>(__x);
    return __x != __x ? 0x7fff : (__bits + 0x7fff + (__bits >> 16 & 1)) >> 16;
  }

  // `ftz` does not apply to this type in CUDA, but it does to the floats that stand for it here.
  static __OFFLOAD_BOTH bool __flushes() { return __flushed(__FLT_DENORM_MIN__) == 0; }
  static __OFFLOAD_BOTH bool __is_denormal(__u16 __x) { return (__x & 0x7fffu) - 1 < 0x7f; }
  static __OFFLOAD_BOTH bool __may_flush(__u16 __a, __u16 __b, __u16 __c, float __result) {
    if (!__flushes()) return false;
    return __is_denormal(__a) || __is_denormal(__b) || __is_denormal(__c) ||
           (__result == 0 && __a & 0x7fff && __b & 0x7fff);
  }
  // Where it might, doubles stand in. No setting flushes those.
  static __OFFLOAD_BOTH double __as_double(__u16 __x) {
    return !__is_denormal(__x) ? __value(__x) : (__x & 0x8000 ? -(__x & 0x7f) : __x) * (double(__FLT_MIN__) / 128);
  }
  // Of the number `__x + __rest`, where `__rest` is too small for a double to hold both.
  static __OFFLOAD_BOTH __u16 __of_double(double __x, double __rest = 0) {
    int __power = int(__bit_cast<__u64>(__x) >> 52 & 0x7ff) - 1023, __steps = __power < -126 ? 0 : __power + 126;
    if (__power > 127) return __nearest(__x);
    double __units = __builtin_ldexp(__x, 133 - __steps), __whole = __builtin_rint(__units);
    if (__rest != 0 && __builtin_fabs(__units - __whole) == 0.5) __whole = __units + __builtin_copysign(0.5, __rest);
    return (__builtin_signbit(__x) ? 0x8000 : 0) | ((__steps << 7) + int(__builtin_fabs(__whole)));
  }
  __attribute__((noinline)) static __OFFLOAD_BOTH __u16 __slow_fma(__u16 __a, __u16 __b, __u16 __c) {
    double __product = __as_double(__a) * __as_double(__b), __added = __as_double(__c), __sum = __product + __added;
    return __of_double(__sum, __dropped(__product, __added, __sum));
  }
  // What rounding took from a sum.
  static __OFFLOAD_BOTH double __dropped(double __x, double __y, double __sum) {
    return __builtin_fabs(__x) > __builtin_fabs(__y) ? __x - __sum + __y : __y - __sum + __x;
  }
  static __OFFLOAD_BOTH float __rank(__u16 __x) {
    return !__flushes() || __is_nan(__x) ? __value(__x) : __x & 0x8000 ? -(__x & 0x7fff) : __x;
  }
  // A float that rounds to the same integer in every direction.
  static __OFFLOAD_BOTH float __to_round(__u16 __x) { return __value(__flushes() && __is_denormal(__x) ? __x | 0x80 : __x); }
  template <class _Fn> __attribute__((noinline)) static __OFFLOAD_BOTH __u16 __slow_result(__u16 __x, _Fn __in_double) {
    return __of_double(__in_double(__as_double(__x)));
  }
  // `__y` is a function of `__x`, worked out in float. Only an exponential makes a denormal of a normal number.
  template <class _Fn> static __OFFLOAD_BOTH __u16 __result(__u16 __x, float __y, _Fn __in_double) {
    bool __has_vanished = __y == 0 && __value(__x) < -32 && __value(__x) > -136;
    return __flushes() && (__is_denormal(__x) || __has_vanished) ? __slow_result(__x, __in_double) : __nearest(__y);
  }

  static __OFFLOAD_BOTH __u16 __add(__u16 __a, __u16 __b) {
    float __sum = __value(__a) + __value(__b);
    return __may_flush(__a, 0x3f80, __b, __sum) ? __slow_fma(__a, 0x3f80, __b) : __nearest(__sum);
  }
  // A product has 16 digits. A float holds them all, unless it is so small that it rounds to zero anyway.
  static __OFFLOAD_BOTH __u16 __mul(__u16 __a, __u16 __b) {
    float __product = __value(__a) * __value(__b);
    return __may_flush(__a, __b, 0, __product) ? __slow_fma(__a, __b, 0x8000) : __nearest(__product);
  }
  static __OFFLOAD_BOTH __u16 __add_rn(__u16 __a, __u16 __b) { return __add(__a, __b); }
  static __OFFLOAD_BOTH __u16 __mul_rn(__u16 __a, __u16 __b) { return __mul(__a, __b); }
  static __OFFLOAD_BOTH __u16 __div(__u16 __a, __u16 __b) {
    float __quotient = __value(__a) / __value(__b);
    if (!__may_flush(__a, __b, 0, __quotient)) return __nearest(__quotient);
    return __of_double(__as_double(__a) / __as_double(__b));
  }
  static __OFFLOAD_BOTH __u16 __fma(__u16 __a, __u16 __b, __u16 __c) {
    float __near = __builtin_fmaf(__value(__a), __value(__b), __value(__c));
    if (__may_flush(__a, __b, __c, __near)) return __slow_fma(__a, __b, __c);
    unsigned __bits = __bit_cast<unsigned>(__near);
    if ((__bits & 0xffff) != 0x8000 || __near != __near) return __nearest(__near);
    // The float is halfway between two results, so what it dropped decides.
    double __rest = __dropped(double(__value(__a)) * __value(__b), __value(__c), __near);
    return __rest == 0 ? __nearest(__near) : (__bits >> 16) + ((__rest < 0) == (__near < 0));
  }
};

template <class _Rules> __OFFLOAD_BOTH __u16 __narrowed(float __x, cudaRoundMode __mode = cudaRoundNearest) {
  return __mode == cudaRoundNearest ? _Rules::__nearest(__x) : _Rules::__round(__exactly(__x), __mode);
}
template <class _Rules> __OFFLOAD_BOTH __u16 __narrowed(double __x, cudaRoundMode __mode = cudaRoundNearest) {
  bool __is_a_float = float(__x) == __x;
  return __is_a_float ? __narrowed<_Rules>(float(__x), __mode) : _Rules::__round(__exactly(__x), __mode);
}
template <class _Rules, class _Whole> __OFFLOAD_BOTH __u16 __narrowed(_Whole __x, cudaRoundMode __mode = cudaRoundNearest) {
  __number __n = __exactly(__x);
  return __n.__digits < 1 << 24 ? __narrowed<_Rules>(float(__x), __mode) : _Rules::__round(__n, __mode);
}

template <class, class> struct __only {};
template <class _Tp> struct __only<_Tp, _Tp> { typedef void __type; };
}  // namespace __offload
