// Runs a grid: one cluster of blocks after another, and several at a time where they wait for each other.
#include <algorithm>
#include <cfenv>
#include <cstring>
#include <fstream>

#include "machine.h"

namespace ptx {

namespace {

constexpr Word default_step_limit = 2'000'000'000, polls_before_another_cluster = 1 << 14, most_resident = 128;

Word step_limit() {
  const char *text = std::getenv("INTERPRETER_STEP_LIMIT");
  return text ? std::strtoull(text, nullptr, 10) : default_step_limit;
}

// A step is one instruction of one warp. Each launch adds a line to the file that the variable names.
void log_steps(Name kernel, Word steps) {
  if (const char *path = std::getenv("INTERPRETER_STEP_LOG"))
    std::ofstream(path, std::ios::app) << kernel << ' ' << steps << '\n';
}

std::optional<Extent> directive(const Function &kernel, Name name) {
  auto found = kernel.syntax.directives.find(name);
  if (found == kernel.syntax.directives.end()) return std::nullopt;
  Extent extent{1, 1, 1};
  std::copy_n(found->second.begin(), std::min<size_t>(found->second.size(), 3), extent.begin());
  return extent;
}

// The host program may round otherwise, or flush denormals.
struct DefaultArithmetic {
  DefaultArithmetic() { std::fegetenv(&saved), std::fesetenv(FE_DFL_ENV); }
  ~DefaultArithmetic() { std::fesetenv(&saved); }
  std::fenv_t saved;
};

}  // namespace

Block::Block(Launch &launch, Cluster &cluster, Extent index)
    : launch(launch), cluster(cluster), index(index), rank(cluster.blocks.size()) {
  Word threads = volume(launch.shape.block);
  for (; live_warps * warp_size < threads; ++live_warps) warps.emplace_back(*this, live_warps);
  cluster.live_threads += threads;
}

void Block::release_full_barriers() {
  for (Barrier &barrier : barriers) {
    if (!barrier.warps || barrier.warps < (barrier.expected ? barrier.expected / warp_size : live_warps)) continue;
    for (Warp *warp : barrier.parked) {
      if (barrier.result)
        for_each_lane(warp->parked, [&](int lane) { warp->output(lane, 0) = barrier.result(barrier); });
      warp->parked = 0;
    }
    barrier = {};
  }
}

Launch::Launch(Function &kernel, const Shape &asked, void **arguments)
    : kernel(kernel), shape(asked), parameters(kernel.parameter_bytes) {
  if (!volume(shape.cluster)) shape.cluster = directive(kernel, "reqnctapercluster").value_or(Extent{});
  has_clusters = volume(shape.cluster);
  if (!has_clusters) shape.cluster = {1, 1, 1};
  check_shape();
  for (const Slot &slot : kernel.parameters) std::memcpy(parameters.data() + slot.offset, *arguments++, slot.size);
  if (shape.is_cooperative) declare_memory(workspace, sizeof workspace);
}

Launch::~Launch() { forget_memory(workspace); }

void Launch::check_shape() {
  Word most_threads = volume(directive(kernel, "maxntid").value_or(Extent{1024, 1, 1}));
  bool fits = volume(shape.grid) && shape.grid[0] <= INT32_MAX && std::max(shape.grid[1], shape.grid[2]) <= 65535;
  fits &= volume(shape.block) && volume(shape.block) <= std::min<Word>(most_threads, 1024) && shape.block[2] <= 64;
  fits &= directive(kernel, "reqntid").value_or(shape.block) == shape.block;
  fits &= directive(kernel, "reqnctapercluster").value_or(shape.cluster) == shape.cluster;
  fits &= shape.shared <= 227 << 10 && volume(shape.cluster) <= 8;
  for (int axis = 0; axis < 3; ++axis) fits &= shape.grid[axis] % shape.cluster[axis] == 0;
  if (kernel.syntax.directives.count("blocksareclusters"))
    throw Fault(Code::illegal_instruction, "unknown directive .blocksareclusters");
  if (!fits)
    throw Fault(Code::invalid_configuration, "the launch's shape does not suit " + std::string(kernel.syntax.name));
}

void Launch::start(Cluster &cluster, Word number) {
  Extent clusters;
  for (int axis = 0; axis < 3; ++axis) clusters[axis] = shape.grid[axis] / shape.cluster[axis];
  Extent outer = coordinates(number, clusters);
  for (Word rank = 0; rank < volume(shape.cluster); ++rank) {
    Extent index = coordinates(rank, shape.cluster);
    for (int axis = 0; axis < 3; ++axis) index[axis] += outer[axis] * shape.cluster[axis];
    cluster.blocks.emplace_back(*this, cluster, index);
  }
}

// Returns whether the cluster has ended.
bool Launch::take_turns(Cluster &cluster) {
  Word before = steps;
  for (Block &block : cluster.blocks)
    for (Warp &warp : block.warps) warp.run_a_while();
  if (steps == before)
    throw Fault(Code::launch_failure, "deadlock in " + std::string(kernel.syntax.name) + ": every thread waits");
  return !cluster.live_threads;
}

void Launch::run() {
  DefaultArithmetic arithmetic;
  Word total = volume(shape.grid) / volume(shape.cluster), started = 0, limit = step_limit();
  std::list<Cluster> resident;
  while (started < total || !resident.empty()) {
    bool is_stuck = polls > polls_before_another_cluster && resident.size() < most_resident;
    if (started < total && (resident.empty() || shape.is_cooperative || is_stuck)) {
      start(resident.emplace_back(), started++);
      polls = 0;
      continue;
    }
    if (resident.remove_if([&](const Cluster &each) { return take_turns(const_cast<Cluster &>(each)); })) polls = 0;
    if (steps > limit)
      throw Fault(Code::step_limit,
                  std::string(kernel.syntax.name) + " passed the step limit of " + std::to_string(limit));
  }
  log_steps(kernel.syntax.name, steps);
}

}  // namespace ptx
