// A device that runs each kernel's PTX to its end when it is launched. Its capability is that of the program's PTX.
#pragma once

#include "../../interpreter/core/interpreter.h"
#include "recorder.h"

namespace {
namespace device {

constexpr bool needs_guard_pages = false;  // it checks each access
int fault, newest_sm;

std::map<const Module *, std::unique_ptr<ptx::Module>> &modules() {
  static auto *all = new std::map<const Module *, std::unique_ptr<ptx::Module>>;
  return *all;
}

ptx::Module &loaded(const Module *module) {
  auto &found = modules()[module];
  if (found) return *found;
  std::vector<std::string_view> texts;
  for (const char *fatbin : module->images_with_ptx())
    if (auto image = ptx::newest_ptx(fatbin)) texts.push_back(image->ptx);
  if (texts.empty()) throw ptx::Fault(ptx::Code::invalid_ptx, "the fatbin holds no uncompressed PTX");
  return *(found = ptx::Module::load(texts));
}

int capability() { return newest_sm ? newest_sm : 80; }

void notice(const Module *module) {
  for (const char *fatbin : module->images_with_ptx())
    if (auto image = ptx::newest_ptx(fatbin)) newest_sm = std::max(newest_sm, image->sm);
}

void unload(const Module *module) { ptx::lock(), modules().erase(module); }
void allow(void *start, size_t size) { ptx::lock(), ptx::declare_memory(start, size); }
void forbid(void *start) { ptx::lock(), ptx::forget_memory(start); }

// As on a GPU, a launch reports only a shape that is wrong. A fault in the kernel shows in later calls.
int run(const Entry &kernel, const Launch &how) {
  auto lock = ptx::lock();
  if (fault) return fault;
  try {
    loaded(kernel.module)
        .launch(kernel.name, {how.grid, how.block, how.shared, how.cluster, how.is_cooperative}, how.arguments);
  } catch (const ptx::Fault &error) {
    std::fprintf(stderr, "interpreter: %s\n", error.what());
    if (error.code == ptx::Code::invalid_configuration) return int(error.code);
    fault = int(error.code);
  }
  return 0;
}

char *address(const Entry &variable) {
  auto lock = ptx::lock();
  auto found = loaded(variable.module).variable(variable.name);
  if (found && found->size >= variable.storage.size()) return static_cast<char *>(found->start);
  std::fprintf(stderr, "interpreter: the PTX has no variable %s of the registered size\n", variable.name.c_str());
  std::abort();
}

void *place_managed(const Module *module, const char *name) {
  auto lock = ptx::lock();
  auto found = loaded(module).variable(name);
  return found && found->is_managed ? found->start : nullptr;
}

}  // namespace device
}  // namespace
