// Runs our AMD warp functions and groups on a model of a wavefront, against CUDA's rules worked out for each lane.
// The lanes are coroutines. They meet at each ballot and permute, and a lane that has returned is inactive.
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <type_traits>
#include <vector>

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
static dim3 threadIdx, blockIdx(0, 0, 0), blockDim(LANES), gridDim;
static ucontext_t scheduler, lanes[LANES];
static bool running[LANES], active[LANES];
static int offered[LANES], visible[LANES], self, checks;

static void meet(int value) {
  offered[self] = value;
  swapcontext(&lanes[self], &scheduler);
}
static unsigned __lane_id() { return self; }
static unsigned long long __builtin_amdgcn_ballot_w64(int predicate) {
  meet(predicate);
  unsigned long long bits = 0;
  for (int lane = 0; lane < LANES; ++lane) bits |= (active[lane] && visible[lane] ? 1ull : 0) << lane;
  return bits;
}
static int __builtin_amdgcn_ds_bpermute(int address, int value) {
  meet(value);
  int lane = address / 4 % LANES;
  return active[lane] ? visible[lane] : 0;
}
template <unsigned Bits> static unsigned add_distances(unsigned x, unsigned y, unsigned sum) {
  for (unsigned mask = (1u << Bits) - 1; x || y; x >>= Bits, y >>= Bits) sum += abs(int(x & mask) - int(y & mask));
  return sum;
}
#define __builtin_amdgcn_sad_u8 add_distances<8>
#define __builtin_amdgcn_sad_u16 add_distances<16>
static void __syncthreads() { meet(0); }
#define __builtin_amdgcn_fence(...)
#define __builtin_amdgcn_wave_barrier()
#define __builtin_amdgcn_s_sleep(...)
#define __is_integral(T) std::is_integral<T>::value
#define __device__
#define __shared__ static
#define __OFFLOAD_CUDA_SOURCE__
#include "../amd_device/__offload_lanes.h"
#include "../amd_device/__offload_packed.h"
#include "__offload_device_names.h"
#include "cooperative_groups/scan.h"
extern "C" void __ockl_grid_sync() { abort(); }
namespace cg = cooperative_groups;

#define SAME(ours, expected)                                                                              \
  if (long long a = (ours), b = (expected); ++checks, a != b)                                             \
  printf("line %d, lane %d: %s is %lld, not %lld\n", __LINE__, self, #ours, a, b), exit(1)

static void launch(void (*kernel)()) {
  static char stacks[LANES][1 << 16];
  static void (*body)();
  body = kernel;
  for (int lane = 0; lane < LANES; ++lane) {
    getcontext(&lanes[lane]);
    lanes[lane].uc_stack = {stacks[lane], 0, sizeof stacks[lane]};
    lanes[lane].uc_link = &scheduler;
    makecontext(&lanes[lane], [] { body(), running[self] = false; }, 0);
    running[lane] = true;
  }
  while (std::count(running, running + LANES, true)) {
    for (self = 0; self < LANES; ++self)
      if (running[self]) threadIdx = dim3(self, 0, 0), swapcontext(&scheduler, &lanes[self]);
    std::copy(running, running + LANES, active);
    std::copy(offered, offered + LANES, visible);
  }
}

static int value(int thread) { return thread * thread * 7 % 101 - 50; }
static bool chosen(int thread) { return thread % 3 == 0 || thread == 37; }

// The threads of this one's warp that satisfy `test`.
template <class F> static std::vector<int> mates(F test) {
  std::vector<int> found;
  for (int thread = self / 32 * 32; thread < self / 32 * 32 + 32; ++thread)
    if (test(thread)) found.push_back(thread);
  return found;
}
static unsigned mask(const std::vector<int> &threads) {
  unsigned bits = 0;
  for (int thread : threads) bits |= 1u << thread % 32;
  return bits;
}
static int sum(const std::vector<int> &threads, int below = LANES) {
  int total = 0;
  for (int thread : threads) total += thread < below ? value(thread) : 0;
  return total;
}

static void shuffles() {
  for (int width = 1; width <= 32; width *= 2)
    for (int by = 0; by < 32; ++by) {
      int first = self / width * width, rank = self - first;
      SAME(__shfl_sync(~0u, value(self), by, width), value(first + by % width));
      SAME(__shfl_up_sync(~0u, value(self), by, width), value(rank - by < 0 ? self : self - by));
      SAME(__shfl_down_sync(~0u, value(self), by, width), value(rank + by >= width ? self : self + by));
      SAME(__shfl_xor_sync(~0u, value(self), by, width), value((self ^ by) >= first + width ? self : self ^ by));
    }
  SAME(__shfl_sync(~0u, self * 0x100000001ll, 3), (self / 32 * 32 + 3) * 0x100000001ll);
  SAME(__shfl_sync(~0u, self + 0.5, -1) * 2, (self | 31) * 2 + 1);
  int total = value(self);
  for (int by = warpSize / 2; by; by /= 2) total += __shfl_xor_sync(0xffffffff, total, by);
  SAME(total, sum(mates([](int) { return true; })));
}

static void votes() {
  SAME(__ballot_sync(~0u, chosen(self)), mask(mates(chosen)));
  SAME(__any_sync(~0u, self == 37), self >= 32);
  SAME(__all_sync(~0u, self != 37), self < 32);
  SAME(__uni_sync(~0u, self == 37), self < 32);
  SAME(__match_any_sync(~0u, self % 5 * 0x100000000ll), mask(mates([](int t) { return t % 5 == self % 5; })));
  int same;
  SAME(__match_all_sync(~0u, self == 37, &same), self < 32 ? ~0u : 0);
  SAME(same, self < 32);
  SAME(__reduce_add_sync(~0u, value(self)), sum(mates([](int) { return true; })));
  SAME(__reduce_min_sync(~0u, self - 1), self / 32 * 32 - 1);
  SAME(__reduce_max_sync(~0u, self - 1u), self < 32 ? ~0u : 62);
}

static void some_lanes() {
  if (!chosen(self)) return;
  auto members = mates(chosen);
  int rank = std::find(members.begin(), members.end(), self) - members.begin(), size = members.size();
  SAME(__activemask(), mask(members));
  SAME(__all_sync(~0u, 1), 1);
  auto group = cg::coalesced_threads();
  SAME(group.thread_rank(), rank);
  SAME(group.size(), size);
  SAME(group.shfl(self, 2), members[2]);
  SAME(group.shfl_down(self, 2), rank + 2 < size ? members[rank + 2] : self);
  SAME(group.ballot(rank % 2), 0xaaaaaaaa & ((1u << size) - 1));
  SAME(cg::inclusive_scan(group, value(self)), sum(members, self + 1));
  SAME(cg::reduce(group, value(self), cg::plus<int>()), sum(members));
}

static void masked_reduction() {
  if (chosen(self)) SAME(__reduce_add_sync(mask(mates(chosen)), value(self)), sum(mates(chosen)));
}

template <int Size> static void tiles() {
  auto block = cg::this_thread_block();
  cg::thread_block_tile<Size> tile = cg::tiled_partition<Size>(block);
  auto members = mates([](int t) { return t / Size == self / Size; });
  SAME(tile.thread_rank(), self % Size);
  SAME(tile.meta_group_rank(), self / Size);
  SAME(tile.meta_group_size(), LANES / Size);
  SAME(tile.ballot(chosen(self)), (mask(mates(chosen)) & mask(members)) >> members[0] % 32);
  SAME(tile.any(self == 37), self / Size == 37 / Size);
  SAME(cg::reduce(tile, value(self), cg::plus<int>()), sum(members));
  SAME(cg::reduce(tile, self, cg::greater<int>()), members.back());
  SAME(cg::exclusive_scan(tile, value(self)), sum(members, self));
  cg::thread_group sliced = tile;
  SAME(sliced.thread_rank() + 100 * sliced.size(), self % Size + 100 * Size);
  SAME(cg::tiled_partition(block, Size).__mask, mask(members));
  SAME(cg::binary_partition(tile, self % 2).thread_rank(), self % Size / 2);
  auto labelled = cg::labeled_partition(tile, self % 4);
  SAME(labelled.size(), Size / 4);
  SAME(labelled.meta_group_rank(), self % 4);
}

int main() {
  for (auto kernel : {shuffles, votes, some_lanes, masked_reduction, tiles<4>, tiles<16>, tiles<32>}) launch(kernel);
  SAME(__vaddss4(0x7f8001ff, 0x01ff01ff), 0x7f8002fe);
  SAME(__vaddus2(0xffff0001, 0x00010001), 0xffff0002);
  SAME(__vsubus4(0x01020304, 0x02020202), 0x00000102);
  SAME(__vsub4(0x01020304, 0x02020202), 0xff000102);
  SAME(__vavgs4(0x01ff7f80, 0x02fe7f80), 0x02fe7f80);
  SAME(__vhaddu2(0x0001ffff, 0x0002ffff), 0x0001ffff);
  SAME(__vabsss2(0x8000ffff), 0x7fff0001);
  SAME(__vcmplts4(0xff000102, 0x01000201), 0xff00ff00);
  SAME(__vsetltu4(0xff000102, 0x01000201), 0x00000100);
  SAME(__vsadu4(0xff000102, 0x01000201), 256);
  SAME(__dp4a(int(0xff020304), 0x05060708, 1), -5 + 12 + 21 + 32 + 1);
  SAME(__dp2a_hi(0xffff0002u, 0x05060708u, 1u), 65535 * 5 + 2 * 6 + 1);
  printf("%d checks\n", checks);
}
