// Rounds a number to any binary format, in any direction. It uses integers alone, so the host gets the device's
// answers. Plain C++ sources include this too.
#pragma once
#pragma GCC system_header

#ifdef __HIP__
#define __OFFLOAD_EITHER_SIDE __attribute__((host, device))
#else
#define __OFFLOAD_EITHER_SIDE
#endif
#define __OFFLOAD_BOTH __OFFLOAD_EITHER_SIDE inline

enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };
#define __OFFLOAD_DIRECTIONS(define, ...)                                                    \
  define(rz, cudaRoundZero, __VA_ARGS__) define(ru, cudaRoundPosInf, __VA_ARGS__) define(rd, cudaRoundMinInf, __VA_ARGS__)

namespace __offload {
typedef unsigned long long __u64;

template <class _To, class _From> __OFFLOAD_BOTH _To __bit_cast(_From __from) {
  _To __to;
  __builtin_memcpy((void *)&__to, (const void *)&__from, sizeof __to);
  return __to;
}

// digits * 2 ** exponent. If it stands for a longer number, the lowest digit is set.
struct __number {
  bool __is_negative;
  __u64 __digits;
  int __exponent;
  bool __is_infinite, __is_nan;
};

// The bits of the largest finite value, of what a larger one becomes, and of NaN, each with no sign.
struct __format {
  int __exponent_bits, __fraction_bits;
  __u64 __largest, __overflow, __nan;
};
__OFFLOAD_BOTH constexpr __format __ieee(int __e, int __f) {
  return {__e, __f, (((1ull << __e) - 1) << __f) - 1, ((1ull << __e) - 1) << __f, (1ull << (__e + __f)) - 1};
}
__OFFLOAD_BOTH constexpr int __lowest_exponent(__format __f) {
  return 2 - (1 << (__f.__exponent_bits - 1)) - __f.__fraction_bits;
}

__OFFLOAD_BOTH __number __decoded(__u64 __bits, __format __f) {
  __u64 __sign = 1ull << (__f.__exponent_bits + __f.__fraction_bits), __size = __bits & (__sign - 1);
  int __field = __size >> __f.__fraction_bits, __steps = __field ? __field - 1 : 0;
  bool __is_beyond = __size > __f.__largest, __is_infinite = __size == __f.__overflow && __size != __f.__nan;
  return {(__bits & __sign) != 0, __size - (__u64(__steps) << __f.__fraction_bits), __lowest_exponent(__f) + __steps,
          __is_beyond && __is_infinite, __is_beyond && !__is_infinite};
}

__OFFLOAD_BOTH __number __exactly(float __x) { return __decoded(__bit_cast<unsigned>(__x), __ieee(8, 23)); }
__OFFLOAD_BOTH __number __exactly(double __x) { return __decoded(__bit_cast<__u64>(__x), __ieee(11, 52)); }
template <class _Whole> __OFFLOAD_BOTH __number __exactly(_Whole __x) {
  return {__x < 0, __x < 0 ? 0 - __u64(__x) : __u64(__x), 0, false, false};
}

__OFFLOAD_BOTH __u64 __encoded(__number __n, __format __f, cudaRoundMode __mode) {
  __u64 __sign = __u64(__n.__is_negative) << (__f.__exponent_bits + __f.__fraction_bits);
  if (__n.__is_nan) return __f.__nan;
  if (__n.__is_infinite) return __sign | __f.__overflow;
  if (!__n.__digits) return __sign;

  int __zeros = __builtin_clzll(__n.__digits);
  __u64 __digits = __n.__digits << __zeros;
  // How many powers of two its last place lies above that of a denormal.
  int __steps = __n.__exponent - __zeros + 63 - __f.__fraction_bits - __lowest_exponent(__f);
  int __dropped = 63 - __f.__fraction_bits + (__steps < 0 ? -__steps : 0);
  __u64 __kept = __dropped < 64 ? __digits >> __dropped : 0;
  __u64 __rest = __dropped <= 64 ? __digits << (64 - __dropped) : 1;

  bool __goes_out = __mode == (__n.__is_negative ? cudaRoundMinInf : cudaRoundPosInf);
  __kept += __mode == cudaRoundNearest ? __rest > (1ull << 63) - (__kept & 1) : __goes_out && __rest;
  __u64 __size = (__u64(__steps < 0 ? 0 : __steps) << __f.__fraction_bits) + __kept;
  if (__steps < (1 << __f.__exponent_bits) && __size <= __f.__largest) return __sign | __size;
  return __sign | (__mode == cudaRoundNearest || __goes_out ? __f.__overflow : __f.__largest);
}

// What `ftz` makes of a denormal.
__OFFLOAD_BOTH float __flushed(float __x) {
#ifdef __HIP_DEVICE_COMPILE__
  __x = __builtin_canonicalizef(__x);
#endif
  return __x;
}

template <class _Real> __OFFLOAD_BOTH _Real __rounded(__number __n, cudaRoundMode __mode);
template <> __OFFLOAD_BOTH double __rounded(__number __n, cudaRoundMode __mode) {
  return __bit_cast<double>(__encoded(__n, __ieee(11, 52), __mode));
}
template <> __OFFLOAD_BOTH float __rounded(__number __n, cudaRoundMode __mode) {
  return __flushed(__bit_cast<float>(unsigned(__encoded(__n, __ieee(8, 23), __mode))));
}

// x * y + z, for finite numbers. The direction decides only the sign of a zero.
__OFFLOAD_BOTH __number __fused(double __x, double __y, double __z, cudaRoundMode __mode) {
  __extension__ typedef unsigned __int128 __u128;
  struct _Term {
    bool __is_negative;
    __u128 __digits;
    int __exponent;
    __OFFLOAD_EITHER_SIDE int __length() const {
      return __digits >> 64 ? 128 - __builtin_clzll(__digits >> 64) : __digits ? 64 - __builtin_clzll(__digits) : 0;
    }
    __OFFLOAD_EITHER_SIDE void __shift_to(int __to) {
      int __by = __to - __exponent;
      if (__by <= 0) __digits = __digits ? __digits << -__by : 0;
      else __digits = __by < 128 ? __digits >> __by | (__digits << (128 - __by) != 0) : __digits != 0;
      __exponent = __to;
    }
    __OFFLOAD_EITHER_SIDE int __top() const { return __digits ? __exponent + __length() : -4096; }
  };
  __number __a = __exactly(__x), __b = __exactly(__y), __c = __exactly(__z);
  _Term __sum = {__a.__is_negative != __b.__is_negative, __u128(__a.__digits) * __b.__digits,
                 __a.__exponent + __b.__exponent};
  _Term __added = {__c.__is_negative, __c.__digits, __c.__exponent};
  int __last_place = (__sum.__top() > __added.__top() ? __sum.__top() : __added.__top()) - 126;
  __sum.__shift_to(__last_place);
  __added.__shift_to(__last_place);

  if (__sum.__is_negative == __added.__is_negative) __sum.__digits += __added.__digits;
  else if (__sum.__digits == __added.__digits) return {__mode == cudaRoundMinInf, 0, 0, false, false};
  else if (__sum.__digits > __added.__digits) __sum.__digits -= __added.__digits;
  else __sum = {__added.__is_negative, __added.__digits - __sum.__digits, __last_place};
  if (__sum.__length() > 64) __sum.__shift_to(__sum.__top() - 64);
  return {__sum.__is_negative, __u64(__sum.__digits), __sum.__exponent, false, false};
}
}  // namespace __offload

// As in PTX, a number out of range gives the nearest limit, and NaN gives 0 or, with 64 bits on a side, the top bit.
template <class _To, class _From> __OFFLOAD_BOTH _To __offload_saturate(_From __whole) {
  constexpr _To __top = _To(1ull << (8 * sizeof(_To) - 1)), __low = _To(-1) < 0 ? __top : 0, __high = ~__low;
#if defined(__HIP_DEVICE_COMPILE__) && defined(__OFFLOAD_CUDA_SOURCE__)
  // In a .cu source, ir/as_written.py gives that meaning to a cast to 32 or 64 bits.
  if (sizeof(_To) >= 4) return _To(__whole);
  int __wide = int(__whole);
  return __wide < int(__low) ? __low : __wide > int(__high) ? __high : _To(__wide);
#else
  if (__whole != __whole) return sizeof(_To) == 8 || sizeof(_From) == 8 ? __top : 0;
  return __whole <= _From(__low) ? __low : __whole >= _From(__high) ? __high : _To(__whole);
#endif
}
