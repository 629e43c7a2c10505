// nvcc's __nv_atomic builtins. Each vendor's __offload_ordered.h has the operations that they are made of.
#pragma once
#pragma clang system_header

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

#define __OFFLOAD_ATOMIC __attribute__((device, always_inline)) inline

namespace __offload_atomic {
template <class _Tp> struct __plain { typedef __remove_cv(_Tp) __type; };

template <int _Size> struct __word;
template <> struct __word<1> { typedef unsigned char __type; };
template <> struct __word<2> { typedef unsigned short __type; };
template <> struct __word<4> { typedef unsigned __type; };
template <> struct __word<8> { typedef unsigned long long __type; };
template <> struct __word<16> { typedef unsigned __int128 __type; };

// The type that arithmetic on a _Tp is done in: `long` and `long long` share one.
template <class _Tp, int = sizeof(_Tp), bool = __is_signed(_Tp)> struct __number : __word<sizeof(_Tp)> {
  static_assert(sizeof(_Tp) == 4 || sizeof(_Tp) == 8, "this atomic operation needs an object of 4 or 8 bytes");
};
template <class _Tp> struct __number<_Tp, 4, true> { typedef int __type; };
template <class _Tp> struct __number<_Tp, 8, true> { typedef long long __type; };
template <> struct __number<float> { typedef float __type; };
template <> struct __number<double> { typedef double __type; };

template <class _Tp> __OFFLOAD_ATOMIC typename __word<sizeof(_Tp)>::__type *__address(_Tp *__p) {
  return (typename __word<sizeof(_Tp)>::__type *)__p;
}
// A `void *` would hide the alignment, and the copy would go byte by byte.
template <class _Tp> __OFFLOAD_ATOMIC typename __word<sizeof(_Tp)>::__type __read(_Tp *__p) {
  typename __word<sizeof(_Tp)>::__type __bits;
  __builtin_memcpy(&__bits, (const __remove_cv(_Tp) *)__p, sizeof(_Tp));
  return __bits;
}
template <class _Tp> __OFFLOAD_ATOMIC void __write(_Tp *__p, typename __word<sizeof(_Tp)>::__type __bits) {
  __builtin_memcpy((__remove_cv(_Tp) *)__p, &__bits, sizeof(_Tp));
}

// The weakest order that is as strong as both of a compare-and-exchange's.
__OFFLOAD_ATOMIC int __both(int __success, int __failure) {
  if (__success == __NV_ATOMIC_RELEASE && (__failure == __NV_ATOMIC_CONSUME || __failure == __NV_ATOMIC_ACQUIRE))
    return __NV_ATOMIC_ACQ_REL;
  return __success > __failure ? __success : __failure;
}
}  // namespace __offload_atomic

#ifdef __HIP__
#include "amd_device/__offload_ordered.h"
#else
#include "nvidia/__offload_ordered.h"
#endif

#define __OFFLOAD_VALUE typename __offload_atomic::__plain<_Tp>::__type
#define __OFFLOAD_ORDER int __order, int __scope = __NV_THREAD_SCOPE_SYSTEM

template <class _Tp> __OFFLOAD_ATOMIC void __nv_atomic_load(_Tp *__p, __OFFLOAD_VALUE *__result, __OFFLOAD_ORDER) {
  using namespace __offload_atomic;
  __write(__result, __load(__address(__p), __order, __scope));
}
template <class _Tp> __OFFLOAD_ATOMIC __OFFLOAD_VALUE __nv_atomic_load_n(_Tp *__p, __OFFLOAD_ORDER) {
  __OFFLOAD_VALUE __result;
  __nv_atomic_load(__p, &__result, __order, __scope);
  return __result;
}

template <class _Tp> __OFFLOAD_ATOMIC void __nv_atomic_store(_Tp *__p, const __OFFLOAD_VALUE *__v, __OFFLOAD_ORDER) {
  using namespace __offload_atomic;
  __store(__address(__p), __read(__v), __order, __scope);
}
template <class _Tp> __OFFLOAD_ATOMIC void __nv_atomic_store_n(_Tp *__p, __OFFLOAD_VALUE __v, __OFFLOAD_ORDER) {
  __nv_atomic_store(__p, &__v, __order, __scope);
}

template <class _Tp>
__OFFLOAD_ATOMIC void __nv_atomic_exchange(_Tp *__p, const __OFFLOAD_VALUE *__v, __OFFLOAD_VALUE *__result,
                                           __OFFLOAD_ORDER) {
  static_assert(sizeof(_Tp) >= 4, "an atomic exchange needs an object of 4, 8 or 16 bytes");
  using namespace __offload_atomic;
  __write(__result, __exchange(__address(__p), __read(__v), __order, __scope));
}
template <class _Tp>
__OFFLOAD_ATOMIC __OFFLOAD_VALUE __nv_atomic_exchange_n(_Tp *__p, __OFFLOAD_VALUE __v, __OFFLOAD_ORDER) {
  __nv_atomic_exchange(__p, &__v, &__v, __order, __scope);
  return __v;
}

template <class _Tp>
__OFFLOAD_ATOMIC bool __nv_atomic_compare_exchange(_Tp *__p, __OFFLOAD_VALUE *__expected, const __OFFLOAD_VALUE *__v,
                                                   bool /* weak */, int __success, __OFFLOAD_ORDER) {
  static_assert(sizeof(_Tp) >= 2, "an atomic compare-and-exchange needs an object of 2, 4, 8 or 16 bytes");
  using namespace __offload_atomic;
  auto __wanted = __read(__expected);
  auto __found = __compare_exchange(__address(__p), __wanted, __read(__v), __both(__success, __order), __scope);
  if (__found != __wanted) __write(__expected, __found);
  return __found == __wanted;
}
template <class _Tp>
__OFFLOAD_ATOMIC bool __nv_atomic_compare_exchange_n(_Tp *__p, __OFFLOAD_VALUE *__expected, __OFFLOAD_VALUE __v,
                                                     bool __is_weak, int __success, __OFFLOAD_ORDER) {
  return __nv_atomic_compare_exchange(__p, __expected, &__v, __is_weak, __success, __order, __scope);
}

namespace __offload_atomic {
// The lowest integer is its own negative.
template <class _Tp> __OFFLOAD_ATOMIC _Tp __negated(_Tp __v) { return -(unsigned long long)__v; }
__OFFLOAD_ATOMIC float __negated(float __v) { return 0 - __v; }
__OFFLOAD_ATOMIC double __negated(double __v) { return 0 - __v; }
template <class _Tp> __OFFLOAD_ATOMIC _Tp __fetch_sub(_Tp *__p, _Tp __v, int __order, int __scope) {
  return __fetch_add(__p, __negated(__v), __order, __scope);
}
}  // namespace __offload_atomic

#define __OFFLOAD_ARITHMETIC(name, takes_floats)                                                                 \
  template <class _Tp>                                                                                           \
  __OFFLOAD_ATOMIC __OFFLOAD_VALUE __nv_atomic_fetch##name(_Tp *__p, __OFFLOAD_VALUE __v, __OFFLOAD_ORDER) {     \
    static_assert(takes_floats || !__is_floating_point(_Tp), "this atomic operation needs an integer");          \
    typedef typename __offload_atomic::__number<__OFFLOAD_VALUE>::__type _Number;                                \
    return (__OFFLOAD_VALUE)__offload_atomic::__fetch##name((_Number *)__p, (_Number)__v, __order, __scope);     \
  }                                                                                                              \
  template <class _Tp> __OFFLOAD_ATOMIC void __nv_atomic##name(_Tp *__p, __OFFLOAD_VALUE __v, __OFFLOAD_ORDER) { \
    __nv_atomic_fetch##name(__p, __v, __order, __scope);                                                         \
  }
__OFFLOAD_ARITHMETIC(_add, true)
__OFFLOAD_ARITHMETIC(_sub, true)
__OFFLOAD_ARITHMETIC(_and, false)
__OFFLOAD_ARITHMETIC(_or, false)
__OFFLOAD_ARITHMETIC(_xor, false)
__OFFLOAD_ARITHMETIC(_min, false)
__OFFLOAD_ARITHMETIC(_max, false)

__OFFLOAD_ATOMIC void __nv_atomic_thread_fence(__OFFLOAD_ORDER) { __offload_atomic::__fence(__order, __scope); }

#undef __OFFLOAD_ARITHMETIC
#undef __OFFLOAD_ORDER
#undef __OFFLOAD_VALUE
#undef __OFFLOAD_ATOMIC
