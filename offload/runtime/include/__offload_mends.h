// What the mended copies of sources call: see clang/mends.
#pragma once
#pragma clang system_header

namespace __offload_mend {
// `a << __offload_shift << b` is `a << b` with NVIDIA's result for any count.
enum __offload_shift_mark { __offload_shift };
template <class _Tp> struct __offload_shifted {
  _Tp __value;
  constexpr _Tp operator<<(unsigned long long __by) const { return __by < 8 * sizeof(_Tp) ? __value << __by : 0; }
  constexpr _Tp operator>>(unsigned long long __by) const {
    return __by < 8 * sizeof(_Tp) ? __value >> __by : __value >> (8 * sizeof(_Tp) - 1) >> 1;
  }
};
#define __OFFLOAD_SHIFT(op)                                                                     \
  template <class _Tp, class _Wide = decltype(+_Tp()), class = char[__is_integral(_Wide) ? 1 : -1]> \
  constexpr __offload_shifted<_Wide> operator op(_Tp __value, __offload_shift_mark) { return {__value}; }
__OFFLOAD_SHIFT(<<)
__OFFLOAD_SHIFT(>>)
#undef __OFFLOAD_SHIFT

// threadIdx and its kin, with the types that nvcc gives them. A variable that only shares such a name passes through.
template <class _Tp> __attribute__((host, device)) constexpr _Tp &&__index(_Tp &&__other) { return (_Tp &&)__other; }
#define __OFFLOAD_INDEX(variable, type) \
  __attribute__((device, always_inline)) inline type __index(decltype((variable)) __v) { return {__v.x, __v.y, __v.z}; }
__OFFLOAD_INDEX(threadIdx, uint3)
__OFFLOAD_INDEX(blockIdx, uint3)
__OFFLOAD_INDEX(blockDim, dim3)
__OFFLOAD_INDEX(gridDim, dim3)
#undef __OFFLOAD_INDEX

// Stands for a `throw` in one arm of a conditional.
struct __trap {
  template <class _Tp> __attribute__((host, device, noreturn)) operator _Tp &() const { __builtin_trap(); }
};

// Stands for a host function of the C library.
template <class _Function> __attribute__((host, device, always_inline)) inline _Function *__trapping() {
  __builtin_trap();
}

#if __cplusplus >= 201402L && !defined(__HIP__)
// An asm statement's text, with the operands of constraint "C" pasted in. Those of other constraints are null.
template <unsigned _Size> struct __text {
  char __characters[_Size + 1] = {};
  unsigned __length = 0;

  template <class... _Operands> constexpr __text(const char *__next, _Operands... __given) {
    const char *__operands[] = {__given...};
    while (*__next) {
      const char *__end = __next + 1;
      unsigned __number = 0;
      for (; *__next == '%' && *__end >= '0' && *__end <= '9'; ++__end) __number = __number * 10 + *__end - '0';
      if (__end > __next + 1 && __number < sizeof...(__given) && __operands[__number]) {
        for (const char *__each = __operands[__number]; *__each; ++__each) __add(*__each, *__each == '%');
        __next = __end;
      } else if (__next[0] == '%' && __next[1] == '%') {
        __add('%', true);
        __next += 2;
      } else {
        __add(*__next++, false);
      }
    }
  }
  constexpr void __add(char __character, bool __twice) {
    for (int __i = 0; __i <= __twice; ++__i, ++__length)
      if (__length < _Size) __characters[__length] = __character;
  }
  constexpr const char *data() const { return __characters; }
  constexpr unsigned long size() const { return __length; }
};
// The condition lets clang read an array that is const and not constexpr.
#define __OFFLOAD_FOLDED(...) (__builtin_constant_p((__VA_ARGS__).size()) ? (__VA_ARGS__) : (__VA_ARGS__))
#define __OFFLOAD_LENGTH(...) __OFFLOAD_FOLDED(::__offload_mend::__text<0>(__VA_ARGS__)).size()
#define __OFFLOAD_PASTED(...) (__OFFLOAD_FOLDED(::__offload_mend::__text<__OFFLOAD_LENGTH(__VA_ARGS__)>(__VA_ARGS__)))
#endif
}  // namespace __offload_mend
using __offload_mend::__offload_shift;
