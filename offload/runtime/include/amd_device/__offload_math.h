// clang's own math headers, which call ocml, less the functions that compute something else than CUDA's.
#pragma once
#pragma clang system_header

#include <cmath>
#include <cstdlib>
#include <math.h>
#include <stdlib.h>

#include "__offload_rounding.h"

#include <__clang_hip_libdevice_declares.h>
#define __fadd_rn __clang_fadd_rn
#define __fsub_rn __clang_fsub_rn
#define __fmul_rn __clang_fmul_rn
#define __fdiv_rn __clang_fdiv_rn
#define __frcp_rn __clang_frcp_rn
#define __fsqrt_rn __clang_fsqrt_rn
#define __frsqrt_rn __clang_frsqrt_rn
#define __dadd_rn __clang_dadd_rn
#define __dsub_rn __clang_dsub_rn
#define __dmul_rn __clang_dmul_rn
#define __saturatef __clang_saturatef
#define fmin __clang_fmin
#define fminf __clang_fminf
#define fmax __clang_fmax
#define fmaxf __clang_fmaxf
#define min __clang_min
#define max __clang_max
#define ilogb __clang_ilogb
#define ilogbf __clang_ilogbf
#define lrint __clang_lrint
#define lrintf __clang_lrintf
#define llrint __clang_llrint
#define llrintf __clang_llrintf
#define lround __clang_lround
#define lroundf __clang_lroundf
#define llround __clang_llround
#define llroundf __clang_llroundf
#define scalbln __clang_scalbln
#define scalblnf __clang_scalblnf
#define __expf __clang_expf
#define __exp10f __clang_exp10f
#define __log2f __clang_log2f
#define __powf __clang_powf
#define __fdividef __clang_fdividef
#define expf __offload_slow_expf
#define exp10f __offload_slow_exp10f
#define powf __offload_slow_powf
#define tanf __offload_slow_tanf
#define tanhf __offload_slow_tanhf
#define sincosf __offload_slow_sincosf
#define fdividef __offload_slow_fdividef
#define __finite __clang_finite
#define __finitef __clang_finitef
#define __isinf __clang_isinf
#define __isinff __clang_isinff
#define __isnan __clang_isnan
#define __isnanf __clang_isnanf
#define __signbit __clang_signbit
#define __signbitf __clang_signbitf
#define abs __clang_abs
#define labs __clang_labs
#define llabs __clang_llabs
#define jn __clang_jn
#define jnf __clang_jnf
#define yn __clang_yn
#define ynf __clang_ynf
#define cyl_bessel_i1 __clang_cyl_bessel_i1
#define remquo __clang_remquo
#define remquof __clang_remquof
#define norm __clang_norm
#define normf __clang_normf
#define rnorm __clang_rnorm
#define rnormf __clang_rnormf
#define tgammaf __clang_tgammaf
#define nextafterf __clang_nextafterf
#include <__clang_hip_math.h>
#undef abs
#undef labs
#undef llabs
#undef jn
#undef jnf
#undef yn
#undef ynf
#undef cyl_bessel_i1
#undef remquo
#undef remquof
#undef norm
#undef normf
#undef rnorm
#undef rnormf
#undef tgammaf
#undef nextafterf
#undef __finite
#undef __finitef
#undef __isinf
#undef __isinff
#undef __isnan
#undef __isnanf
#undef __signbit
#undef __signbitf
#undef __expf
#undef __exp10f
#undef __log2f
#undef __powf
#undef __fdividef
#undef expf
#undef exp10f
#undef powf
#undef tanf
#undef tanhf
#undef sincosf
#undef fdividef
#undef __fadd_rn
#undef __fsub_rn
#undef __fmul_rn
#undef __fdiv_rn
#undef __frcp_rn
#undef __fsqrt_rn
#undef __frsqrt_rn
#undef __dadd_rn
#undef __dsub_rn
#undef __dmul_rn
#undef __saturatef
#undef fmin
#undef fminf
#undef fmax
#undef fmaxf
#undef min
#undef max
#undef ilogb
#undef ilogbf
#undef lrint
#undef lrintf
#undef llrint
#undef llrintf
#undef lround
#undef lroundf
#undef llround
#undef llroundf
#undef scalbln
#undef scalblnf

// Code calls these so that no multiplication is fused with an addition.
#define __OFFLOAD_UNFUSED(name, T, operator) \
  __OFFLOAD_INLINE T __##name##_rn(T __a, T __b) { _Pragma("clang fp contract(off)") return __a operator __b; }
__OFFLOAD_UNFUSED(fadd, float, +) __OFFLOAD_UNFUSED(fsub, float, -) __OFFLOAD_UNFUSED(fmul, float, *)
__OFFLOAD_UNFUSED(dadd, double, +) __OFFLOAD_UNFUSED(dsub, double, -) __OFFLOAD_UNFUSED(dmul, double, *)
#undef __OFFLOAD_UNFUSED

// No setting makes a double's operations approximate. LLVM narrows the first three again, to the exact instructions.
__OFFLOAD_INLINE float __fdiv_rn(float __x, float __y) { return double(__x) / double(__y); }
__OFFLOAD_INLINE float __frcp_rn(float __x) { return 1 / double(__x); }
__OFFLOAD_INLINE float __fsqrt_rn(float __x) { return __builtin_sqrt(double(__x)); }
__OFFLOAD_INLINE float __frsqrt_rn(float __x) { return 1 / __builtin_sqrt(double(__x)); }
__OFFLOAD_INLINE float __saturatef(float __x) { return __x >= 1 ? 1 : __x > 0 ? __x : 0; }

#define __OFFLOAD_MATH static __OFFLOAD_INLINE

// CUDA defines these by what they are made of. Unlike AMD's bare instructions, the builtins keep denormals.
__OFFLOAD_MATH float __expf(float __x) { return __builtin_exp2f(__x * float(M_LOG2E)); }
__OFFLOAD_MATH float __exp10f(float __x) { return __builtin_exp2f(__x * float(M_LN10 / M_LN2)); }
__OFFLOAD_MATH float __log2f(float __x) { return __builtin_log2f(__x); }
__OFFLOAD_MATH float __powf(float __x, float __y) { return __builtin_exp2f(__y * __log2f(__x)); }
// As in CUDA, `ftz` does not apply to it.
__OFFLOAD_YIELDING float __tanhf(float __x) {
  float __usual = __offload_slow_tanhf(__x);  // first, so that the choice needs no branch
  return __builtin_issubnormal(__x) ? __x : __usual;
}
// As in CUDA, the reciprocal of a divisor above 2 ** 126 is zero.
__OFFLOAD_MATH float __fdividef(float __x, float __y) {
  float __scale = __builtin_fabsf(__y) < __FLT_MIN__ ? 0x1p24f : 1;
  return __fmul_rn(__x * __scale, __builtin_amdgcn_rcpf(__y * __scale));
}

#ifdef __CLANG_GPU_APPROX_TRANSCENDENTALS__
#define __OFFLOAD_CHOSEN(name) __##name
#else
#define __OFFLOAD_CHOSEN(name) __offload_slow_##name
#endif
__OFFLOAD_MATH float expf(float __x) { return __OFFLOAD_CHOSEN(expf)(__x); }
__OFFLOAD_MATH float exp10f(float __x) { return __OFFLOAD_CHOSEN(exp10f)(__x); }
__OFFLOAD_MATH float tanf(float __x) { return __OFFLOAD_CHOSEN(tanf)(__x); }
__OFFLOAD_MATH float tanhf(float __x) { return __OFFLOAD_CHOSEN(tanhf)(__x); }
__OFFLOAD_MATH float powf(float __x, float __y) { return __OFFLOAD_CHOSEN(powf)(__x, __y); }
__OFFLOAD_MATH float fdividef(float __x, float __y) { return __OFFLOAD_CHOSEN(fdividef)(__x, __y); }
__OFFLOAD_MATH void sincosf(float __x, float *__sin, float *__cos) { __OFFLOAD_CHOSEN(sincosf)(__x, __sin, __cos); }
#undef __OFFLOAD_CHOSEN

#define __OFFLOAD_EITHER_WIDTH(T, f)                                                                              \
  __OFFLOAD_MATH int __finite##f(T __x) { return __clang_finite##f(__x); }                                        \
  __OFFLOAD_MATH int __isinf##f(T __x) { return __clang_isinf##f(__x); }                                          \
  __OFFLOAD_MATH int __isnan##f(T __x) { return __clang_isnan##f(__x); }                                          \
  __OFFLOAD_MATH int __signbit##f(T __x) { return __clang_signbit##f(__x); }                                      \
  __OFFLOAD_MATH T fmin##f(T __x, T __y) { return __builtin_elementwise_minimumnum(__x, __y); }                   \
  __OFFLOAD_MATH T fmax##f(T __x, T __y) { return __builtin_elementwise_maximumnum(__x, __y); }                   \
  __OFFLOAD_MATH T min(T __x, T __y) { return fmin##f(__x, __y); }                                                \
  __OFFLOAD_MATH T max(T __x, T __y) { return fmax##f(__x, __y); }                                                \
  __OFFLOAD_MATH int ilogb##f(T __x) { return __x == 0 || __x != __x ? INT_MIN : __clang_ilogb##f(__x); }         \
  __OFFLOAD_MATH long long llrint##f(T __x) { return __offload_saturate<long long>(rint##f(__x)); }               \
  __OFFLOAD_MATH long long llround##f(T __x) { return __offload_saturate<long long>(round##f(__x)); }             \
  __OFFLOAD_MATH T remquo##f(T __x, T __y, int *__bits) {                                                         \
    T __rest = __clang_remquo##f(__x, __y, __bits);                                                               \
    return *__bits %= 8, __rest; /* ocml gives seven bits of the quotient, and CUDA three */                      \
  }                                                                                                               \
  __OFFLOAD_MATH long lrint##f(T __x) { return llrint##f(__x); }                                                  \
  __OFFLOAD_MATH long lround##f(T __x) { return llround##f(__x); }                                                \
  __OFFLOAD_MATH T scalbln##f(T __x, long __n) { return scalbn##f(__x, __n > INT_MAX ? INT_MAX : __n < INT_MIN ? INT_MIN : __n); }
__OFFLOAD_EITHER_WIDTH(float, f)
__OFFLOAD_EITHER_WIDTH(double, )
#undef __OFFLOAD_EITHER_WIDTH

// The most negative number is its own size, where the builtins leave that undefined.
#define __OFFLOAD_SIZE(name, T) \
  __OFFLOAD_MATH T name(T __x) { return __x < 0 ? 0 - (unsigned T)__x : __x; }
__OFFLOAD_SIZE(abs, int) __OFFLOAD_SIZE(labs, long) __OFFLOAD_SIZE(llabs, long long)
#undef __OFFLOAD_SIZE

#include "__offload_special_functions.h"

#define __OFFLOAD_MIXED(X, Y)                                                     \
  __OFFLOAD_MATH double min(X __x, Y __y) { return fmin(double(__x), double(__y)); } \
  __OFFLOAD_MATH double max(X __x, Y __y) { return fmax(double(__x), double(__y)); }
__OFFLOAD_MIXED(float, double) __OFFLOAD_MIXED(double, float)
#undef __OFFLOAD_MIXED

#define __OFFLOAD_ORDERED(T)                                               \
  __OFFLOAD_MATH T min(T __x, T __y) { return __y < __x ? __y : __x; }     \
  __OFFLOAD_MATH T max(T __x, T __y) { return __y > __x ? __y : __x; }
__OFFLOAD_ORDERED(int)
#undef __OFFLOAD_ORDERED

// clang's pow with an integer exponent is C++98's, which keeps a float a float. Its min and max make doubles of longs.
__OFFLOAD_MATH double __clang_pow(double __x, double __y) { return pow(__x, __y); }
#define pow __clang_pow
#define min __clang_min
#define max __clang_max
#include <__clang_cuda_math_forward_declares.h>
#include <__clang_hip_cmath.h>
#undef pow
#undef min
#undef max
#include <__clang_cuda_complex_builtins.h>
#include "../__offload_min_max.h"

__OFFLOAD_MATH float pow(float __x, float __y) { return powf(__x, __y); }
template <class _Base, class _Exponent, class = typename __offload::__sum<_Base, _Exponent>::template type<_Base>>
__OFFLOAD_MATH double pow(_Base __x, _Exponent __y) { return pow(double(__x), double(__y)); }
namespace std {
using ::pow;
}
#undef __OFFLOAD_MATH

// CUDA overloads these for float. Without that they would compute in double, or not compile.
#define __OFFLOAD_FLOAT(name) \
  __OFFLOAD_YIELDING float name(float __x) { return name##f(__x); }
__OFFLOAD_FLOAT(rsqrt) __OFFLOAD_FLOAT(rcbrt) __OFFLOAD_FLOAT(exp10) __OFFLOAD_FLOAT(sinpi) __OFFLOAD_FLOAT(cospi)
__OFFLOAD_FLOAT(erfinv) __OFFLOAD_FLOAT(erfcinv) __OFFLOAD_FLOAT(erfcx) __OFFLOAD_FLOAT(normcdf)
__OFFLOAD_FLOAT(normcdfinv) __OFFLOAD_FLOAT(j0) __OFFLOAD_FLOAT(j1) __OFFLOAD_FLOAT(y0) __OFFLOAD_FLOAT(y1)
__OFFLOAD_FLOAT(cyl_bessel_i0) __OFFLOAD_FLOAT(cyl_bessel_i1)
#undef __OFFLOAD_FLOAT
__OFFLOAD_YIELDING float jn(int __n, float __x) { return jnf(__n, __x); }
__OFFLOAD_YIELDING float yn(int __n, float __x) { return ynf(__n, __x); }
__OFFLOAD_YIELDING void sincos(float __x, float *__sin, float *__cos) { sincosf(__x, __sin, __cos); }
__OFFLOAD_YIELDING void sincospi(float __x, float *__sin, float *__cos) { sincospif(__x, __sin, __cos); }
__OFFLOAD_YIELDING double fdivide(double __x, double __y) { return __x / __y; }

#include "__offload_host_math.h"
