// CUDA's integer intrinsics. Unlike the compiler's builtins, each is defined for zero.
#pragma once
#pragma clang system_header

__OFFLOAD_INLINE int __popc(unsigned __x) { return __builtin_popcount(__x); }
__OFFLOAD_INLINE int __popcll(unsigned long long __x) { return __builtin_popcountll(__x); }
__OFFLOAD_INLINE int __clz(int __x) { return __builtin_clzg(unsigned(__x), 32); }
__OFFLOAD_INLINE int __clzll(long long __x) { return __builtin_clzg((unsigned long long)__x, 64); }
__OFFLOAD_INLINE int __ffs(int __x) { return __builtin_ffs(__x); }
__OFFLOAD_INLINE int __ffsll(long long __x) { return __builtin_ffsll(__x); }
__OFFLOAD_INLINE unsigned __brev(unsigned __x) { return __builtin_bitreverse32(__x); }
__OFFLOAD_INLINE unsigned long long __brevll(unsigned long long __x) { return __builtin_bitreverse64(__x); }

__OFFLOAD_INLINE unsigned long long __offload_join(unsigned __low, unsigned __high) {
  return (unsigned long long)__high << 32 | __low;
}
__OFFLOAD_INLINE unsigned __byte_perm(unsigned __x, unsigned __y, unsigned __selectors) {
#ifdef __HIP_DEVICE_COMPILE__
  // CUDA's selectors are four bits apart, and AMD's eight.
  unsigned __pairs = (__selectors & 0x77) | (__selectors & 0x7700) << 8;
  return __builtin_amdgcn_perm(__y, __x, (__pairs | __pairs << 4) & 0x07070707);
#else
  unsigned __result = 0;
  for (int __i = 0; __i < 4; ++__i)
    __result |= unsigned(__offload_join(__x, __y) >> 8 * (__selectors >> 4 * __i & 7) & 0xff) << 8 * __i;
  return __result;
#endif
}
__OFFLOAD_INLINE unsigned __funnelshift_lc(unsigned __low, unsigned __high, unsigned __by) {
  return __offload_join(__low, __high) << (__by < 32 ? __by : 32) >> 32;
}
__OFFLOAD_INLINE unsigned __funnelshift_rc(unsigned __low, unsigned __high, unsigned __by) {
  return __offload_join(__low, __high) >> (__by < 32 ? __by : 32);
}
__OFFLOAD_INLINE unsigned __funnelshift_l(unsigned __low, unsigned __high, unsigned __by) {
  return __funnelshift_lc(__low, __high, __by & 31);
}
__OFFLOAD_INLINE unsigned __funnelshift_r(unsigned __low, unsigned __high, unsigned __by) {
  return __funnelshift_rc(__low, __high, __by & 31);
}

__OFFLOAD_INLINE int __mul24(int __x, int __y) {
  return unsigned(int(unsigned(__x) << 8) >> 8) * unsigned(int(unsigned(__y) << 8) >> 8);
}
__OFFLOAD_INLINE unsigned __umul24(unsigned __x, unsigned __y) { return (__x & 0xffffff) * (__y & 0xffffff); }
__OFFLOAD_INLINE int __mulhi(int __x, int __y) { return (long long)__x * __y >> 32; }
__OFFLOAD_INLINE unsigned __umulhi(unsigned __x, unsigned __y) { return (unsigned long long)__x * __y >> 32; }
__OFFLOAD_INLINE long long __mul64hi(long long __x, long long __y) { return (__int128)__x * __y >> 64; }
__OFFLOAD_INLINE unsigned long long __umul64hi(unsigned long long __x, unsigned long long __y) {
  return (unsigned __int128)__x * __y >> 64;
}

__OFFLOAD_INLINE int __hadd(int __x, int __y) { return ((long long)__x + __y) >> 1; }
__OFFLOAD_INLINE int __rhadd(int __x, int __y) { return ((long long)__x + __y + 1) >> 1; }
__OFFLOAD_INLINE unsigned __uhadd(unsigned __x, unsigned __y) { return ((long long)__x + __y) >> 1; }
__OFFLOAD_INLINE unsigned __urhadd(unsigned __x, unsigned __y) { return ((long long)__x + __y + 1) >> 1; }
__OFFLOAD_INLINE unsigned __sad(int __x, int __y, unsigned __z) { return __builtin_llabs((long long)__x - __y) + __z; }
__OFFLOAD_INLINE unsigned __usad(unsigned __x, unsigned __y, unsigned __z) {
  return __builtin_llabs((long long)__x - __y) + __z;
}

// The position of the set bit that is `__offset` such bits away from `__base`, which counts as the first.
__OFFLOAD_YIELDING unsigned __fns(unsigned __mask, unsigned __base, int __offset) {
  if (!__offset) return __mask >> __base & 1 ? __base : ~0u;
  for (int __step = __offset > 0 ? 1 : -1; __base < 32; __base += __step)
    if ((__mask >> __base & 1) && !(__offset -= __step)) return __base;
  return ~0u;
}

#define __OFFLOAD_SWAP(bits, T) \
  template <class = void> __host__ __OFFLOAD_INLINE T __nv_bswap##bits(T __x) { return __builtin_bswap##bits(__x); }
__OFFLOAD_SWAP(16, unsigned short) __OFFLOAD_SWAP(32, unsigned) __OFFLOAD_SWAP(64, unsigned long long)
#undef __OFFLOAD_SWAP

#define __OFFLOAD_DOTS(T, Pair, Quad)                                                            \
  __OFFLOAD_YIELDING T __dp4a(Quad __x, Quad __y, T __z) {                                       \
    return unsigned(__z) + __x.x * __y.x + __x.y * __y.y + __x.z * __y.z + __x.w * __y.w;        \
  }                                                                                              \
  __OFFLOAD_YIELDING T __dp2a_lo(Pair __x, Quad __y, T __z) { return unsigned(__z) + __x.x * __y.x + __x.y * __y.y; } \
  __OFFLOAD_YIELDING T __dp2a_hi(Pair __x, Quad __y, T __z) { return unsigned(__z) + __x.x * __y.z + __x.y * __y.w; }
__OFFLOAD_DOTS(int, short2, char4)
__OFFLOAD_DOTS(unsigned, ushort2, uchar4)
#undef __OFFLOAD_DOTS
