// nvcc's device functions that clang's headers lack. Templates give way to overloads from clang and cuda_fp16.h.
#pragma once
#pragma clang system_header

#define __OFFLOAD_DEVICE __attribute__((device, always_inline)) inline

namespace __offload {
template <class T> struct __same { typedef T type; };

// A value in the registers that PTX moves it in.
template <int Size> struct __registers;
template <> struct __registers<1> { unsigned short __a; };
template <> struct __registers<2> { unsigned short __a; };
template <> struct __registers<4> { unsigned __a; };
template <> struct __registers<8> { unsigned long long __a; };
template <> struct __registers<16> { unsigned long long __a, __b; };

template <class T> __OFFLOAD_DEVICE __registers<sizeof(T)> __pack(const T &__value) {
  static_assert(alignof(T) == sizeof(T), "the type must be aligned to its size");
  __registers<sizeof(T)> __r = {};
  __builtin_memcpy(&__r, &__value, sizeof(T));
  return __r;
}
template <class T> __OFFLOAD_DEVICE T __unpack(__registers<sizeof(T)> __r) {
  static_assert(alignof(T) == sizeof(T), "the type must be aligned to its size");
  struct __bytes { char __each[sizeof(T)]; } __b;
  __builtin_memcpy(&__b, &__r, sizeof(T));
  return __builtin_bit_cast(T, __b);
}
}  // namespace __offload

#define __OFFLOAD_LOAD(hint)                                                                                    \
  template <class T> __OFFLOAD_DEVICE T __ld##hint(const T *__p) {                                              \
    __offload::__registers<sizeof(T)> __r;                                                                      \
    if constexpr (sizeof(T) == 1) asm volatile("ld.global." #hint ".u8 %0, [%1];" : "=h"(__r.__a) : "l"(__p) : "memory");   \
    if constexpr (sizeof(T) == 2) asm volatile("ld.global." #hint ".b16 %0, [%1];" : "=h"(__r.__a) : "l"(__p) : "memory");  \
    if constexpr (sizeof(T) == 4) asm volatile("ld.global." #hint ".b32 %0, [%1];" : "=r"(__r.__a) : "l"(__p) : "memory");  \
    if constexpr (sizeof(T) == 8) asm volatile("ld.global." #hint ".b64 %0, [%1];" : "=l"(__r.__a) : "l"(__p) : "memory");  \
    if constexpr (sizeof(T) == 16)                                                                              \
      asm volatile("ld.global." #hint ".v2.b64 {%0, %1}, [%2];" : "=l"(__r.__a), "=l"(__r.__b) : "l"(__p) : "memory");      \
    return __offload::__unpack<T>(__r);                                                                         \
  }
#define __OFFLOAD_STORE(hint)                                                                                   \
  template <class T> __OFFLOAD_DEVICE void __st##hint(T *__p, typename __offload::__same<T>::type __value) {    \
    auto __r = __offload::__pack(__value);                                                                      \
    if constexpr (sizeof(T) == 1) asm volatile("st.global." #hint ".u8 [%0], %1;" ::"l"(__p), "h"(__r.__a) : "memory");     \
    if constexpr (sizeof(T) == 2) asm volatile("st.global." #hint ".b16 [%0], %1;" ::"l"(__p), "h"(__r.__a) : "memory");    \
    if constexpr (sizeof(T) == 4) asm volatile("st.global." #hint ".b32 [%0], %1;" ::"l"(__p), "r"(__r.__a) : "memory");    \
    if constexpr (sizeof(T) == 8) asm volatile("st.global." #hint ".b64 [%0], %1;" ::"l"(__p), "l"(__r.__a) : "memory");    \
    if constexpr (sizeof(T) == 16)                                                                              \
      asm volatile("st.global." #hint ".v2.b64 [%0], {%1, %2};" ::"l"(__p), "l"(__r.__a), "l"(__r.__b) : "memory");         \
  }
__OFFLOAD_LOAD(ca) __OFFLOAD_LOAD(cg) __OFFLOAD_LOAD(cs) __OFFLOAD_LOAD(lu) __OFFLOAD_LOAD(cv)
__OFFLOAD_STORE(wb) __OFFLOAD_STORE(cg) __OFFLOAD_STORE(cs) __OFFLOAD_STORE(wt)
#undef __OFFLOAD_LOAD
#undef __OFFLOAD_STORE

// No template, since sources write their own for the types that the toolkit lacks.
static __OFFLOAD_DEVICE char4 __ldg(const char4 *__p) { return __builtin_bit_cast(char4, __ldg((const int *)__p)); }
static __OFFLOAD_DEVICE uchar4 __ldg(const uchar4 *__p) { return __builtin_bit_cast(uchar4, __ldg((const int *)__p)); }

// clang declares these three and defines none. The tag is ignored, so every NaN has the default payload.
static __OFFLOAD_DEVICE double nan(const char *) { return __builtin_nan(""); }
static __OFFLOAD_DEVICE float nanf(const char *) { return __builtin_nanf(""); }
extern "C" __OFFLOAD_DEVICE unsigned __nv_isGridConstant_impl(const void *__p) {
  unsigned __answer;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(__answer) : "l"(__p));
  return __answer;
}

extern "C" {
__OFFLOAD_DEVICE unsigned short __nv_bswap16_impl(unsigned short __x) { return __builtin_bswap16(__x); }
__OFFLOAD_DEVICE unsigned __nv_bswap32_impl(unsigned __x) { return __builtin_bswap32(__x); }
__OFFLOAD_DEVICE unsigned long long __nv_bswap64_impl(unsigned long long __x) { return __builtin_bswap64(__x); }
}

static __OFFLOAD_DEVICE int __signbit(double __x) { return __signbitd(__x); }

// The driver supplies this, as it does malloc.
extern "C" __attribute__((device)) void *__cuda_syscall_aligned_malloc(size_t, size_t);
template <class = void> __OFFLOAD_DEVICE void *__nv_aligned_device_malloc(size_t __size, size_t __alignment) {
  return __cuda_syscall_aligned_malloc(__size, __alignment);
}
#ifdef __cpp_aligned_new
#define __OFFLOAD_ALIGNED(new_, delete_)                                                                        \
  __attribute__((device)) inline void *operator new_(size_t __size, std::align_val_t __alignment) {             \
    return __nv_aligned_device_malloc(__size, size_t(__alignment));                                             \
  }                                                                                                             \
  __attribute__((device)) inline void operator delete_(void *__p, std::align_val_t) noexcept { free(__p); }     \
  __attribute__((device)) inline void operator delete_(void *__p, size_t, std::align_val_t) noexcept { free(__p); }
__OFFLOAD_ALIGNED(new, delete) __OFFLOAD_ALIGNED(new[], delete[])
#undef __OFFLOAD_ALIGNED
#endif

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
// With clang's unsigned overload alone, a negative sum would come back as a large number.
__OFFLOAD_DEVICE int __reduce_add_sync(unsigned __mask, int __value) {
  return __reduce_add_sync(__mask, unsigned(__value));
}
#endif

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define __OFFLOAD_WIDE_ATOMICS(suffix, scope)                                                                   \
  template <class T, class = char[sizeof(T) == 16 && alignof(T) >= 16 ? 1 : -1]>                                \
  __OFFLOAD_DEVICE T atomicExch##suffix(T *__p, T __value) {                                                    \
    auto __r = __offload::__pack(__value);                                                                      \
    asm volatile("{ .reg .b128 v; mov.b128 v, {%0, %1}; atom" scope ".exch.b128 v, [%2], v; mov.b128 {%0, %1}, v; }"        \
                 : "+l"(__r.__a), "+l"(__r.__b) : "l"(__p) : "memory");                                         \
    return __offload::__unpack<T>(__r);                                                                         \
  }                                                                                                             \
  template <class T, class = char[sizeof(T) == 16 && alignof(T) >= 16 ? 1 : -1]>                                \
  __OFFLOAD_DEVICE T atomicCAS##suffix(T *__p, T __expected, T __value) {                                       \
    auto __e = __offload::__pack(__expected), __r = __offload::__pack(__value);                                 \
    asm volatile("{ .reg .b128 e, v; mov.b128 e, {%3, %4}; mov.b128 v, {%0, %1};"                               \
                 " atom" scope ".cas.b128 v, [%2], e, v; mov.b128 {%0, %1}, v; }"                               \
                 : "+l"(__r.__a), "+l"(__r.__b) : "l"(__p), "l"(__e.__a), "l"(__e.__b) : "memory");             \
    return __offload::__unpack<T>(__r);                                                                         \
  }
__OFFLOAD_WIDE_ATOMICS(, "") __OFFLOAD_WIDE_ATOMICS(_block, ".cta") __OFFLOAD_WIDE_ATOMICS(_system, ".sys")
#undef __OFFLOAD_WIDE_ATOMICS
#endif

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 1000
#define __OFFLOAD_FLUSHING(instruction, operands, ...)                                                          \
  auto __r = __offload::__pack(__x);                                                                            \
  if (__nvvm_reflect("__CUDA_FTZ")) asm(instruction ".ftz.f32x2 " operands : "+l"(__r.__a) : __VA_ARGS__);      \
  else asm(instruction ".f32x2 " operands : "+l"(__r.__a) : __VA_ARGS__);                                       \
  return __offload::__unpack<float2>(__r);
#define __OFFLOAD_PAIR(operation, suffix, rounding)                                                             \
  template <class = void> __OFFLOAD_DEVICE float2 __f##operation##2_##suffix(float2 __x, float2 __y) {          \
    __OFFLOAD_FLUSHING(#operation rounding, "%0, %0, %1;", "l"(__offload::__pack(__y).__a))                     \
  }
#define __OFFLOAD_PAIRS(suffix, rounding)                                                                       \
  __OFFLOAD_PAIR(add, suffix, rounding) __OFFLOAD_PAIR(mul, suffix, rounding)                                   \
  template <class = void> __OFFLOAD_DEVICE float2 __ffma2_##suffix(float2 __x, float2 __y, float2 __z) {        \
    __OFFLOAD_FLUSHING("fma" rounding, "%0, %0, %1, %2;", "l"(__offload::__pack(__y).__a),                      \
                       "l"(__offload::__pack(__z).__a))                                                         \
  }
__OFFLOAD_PAIRS(rn, ".rn") __OFFLOAD_PAIRS(rz, ".rz") __OFFLOAD_PAIRS(rd, ".rm") __OFFLOAD_PAIRS(ru, ".rp")
#undef __OFFLOAD_FLUSHING
#undef __OFFLOAD_PAIR
#undef __OFFLOAD_PAIRS
#endif

#undef __OFFLOAD_DEVICE
