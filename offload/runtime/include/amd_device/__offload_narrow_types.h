// A 16-bit float type, its pair, and their conversions. __offload_half.h and __offload_bfloat16.h each include this,
// and say what the macros stand for. Functions are templates, so that they yield to a project's own.
#pragma GCC system_header

#define __OFFLOAD_ANY template <class = void> __OFFLOAD_BOTH
#define __OFFLOAD_OF_BITS __OFFLOAD_NAME(__ushort_as_, )
#define __OFFLOAD_BITS_OF __OFFLOAD_NAME(__, _as_ushort)
#define __OFFLOAD_EACH_WHOLE(define)                                                                               \
  define(short) define(unsigned short) define(int) define(unsigned) define(long) define(unsigned long)             \
  define(long long) define(unsigned long long)

struct __attribute__((aligned(2))) _OneRaw { unsigned short x; };
struct __attribute__((aligned(4))) _TwoRaw { unsigned short x, y; };

struct __attribute__((aligned(2))) _One {
protected:
  unsigned short __x;

public:
  _One() = default;
  __OFFLOAD_BOTH constexpr _One(const _OneRaw &__raw) : __x(__raw.x) {}
  __OFFLOAD_BOTH _One &operator=(const _OneRaw &__raw) { return __x = __raw.x, *this; }
  __OFFLOAD_BOTH volatile _One &operator=(const _OneRaw &__raw) volatile { __x = __raw.x; return *this; }
  __OFFLOAD_BOTH volatile _One &operator=(const volatile _OneRaw &__raw) volatile { __x = __raw.x; return *this; }
  __OFFLOAD_BOTH operator _OneRaw() const { return {__x}; }
  __OFFLOAD_BOTH operator _OneRaw() const volatile { return {__x}; }

#if __OFFLOAD_CONVERTS
  template <class _Tp, class = typename __offload::__only<_Tp, _Other>::__type>
  __OFFLOAD_BOTH explicit _One(_Tp __other) : _One(float(__OFFLOAD_OTHER_RULES::__value(__offload::__bit_cast<unsigned short>(__other)))) {}
#define __OFFLOAD_FROM(T)                                                  \
  __OFFLOAD_BOTH _One(T __value) : __x(__offload::__narrowed<_Rules>(__value)) {} \
  __OFFLOAD_BOTH _One &operator=(T __value) { return __x = __offload::__narrowed<_Rules>(__value), *this; }
#define __OFFLOAD_TO(T) __OFFLOAD_BOTH operator T() const { return __offload_saturate<T>(float(_Rules::__value(__x))); }
  __OFFLOAD_FROM(float) __OFFLOAD_FROM(double) __OFFLOAD_EACH_WHOLE(__OFFLOAD_FROM)
  __OFFLOAD_TO(char) __OFFLOAD_TO(signed char) __OFFLOAD_TO(unsigned char) __OFFLOAD_EACH_WHOLE(__OFFLOAD_TO)
#undef __OFFLOAD_TO
#undef __OFFLOAD_FROM
  __OFFLOAD_BOTH operator float() const { return _Rules::__value(__x); }
  __OFFLOAD_BOTH constexpr operator bool() const { return (__x & 0x7fff) != 0; }
#endif
};

struct __attribute__((aligned(4))) _Two {
  _One x, y;

  _Two() = default;
#ifdef __OFFLOAD_COPIES_BY_HAND
  __OFFLOAD_BOTH constexpr _Two(const _Two &__other) : x(__other.x), y(__other.y) {}
  _Two &operator=(const _Two &) = default;
#endif
  __OFFLOAD_BOTH constexpr _Two(const _One &__low, const _One &__high) : x(__low), y(__high) {}
  __OFFLOAD_BOTH _Two(const _TwoRaw &__raw) : x(_OneRaw{__raw.x}), y(_OneRaw{__raw.y}) {}
  __OFFLOAD_BOTH operator _TwoRaw() const { return __offload::__bit_cast<_TwoRaw>(*this); }
};

__OFFLOAD_ANY _One __OFFLOAD_OF_BITS(unsigned short __bits) { return _OneRaw{__bits}; }
__OFFLOAD_ANY unsigned short __OFFLOAD_BITS_OF(_One __a) { return __offload::__bit_cast<unsigned short>(__a); }
__OFFLOAD_ANY _One __OFFLOAD_NAME(__short_as_, )(short __bits) { return __OFFLOAD_OF_BITS(__bits); }
__OFFLOAD_ANY short __OFFLOAD_NAME(__, _as_short)(_One __a) { return __OFFLOAD_BITS_OF(__a); }

#define __OFFLOAD_WIDE __OFFLOAD_NAME(__, 2float)
#define __OFFLOAD_NARROW __OFFLOAD_NAME(__float2, )
__OFFLOAD_ANY float __OFFLOAD_WIDE(_One __a) { return _Rules::__value(__OFFLOAD_BITS_OF(__a)); }

#define __OFFLOAD_FROM(name, T, mode) \
  __OFFLOAD_ANY _One name(T __value) { return __OFFLOAD_OF_BITS(__offload::__narrowed<_Rules>(__value, mode)); }
#define __OFFLOAD_FROM_EACH_WAY(from, T)                                 \
  __OFFLOAD_FROM(__OFFLOAD_NAME(__##from##2, _rn), T, cudaRoundNearest)  \
  __OFFLOAD_FROM(__OFFLOAD_NAME(__##from##2, _rz), T, cudaRoundZero)     \
  __OFFLOAD_FROM(__OFFLOAD_NAME(__##from##2, _ru), T, cudaRoundPosInf)   \
  __OFFLOAD_FROM(__OFFLOAD_NAME(__##from##2, _rd), T, cudaRoundMinInf)
#define __OFFLOAD_TO(suffix, T, round) \
  __OFFLOAD_ANY T __OFFLOAD_NAME(__, suffix)(_One __a) { return __offload_saturate<T>(__builtin_##round(_Rules::__to_round(__OFFLOAD_BITS_OF(__a)))); }
#define __OFFLOAD_WHOLE(name, T)                                                       \
  __OFFLOAD_FROM_EACH_WAY(name, T)                                                     \
  __OFFLOAD_TO(2##name##_rn, T, rintf) __OFFLOAD_TO(2##name##_rz, T, truncf)           \
  __OFFLOAD_TO(2##name##_ru, T, ceilf) __OFFLOAD_TO(2##name##_rd, T, floorf)
__OFFLOAD_FROM(__OFFLOAD_NARROW, float, cudaRoundNearest)
__OFFLOAD_FROM(__OFFLOAD_NAME(__double2, ), double, cudaRoundNearest)
__OFFLOAD_FROM_EACH_WAY(float, float)
__OFFLOAD_WHOLE(short, short)
__OFFLOAD_WHOLE(ushort, unsigned short)
__OFFLOAD_WHOLE(int, int)
__OFFLOAD_WHOLE(uint, unsigned)
__OFFLOAD_WHOLE(ll, long long)
__OFFLOAD_WHOLE(ull, unsigned long long)
__OFFLOAD_TO(2char_rz, signed char, truncf)
__OFFLOAD_TO(2uchar_rz, unsigned char, truncf)
#undef __OFFLOAD_WHOLE
#undef __OFFLOAD_TO
#undef __OFFLOAD_FROM_EACH_WAY
#undef __OFFLOAD_FROM

__OFFLOAD_ANY _Two __OFFLOAD_NAME(make_, 2)(_One __low, _One __high) { return {__low, __high}; }
__OFFLOAD_ANY _Two __OFFLOAD_NAME(__halves2, 2)(_One __low, _One __high) { return {__low, __high}; }
__OFFLOAD_ANY _Two __OFFLOAD_DOUBLED(_One __a) { return {__a, __a}; }
__OFFLOAD_ANY _Two __OFFLOAD_NAME(__floats2, 2_rn)(float __low, float __high) {
  return {__OFFLOAD_NARROW(__low), __OFFLOAD_NARROW(__high)};
}
__OFFLOAD_ANY _Two __OFFLOAD_NAME(__float22, 2_rn)(float2 __v) { return __OFFLOAD_NAME(__floats2, 2_rn)(__v.x, __v.y); }
__OFFLOAD_ANY _Two __OFFLOAD_NAME(__float2, 2_rn)(float __a) { return __OFFLOAD_DOUBLED(__OFFLOAD_NARROW(__a)); }
__OFFLOAD_ANY float2 __OFFLOAD_NAME(__, 22float2)(_Two __v) {
  return make_float2(__OFFLOAD_WIDE(__v.x), __OFFLOAD_WIDE(__v.y));
}
__OFFLOAD_ANY _Two __lowhigh2highlow(_Two __v) { return {__v.y, __v.x}; }
#define __OFFLOAD_PART(end, member)                                                                                  \
  __OFFLOAD_ANY float __##end##2float(_Two __v) { return __OFFLOAD_WIDE(__v.member); }                               \
  __OFFLOAD_ANY _One __OFFLOAD_NAME(__##end##2, )(_Two __v) { return __v.member; }                                   \
  __OFFLOAD_ANY _Two __OFFLOAD_NAME(__##end##2, 2)(_Two __v) { return {__v.member, __v.member}; }                    \
  __OFFLOAD_ANY _Two __OFFLOAD_NAME(__##end##s2, 2)(_Two __a, _Two __b) { return {__a.member, __b.member}; }
__OFFLOAD_PART(low, x)
__OFFLOAD_PART(high, y)
#undef __OFFLOAD_PART

#include "__offload_narrow_arithmetic.h"

#undef __OFFLOAD_NARROW
#undef __OFFLOAD_WIDE
#undef __OFFLOAD_EACH_WHOLE
#undef __OFFLOAD_BITS_OF
#undef __OFFLOAD_OF_BITS
#undef __OFFLOAD_ANY

#undef _One
#undef _Two
#undef _OneRaw
#undef _TwoRaw
#undef _Other
#undef _Rules
#undef __OFFLOAD_OTHER_RULES
#undef __OFFLOAD_NAME
#undef __OFFLOAD_DOUBLED
#undef __OFFLOAD_COPIES_BY_HAND
#undef __OFFLOAD_HAS_VECTOR
#undef __OFFLOAD_CONVERTS
#undef __OFFLOAD_OPERATES_ON_ONE
#undef __OFFLOAD_OPERATES_ON_TWO
