// Stands before clang's header of this name, whose __ldg is a load that LLVM may move past any store, and whose loads
// with cache hints lack some types. The toolkit's own take their place.
#pragma once
#pragma clang system_header

#define __ldg __clang_ldg
#define __ldcg __clang_ldcg
#define __ldcs __clang_ldcs
#define __ldcv __clang_ldcv
#define __stwt __clang_stwt
#include_next <__clang_cuda_intrinsics.h>
#undef __ldg
#undef __ldcg
#undef __ldcs
#undef __ldcv
#undef __stwt

// Here clang's are kept, since the toolkit's are volatile and need not be.
#define __funnelshift_l __toolkit_funnelshift_l
#define __funnelshift_lc __toolkit_funnelshift_lc
#define __funnelshift_r __toolkit_funnelshift_r
#define __funnelshift_rc __toolkit_funnelshift_rc
// The toolkit's move a vector of bytes member by member, so a copy takes it apart only to put it together again.
// They get stand-ins, and __offload_intrinsics.h moves the real ones whole.
namespace __offload_unused {
template <class _Tp> struct __vector { _Tp x, y, z, w; };
}
#define char4 __offload_unused::__vector<signed char>
#define uchar4 __offload_unused::__vector<unsigned char>
#undef __SM_32_INTRINSICS_HPP__
#include <sm_32_intrinsics.hpp>
#undef char4
#undef uchar4
#undef __funnelshift_l
#undef __funnelshift_lc
#undef __funnelshift_r
#undef __funnelshift_rc
