// The arithmetic of the types in __offload_narrow_types.h, which includes this.
#pragma GCC system_header

// Each defines `one` by its result, and `two` as that on both members of pairs.
#define __OFFLOAD_UNARY(sides, one, two, ...)             \
  sides _One one(_One __a) { return __VA_ARGS__; }        \
  sides _Two two(_Two __a) { return {one(__a.x), one(__a.y)}; }
#define __OFFLOAD_BINARY(one, two, ...)                                   \
  __OFFLOAD_ANY _One one(_One __a, _One __b) { return __VA_ARGS__; }      \
  __OFFLOAD_ANY _Two two(_Two __a, _Two __b) { return {one(__a.x, __b.x), one(__a.y, __b.y)}; }
#define __OFFLOAD_TERNARY(one, two, ...)                                           \
  __OFFLOAD_ANY _One one(_One __a, _One __b, _One __c) { return __VA_ARGS__; }     \
  __OFFLOAD_ANY _Two two(_Two __a, _Two __b, _Two __c) { return {one(__a.x, __b.x, __c.x), one(__a.y, __b.y, __c.y)}; }
// The first form is for a type that the chip computes with in pairs. LLVM does not always pair the second's operations.
#ifdef __OFFLOAD_HAS_VECTOR
#define __OFFLOAD_FOR_PAIRS(on_vectors, ...) __offload::__bit_cast<_Two>(on_vectors)
#else
#define __OFFLOAD_FOR_PAIRS(on_vectors, ...) __VA_ARGS__
#endif
#define __OFFLOAD_VECTOR(pair) __offload::__bit_cast<_Rules::_Vector>(pair)
#define __OFFLOAD_BY_RULE(rule) __OFFLOAD_OF_BITS(_Rules::rule(__OFFLOAD_BITS_OF(__a), __OFFLOAD_BITS_OF(__b)))
#define __OFFLOAD_RANK(value) _Rules::__rank(__OFFLOAD_BITS_OF(value))

__OFFLOAD_ANY bool __hisnan(_One __a) { return _Rules::__is_nan(__OFFLOAD_BITS_OF(__a)); }
__OFFLOAD_ANY int __hisinf(_One __a) {
  return (__OFFLOAD_BITS_OF(__a) & 0x7fff) != _Rules::__layout().__overflow ? 0 : __OFFLOAD_BITS_OF(__a) >> 15 ? -1 : 1;
}
__OFFLOAD_ANY _Two __hisnan2(_Two __a) { return __OFFLOAD_NAME(__floats2, 2_rn)(__hisnan(__a.x), __hisnan(__a.y)); }

#define __OFFLOAD_COMPARISON(name, ...)                                                                          \
  __OFFLOAD_ANY bool __h##name(_One __first, _One __second) {                                                    \
    auto __a = __OFFLOAD_RANK(__first), __b = __OFFLOAD_RANK(__second);                                          \
    return __VA_ARGS__;                                                                                          \
  }                                                                                                              \
  __OFFLOAD_ANY _Two __h##name##2(_Two __a, _Two __b) {                                                          \
    return __OFFLOAD_NAME(__floats2, 2_rn)(__h##name(__a.x, __b.x), __h##name(__a.y, __b.y));                    \
  }                                                                                                              \
  __OFFLOAD_ANY unsigned __h##name##2_mask(_Two __a, _Two __b) {                                                 \
    return 0xffffu * __h##name(__a.x, __b.x) | 0xffff0000u * __h##name(__a.y, __b.y);                            \
  }                                                                                                              \
  __OFFLOAD_ANY bool __hb##name##2(_Two __a, _Two __b) { return __h##name(__a.x, __b.x) && __h##name(__a.y, __b.y); }
// Its opposite holds for NaN too.
#define __OFFLOAD_ORDER(name, opposite, ...) \
  __OFFLOAD_COMPARISON(name, __VA_ARGS__) __OFFLOAD_COMPARISON(opposite##u, !(__VA_ARGS__))
__OFFLOAD_ORDER(eq, ne, __a == __b)
__OFFLOAD_ORDER(ne, eq, __a < __b || __a > __b)
__OFFLOAD_ORDER(lt, ge, __a < __b)
__OFFLOAD_ORDER(le, gt, __a <= __b)
__OFFLOAD_ORDER(gt, le, __a > __b)
__OFFLOAD_ORDER(ge, lt, __a >= __b)
#undef __OFFLOAD_ORDER
#undef __OFFLOAD_COMPARISON

// Of two zeros, `join` picks the sign.
#define __OFFLOAD_EXTREME(name, beats, join)                                                                        \
  __OFFLOAD_BINARY(__h##name, __h##name##2,                                                                         \
                   __heq(__a, __b) ? __OFFLOAD_OF_BITS(__OFFLOAD_BITS_OF(__a) join __OFFLOAD_BITS_OF(__b))          \
                   : beats(__a, __b) || __hisnan(__b) ? __a : __b)                                                  \
  __OFFLOAD_BINARY(__h##name##_nan, __h##name##2_nan,                                                               \
                   __hisnan(__a) || __hisnan(__b) ? __OFFLOAD_OF_BITS(0x7fff) : __h##name(__a, __b))
__OFFLOAD_EXTREME(max, __hgt, &)
__OFFLOAD_EXTREME(min, __hlt, |)
#undef __OFFLOAD_EXTREME

__OFFLOAD_ANY _One __offload_within_one(_One __a) {
  return __hmin(__hmax(__a, __OFFLOAD_NARROW(0)), __OFFLOAD_NARROW(1));
}
__OFFLOAD_UNARY(__OFFLOAD_ANY, __hneg, __hneg2, __OFFLOAD_OF_BITS(__OFFLOAD_BITS_OF(__a) ^ 0x8000))
__OFFLOAD_UNARY(__OFFLOAD_ANY, __habs, __habs2, __OFFLOAD_OF_BITS(__OFFLOAD_BITS_OF(__a) & 0x7fff))
#define __OFFLOAD_OPERATION(name, op, usual, unfused)                                   \
  __OFFLOAD_ANY _One __h##name(_One __a, _One __b) { return usual; }                    \
  __OFFLOAD_ANY _Two __h##name##2(_Two __a, _Two __b) {                                 \
    return __OFFLOAD_FOR_PAIRS(__OFFLOAD_VECTOR(__a) op __OFFLOAD_VECTOR(__b),          \
                               {__h##name(__a.x, __b.x), __h##name(__a.y, __b.y)});     \
  }                                                                                     \
  __OFFLOAD_BINARY(__h##name##_rn, __h##name##2_rn, unfused)                            \
  __OFFLOAD_BINARY(__h##name##_sat, __h##name##2_sat, __offload_within_one(usual))
__OFFLOAD_OPERATION(add, +, __OFFLOAD_BY_RULE(__add), __OFFLOAD_BY_RULE(__add_rn))
__OFFLOAD_OPERATION(mul, *, __OFFLOAD_BY_RULE(__mul), __OFFLOAD_BY_RULE(__mul_rn))
__OFFLOAD_OPERATION(sub, -, __hadd(__a, __hneg(__b)), __hadd_rn(__a, __hneg(__b)))
#undef __OFFLOAD_OPERATION
__OFFLOAD_BINARY(__hdiv, __h2div, __OFFLOAD_BY_RULE(__div))
__OFFLOAD_ANY _One __hfma(_One __a, _One __b, _One __c) {
  return __OFFLOAD_OF_BITS(_Rules::__fma(__OFFLOAD_BITS_OF(__a), __OFFLOAD_BITS_OF(__b), __OFFLOAD_BITS_OF(__c)));
}
__OFFLOAD_ANY _Two __hfma2(_Two __a, _Two __b, _Two __c) {
  return __OFFLOAD_FOR_PAIRS(__builtin_elementwise_fma(__OFFLOAD_VECTOR(__a), __OFFLOAD_VECTOR(__b), __OFFLOAD_VECTOR(__c)),
                             {__hfma(__a.x, __b.x, __c.x), __hfma(__a.y, __b.y, __c.y)});
}
__OFFLOAD_TERNARY(__hfma_sat, __hfma2_sat, __offload_within_one(__hfma(__a, __b, __c)))
__OFFLOAD_TERNARY(__hfma_relu, __hfma2_relu, __hmax_nan(__hfma(__a, __b, __c), __OFFLOAD_NARROW(0)))
// Each pair is a complex number.
__OFFLOAD_ANY _Two __hcmadd(_Two __a, _Two __b, _Two __c) {
  return __hfma2(__OFFLOAD_DOUBLED(__a.y), _Two(__hneg(__b.y), __b.x), __hfma2(__OFFLOAD_DOUBLED(__a.x), __b, __c));
}

#define __OFFLOAD_OPERATOR(T, op, function)                                                          \
  __OFFLOAD_ANY T operator op(const T &__a, const T &__b) { return function(__a, __b); }             \
  __OFFLOAD_ANY T &operator op##=(T &__a, const T &__b) { return __a = function(__a, __b); }
#define __OFFLOAD_STEP(T, op, one)                                  \
  __OFFLOAD_ANY T &operator op##op(T &__a) { return __a op##= one; } \
  __OFFLOAD_ANY T operator op##op(T &__a, int) { T __old = __a; return op##op __a, __old; }
#define __OFFLOAD_TEST(T, op, function) \
  __OFFLOAD_ANY bool operator op(const T &__a, const T &__b) { return function(__a, __b); }
// The intrinsics on pairs end in 2, and their comparisons start with __hb.
#define __OFFLOAD_OPERATORS(T, two, both, divide, one)                                                           \
  __OFFLOAD_OPERATOR(T, +, __hadd##two) __OFFLOAD_OPERATOR(T, -, __hsub##two)                                    \
  __OFFLOAD_OPERATOR(T, *, __hmul##two) __OFFLOAD_OPERATOR(T, /, divide)                                         \
  __OFFLOAD_STEP(T, +, one) __OFFLOAD_STEP(T, -, one)                                                            \
  __OFFLOAD_ANY T operator+(const T &__a) { return __a; }                                                        \
  __OFFLOAD_ANY T operator-(const T &__a) { return __hneg##two(__a); }                                           \
  __OFFLOAD_TEST(T, ==, both##eq##two) __OFFLOAD_TEST(T, !=, both##neu##two) __OFFLOAD_TEST(T, <, both##lt##two) \
  __OFFLOAD_TEST(T, >, both##gt##two) __OFFLOAD_TEST(T, <=, both##le##two) __OFFLOAD_TEST(T, >=, both##ge##two)
#if __OFFLOAD_OPERATES_ON_ONE
__OFFLOAD_OPERATORS(_One, , __h, __hdiv, __OFFLOAD_NARROW(1))
#endif
#if __OFFLOAD_OPERATES_ON_TWO
__OFFLOAD_OPERATORS(_Two, 2, __hb, __h2div, __OFFLOAD_DOUBLED(__OFFLOAD_NARROW(1)))
#endif
#undef __OFFLOAD_OPERATORS
#undef __OFFLOAD_TEST
#undef __OFFLOAD_STEP
#undef __OFFLOAD_OPERATOR

#ifdef __HIP__
#define __OFFLOAD_ON_DEVICE template <class = void> __device__ inline
// `in_float` is one that `fast_math` leaves alone, as it does these functions in CUDA.
#define __OFFLOAD_BY_FLOAT(name, in_float, in_double)                                                     \
  __OFFLOAD_UNARY(__OFFLOAD_ON_DEVICE, h##name, h2##name,                                                 \
                  __OFFLOAD_OF_BITS(_Rules::__result(__OFFLOAD_BITS_OF(__a), in_float(__OFFLOAD_WIDE(__a)), \
                                                     [] __device__(double __x) { return in_double(__x); })))
#define __OFFLOAD_MATH(name) __OFFLOAD_BY_FLOAT(name, __builtin_##name##f, name)
#define __OFFLOAD_OCML(name) __OFFLOAD_BY_FLOAT(name, __ocml_##name##_f32, name)
__OFFLOAD_MATH(ceil) __OFFLOAD_MATH(floor) __OFFLOAD_MATH(rint) __OFFLOAD_MATH(trunc) __OFFLOAD_MATH(sqrt)
__OFFLOAD_MATH(exp) __OFFLOAD_MATH(exp2) __OFFLOAD_MATH(exp10) __OFFLOAD_MATH(log) __OFFLOAD_MATH(log2)
__OFFLOAD_MATH(log10) __OFFLOAD_OCML(sin) __OFFLOAD_OCML(cos) __OFFLOAD_OCML(tanh) __OFFLOAD_OCML(rsqrt)
__OFFLOAD_BY_FLOAT(tanh_approx, __ocml_tanh_f32, tanh)
__OFFLOAD_UNARY(__OFFLOAD_ON_DEVICE, hrcp, h2rcp, __hdiv(__OFFLOAD_NARROW(1), __a))
#undef __OFFLOAD_OCML
#undef __OFFLOAD_MATH
#undef __OFFLOAD_BY_FLOAT

#include "__offload_narrow_atomics.h"
__OFFLOAD_NARROW_ATOMIC_ADD(_One, unsigned short, __hadd_rn)
__OFFLOAD_NARROW_ATOMIC_ADD(_Two, unsigned, __hadd2_rn)
#undef __OFFLOAD_ON_DEVICE
#endif

#undef __OFFLOAD_RANK
#undef __OFFLOAD_BY_RULE
#undef __OFFLOAD_VECTOR
#undef __OFFLOAD_FOR_PAIRS
#undef __OFFLOAD_TERNARY
#undef __OFFLOAD_BINARY
#undef __OFFLOAD_UNARY
