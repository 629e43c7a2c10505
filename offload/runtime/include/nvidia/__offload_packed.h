// Arithmetic on the two halves or the four bytes of a word, under the names that CUDA 9.0's libdevice gave it.
// PTX's video instructions do the same, but ptxas takes them apart lane by lane. These work on the whole word.
#pragma once
#pragma clang system_header

#define __OFFLOAD_WORD static __attribute__((device, always_inline)) inline unsigned
// clang takes any other assembly for a barrier, and would keep the optimiser from moving it.
#define __OFFLOAD_ARITHMETIC [[clang::noconvergent]] asm

// __n is a lane's width in bits. A test leaves its answer in the top bit of each lane, and anything in the others.
namespace __offload_packed {
__OFFLOAD_WORD __ones(int __n) { return __n == 8 ? 0x01010101 : 0x00010001; }
__OFFLOAD_WORD __tops(int __n) { return __n == 8 ? 0x80808080 : 0x80008000; }
__OFFLOAD_WORD __mask(int __n, unsigned __test) { return __nvvm_prmt(__test, 0, __n == 8 ? 0xba98 : 0xbb99); }
__OFFLOAD_WORD __flag(int __n, unsigned __test) { return (__test & __tops(__n)) >> (__n - 1); }

// Any function of three bits is one instruction. Its table is its value for these three columns. LLVM would rearrange
// the plain operators into more.
enum { __x = 0xf0, __y = 0xcc, __z = 0xaa };
template <int _Table> __OFFLOAD_WORD __logic(unsigned __a, unsigned __b, unsigned __c) {
  __OFFLOAD_ARITHMETIC("lop3.b32 %0, %0, %1, %2, %3;" : "+r"(__a) : "r"(__b), "r"(__c), "n"(_Table & 0xff));
  return __a;
}
__OFFLOAD_WORD __choose(unsigned __mask, unsigned __a, unsigned __b) {
  return __logic<(__x & __y) | (~__x & __z)>(__mask, __a, __b);
}

// From sm_90 on there are instructions for halves. Before, each half is picked from an operation on whole words.
#if __CUDA_ARCH__ >= 900
#define __OFFLOAD_FOR_HALVES(instruction, ...) \
  if (__n == 16) { __OFFLOAD_ARITHMETIC(instruction : "+r"(__a) : "r"(__b)); return __a; }
#else
#define __OFFLOAD_FOR_HALVES(instruction, ...) if (__n == 16) return __nvvm_prmt(__VA_ARGS__);
#endif

// The top bits are left out of the sum, so that no carry leaves its lane.
__OFFLOAD_WORD __add(int __n, unsigned __a, unsigned __b) {
  __OFFLOAD_FOR_HALVES("add.s16x2 %0, %0, %1;", __a + __b, __a + (__b & 0xffff0000), 0x7610)
  return ((__a & ~__tops(__n)) + (__b & ~__tops(__n))) ^ ((__a ^ __b) & __tops(__n));
}
__OFFLOAD_WORD __sub(int __n, unsigned __a, unsigned __b) {
  __OFFLOAD_FOR_HALVES("{ .reg .b16 l, h; .reg .b32 n; mov.b32 {l, h}, %1; neg.s16 l, l; neg.s16 h, h;"
                       " mov.b32 n, {l, h}; add.s16x2 %0, %0, n; }",
                       __a - __b, __a - (__b & 0xffff0000), 0x7610)
  return ((__a | __tops(__n)) - (__b & ~__tops(__n))) ^ (~(__a ^ __b) & __tops(__n));
}
__OFFLOAD_WORD __neg(int __n, unsigned __a) {
#if __CUDA_ARCH__ >= 900
  if (__n == 16) return __add(__n, ~__a, __ones(__n));
#else
  if (__n == 16) return __nvvm_prmt(-__a, 0xffff - __a, 0x7610);
#endif
  return __sub(__n, 0, __a);
}

__OFFLOAD_WORD __half_of_unequal_bits(int __n, unsigned __a, unsigned __b) {
  return __logic<(__x ^ __y) & ~__z>(__a, __b, __ones(__n)) >> 1;
}
__OFFLOAD_WORD __mean_down(int __n, unsigned __a, unsigned __b) {
  return (__a & __b) + __half_of_unequal_bits(__n, __a, __b);
}
__OFFLOAD_WORD __mean_up(int __n, unsigned __a, unsigned __b) {
  return (__a | __b) - __half_of_unequal_bits(__n, __a, __b);
}
// A half rounds away from zero.
__OFFLOAD_WORD __signed_mean(int __n, unsigned __a, unsigned __b) {
  unsigned __down = __mean_down(__n, __a, __b) ^ ((__a ^ __b) & __tops(__n));
  return __down + ((__a ^ __b) & ~(__down >> (__n - 1)) & __ones(__n));
}

__OFFLOAD_WORD __low_bits_differ(int __n, unsigned __a, unsigned __b) {
  return __logic<(__x ^ __y) & ~__z>(__a, __b, __tops(__n)) + ~__tops(__n);
}
__OFFLOAD_WORD __ne(int __n, unsigned __a, unsigned __b) {
  return __logic<(__x ^ __y) | __z>(__a, __b, __low_bits_differ(__n, __a, __b));
}
__OFFLOAD_WORD __eq(int __n, unsigned __a, unsigned __b) {
  return __logic<~((__x ^ __y) | __z)>(__a, __b, __low_bits_differ(__n, __a, __b));
}
// The low bits of a + ~b carry into the top one if a's are the greater. They decide where the top bits are equal.
template <int _Top> __OFFLOAD_WORD __greater(int __n, unsigned __a, unsigned __b, bool __or_equal) {
  enum { __table = ((__x ^ __y) & _Top) | (~(__x ^ __y) & __z) };
  if (__or_equal) return __logic<__table>(__a, __b, (__a | __tops(__n)) - (__b & ~__tops(__n)));
  return __logic<__table>(__a, __b, (__a & ~__tops(__n)) + __logic<~__x & ~__y>(__b, __tops(__n), 0));
}
__OFFLOAD_WORD __gts(int __n, unsigned __a, unsigned __b) { return __greater<__y>(__n, __a, __b, false); }
__OFFLOAD_WORD __ges(int __n, unsigned __a, unsigned __b) { return __greater<__y>(__n, __a, __b, true); }
__OFFLOAD_WORD __geu(int __n, unsigned __a, unsigned __b) { return __greater<__x>(__n, __a, __b, true); }
// This one is shorter as the mean of a and ~b, whose top bit is the carry out of their sum.
__OFFLOAD_WORD __gtu(int __n, unsigned __a, unsigned __b) {
  return (__a & ~__b) + (__logic<~(__x ^ __y) & ~__z>(__a, __b, __ones(__n)) >> 1);
}

// The high half of the greater word is the greater high half. For the low halves, they are put in that place.
#define __OFFLOAD_EXTREME(name, sign, of_words, if_greater, otherwise)                                            \
  __OFFLOAD_WORD __##name##sign(int __n, unsigned __a, unsigned __b) {                                            \
    __OFFLOAD_FOR_HALVES(#name "." #sign "16x2 %0, %0, %1;",                                                      \
                         of_words(__a << 16, __b << 16), of_words(__a, __b), 0x7632)                              \
    return __choose(__mask(__n, __gt##sign(__n, __a, __b)), if_greater, otherwise);                               \
  }
__OFFLOAD_EXTREME(max, s, __nv_max, __a, __b) __OFFLOAD_EXTREME(max, u, __nv_umax, __a, __b)
__OFFLOAD_EXTREME(min, s, __nv_min, __b, __a) __OFFLOAD_EXTREME(min, u, __nv_umin, __b, __a)

// On bytes, these two video instructions are short on every GPU.
__OFFLOAD_WORD __distance(int __n, unsigned __a, unsigned __b) {
  if (__n == 16) return __maxu(__n, __a, __b) - __minu(__n, __a, __b);
  __OFFLOAD_ARITHMETIC("vabsdiff4.u32.u32.u32 %0, %0, %1, %2;" : "+r"(__a) : "r"(__b), "r"(0));
  return __a;
}
__OFFLOAD_WORD __sum_of_halves(unsigned __a) { return (__a & 0xffff) + (__a >> 16); }
__OFFLOAD_WORD __total_distance(int __n, unsigned __a, unsigned __b) {
  if (__n == 16) return __sum_of_halves(__distance(__n, __a, __b));
  __OFFLOAD_ARITHMETIC("vabsdiff4.u32.u32.u32.add %0, %0, %1, %2;" : "+r"(__a) : "r"(__b), "r"(0));
  return __a;
}
// Signed lanes become unsigned ones, as far apart.
__OFFLOAD_WORD __biased(int __n, unsigned __a) { return __a ^ __tops(__n); }
__OFFLOAD_WORD __signed_distance(int __n, unsigned __a, unsigned __b) {
  if (__n == 8) return __distance(__n, __biased(__n, __a), __biased(__n, __b));
#if __CUDA_ARCH__ >= 900
  return __sub(__n, __maxs(__n, __a, __b), __mins(__n, __a, __b));
#else
  return __nvvm_prmt(__nv_sad(short(__a), short(__b), 0), __nv_sad(int(__a) >> 16, int(__b) >> 16, 0), 0x5410);
#endif
}
__OFFLOAD_WORD __total_signed_distance(int __n, unsigned __a, unsigned __b) {
  if (__n == 16) return __sum_of_halves(__signed_distance(__n, __a, __b));
  return __total_distance(__n, __biased(__n, __a), __biased(__n, __b));
}
__OFFLOAD_WORD __abs(int __n, unsigned __a) {
  if (__n == 8) return __distance(__n, __biased(__n, __a), __tops(__n));
  return (__a ^ __mask(__n, __a)) + (__mask(__n, __a) & __ones(__n));
}

// A signed lane that overflows does so towards the sign of __a.
__OFFLOAD_WORD __saturated(int __n, unsigned __result, unsigned __overflows, unsigned __a) {
  return __choose(__mask(__n, __overflows), __mask(__n, __a) ^ ~__tops(__n), __result);
}
__OFFLOAD_WORD __addss(int __n, unsigned __a, unsigned __b) {
  unsigned __sum = __add(__n, __a, __b);
  return __saturated(__n, __sum, __logic<~(__x ^ __y) & (__x ^ __z)>(__a, __b, __sum), __a);
}
__OFFLOAD_WORD __subss(int __n, unsigned __a, unsigned __b) {
  unsigned __difference = __sub(__n, __a, __b);
  return __saturated(__n, __difference, __logic<(__x ^ __y) & (__x ^ __z)>(__a, __b, __difference), __a);
}
__OFFLOAD_WORD __addus(int __n, unsigned __a, unsigned __b) { return __minu(__n, __a, ~__b) + __b; }
__OFFLOAD_WORD __subus(int __n, unsigned __a, unsigned __b) { return __maxu(__n, __a, __b) - __b; }
}  // namespace __offload_packed

#define __OFFLOAD_WIDTH(name, bits, parameters, value) \
  __OFFLOAD_WORD __nv_v##name parameters { using namespace __offload_packed; enum { __n = bits }; return value; }
#define __OFFLOAD_WIDTHS(name, ...) __OFFLOAD_WIDTH(name##2, 16, __VA_ARGS__) __OFFLOAD_WIDTH(name##4, 8, __VA_ARGS__)
#define __OFFLOAD_UNARY(name, value) __OFFLOAD_WIDTHS(name, (unsigned __a), value)
#define __OFFLOAD_BINARY(name, value) __OFFLOAD_WIDTHS(name, (unsigned __a, unsigned __b), value)
#define __OFFLOAD_SAME(name) __OFFLOAD_BINARY(name, __##name(__n, __a, __b))
#define __OFFLOAD_TEST(name, test) \
  __OFFLOAD_BINARY(cmp##name, __mask(__n, test)) __OFFLOAD_BINARY(set##name, __flag(__n, test))

__OFFLOAD_SAME(add) __OFFLOAD_SAME(addss) __OFFLOAD_SAME(addus)
__OFFLOAD_SAME(sub) __OFFLOAD_SAME(subss) __OFFLOAD_SAME(subus)
__OFFLOAD_SAME(maxs) __OFFLOAD_SAME(maxu) __OFFLOAD_SAME(mins) __OFFLOAD_SAME(minu)
__OFFLOAD_UNARY(neg, __neg(__n, __a))
__OFFLOAD_UNARY(abs, __abs(__n, __a))
// The lowest number alone comes out negative, and its complement is the highest.
__OFFLOAD_UNARY(negss, __neg(__n, __a) ^ __mask(__n, __neg(__n, __a) & __a))
__OFFLOAD_UNARY(absss, __abs(__n, __a) ^ __mask(__n, __abs(__n, __a)))
__OFFLOAD_BINARY(haddu, __mean_down(__n, __a, __b))
__OFFLOAD_BINARY(avgu, __mean_up(__n, __a, __b))
__OFFLOAD_BINARY(avgs, __signed_mean(__n, __a, __b))
__OFFLOAD_BINARY(absdiffu, __distance(__n, __a, __b))
__OFFLOAD_BINARY(absdiffs, __signed_distance(__n, __a, __b))
__OFFLOAD_BINARY(sadu, __total_distance(__n, __a, __b))
__OFFLOAD_BINARY(sads, __total_signed_distance(__n, __a, __b))
__OFFLOAD_TEST(eq, __eq(__n, __a, __b)) __OFFLOAD_TEST(ne, __ne(__n, __a, __b))
__OFFLOAD_TEST(gts, __gts(__n, __a, __b)) __OFFLOAD_TEST(lts, __gts(__n, __b, __a))
__OFFLOAD_TEST(ges, __ges(__n, __a, __b)) __OFFLOAD_TEST(les, __ges(__n, __b, __a))
__OFFLOAD_TEST(gtu, __gtu(__n, __a, __b)) __OFFLOAD_TEST(ltu, __gtu(__n, __b, __a))
__OFFLOAD_TEST(geu, __geu(__n, __a, __b)) __OFFLOAD_TEST(leu, __geu(__n, __b, __a))

#undef __OFFLOAD_TEST
#undef __OFFLOAD_SAME
#undef __OFFLOAD_BINARY
#undef __OFFLOAD_UNARY
#undef __OFFLOAD_WIDTHS
#undef __OFFLOAD_WIDTH
#undef __OFFLOAD_EXTREME
#undef __OFFLOAD_FOR_HALVES
#undef __OFFLOAD_ARITHMETIC
#undef __OFFLOAD_WORD
