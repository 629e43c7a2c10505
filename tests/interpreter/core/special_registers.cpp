#include "symbols.h"

namespace ptx {

namespace {

using Vector = Extent (*)(const Warp &, int);
using Scalar = Word (*)(const Warp &, int);

const Shape &shape(const Warp &warp) { return warp.block.launch.shape; }

Extent in_clusters(Extent blocks, const Warp &warp) {
  for (int axis = 0; axis < 3; ++axis) blocks[axis] /= shape(warp).cluster[axis];
  return blocks;
}

Word workspace(const Warp &warp) {
  return shape(warp).is_cooperative ? reinterpret_cast<Word>(warp.block.launch.workspace) : 0;
}

constexpr std::pair<Name, Vector> vectors[] = {
    {"%tid", [](const Warp &warp, int lane) { return coordinates(warp.index * warp_size + lane, shape(warp).block); }},
    {"%ntid", [](const Warp &warp, int) { return shape(warp).block; }},
    {"%ctaid", [](const Warp &warp, int) { return warp.block.index; }},
    {"%nctaid", [](const Warp &warp, int) { return shape(warp).grid; }},
    {"%clusterid", [](const Warp &warp, int) { return in_clusters(warp.block.index, warp); }},
    {"%nclusterid", [](const Warp &warp, int) { return in_clusters(shape(warp).grid, warp); }},
    {"%cluster_ctaid", [](const Warp &warp, int) { return coordinates(warp.block.rank, shape(warp).cluster); }},
    {"%cluster_nctaid", [](const Warp &warp, int) { return shape(warp).cluster; }},
};

constexpr std::pair<Name, Scalar> scalars[] = {
    {"WARP_SZ", [](const Warp &, int) -> Word { return warp_size; }},
    {"%laneid", [](const Warp &, int lane) -> Word { return lane; }},
    {"%warpid", [](const Warp &warp, int) -> Word { return warp.index; }},
    {"%nwarpid", [](const Warp &, int) -> Word { return 64; }},
    {"%smid", [](const Warp &, int) -> Word { return 0; }},
    {"%nsmid", [](const Warp &, int) -> Word { return 1; }},
    {"%lanemask_eq", [](const Warp &, int lane) { return Word{1} << lane; }},
    {"%lanemask_lt", [](const Warp &, int lane) { return low_bits(lane); }},
    {"%lanemask_le", [](const Warp &, int lane) { return low_bits(lane + 1); }},
    {"%lanemask_gt", [](const Warp &, int lane) { return all_lanes & ~low_bits(lane + 1); }},
    {"%lanemask_ge", [](const Warp &, int lane) { return all_lanes & ~low_bits(lane); }},
    {"%dynamic_smem_size", [](const Warp &warp, int) -> Word { return shape(warp).shared; }},
    {"%cluster_ctarank", [](const Warp &warp, int) -> Word { return warp.block.rank; }},
    {"%cluster_nctarank", [](const Warp &warp, int) { return volume(shape(warp).cluster); }},
    {"%is_explicit_cluster", [](const Warp &warp, int) -> Word { return warp.block.launch.has_clusters; }},
    // Cooperative groups keep their scratch memory here. With -G, even a tile that needs none asks for it.
    {"%reserved_smem_offset_1", [](const Warp &, int) { return shared_address(2); }},
    // Cooperative groups read the address of the grid's workspace from these.
    {"%envreg1", [](const Warp &warp, int) { return workspace(warp) >> 32; }},
    {"%envreg2", [](const Warp &warp, int) { return workspace(warp) & low_bits(32); }},
};

}  // namespace

std::function<Word(const Warp &, int)> special_register(Name name) {
  for (auto [known, value] : scalars)
    if (name == known) return value;
  for (auto [known, value] : vectors)
    if (name.size() == known.size() + 2 && name.starts_with(known) && Name("xyz").find(name.back()) != Name::npos)
      return [value = value, axis = name.back() - 'x'](const Warp &warp, int lane) { return value(warp, lane)[axis]; };
  return nullptr;
}

}  // namespace ptx
