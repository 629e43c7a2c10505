// A device that runs no kernel.
#pragma once

#include "managed_variables.h"
#include "recorder.h"

namespace {
namespace device {

constexpr bool needs_guard_pages = false;
int fault;

inline int capability() { return 80; }
inline const char *arch() { return "gfx90a"; }
inline int wavefront() { return 64; }
inline void share_managed(Module *, const char *, void *) {}
inline void notice(Module *) {}
inline void unload(Module *) {}
inline void allow(void *, size_t) {}
inline void forbid(void *) {}
inline int run(const Entry &, const Launch &) { return 0; }
inline char *address(Entry &variable) { return variable.storage.data(); }

// As the driver does, from a cubin or else from PTX. Returns null unless that has the variable, marked as managed.
inline void *place_managed(Module *module, const char *name) {
  if (auto cubin = first_entry(module->image, EntryKind::cubin); !cubin.empty())
    return managed_from_cubin(cubin.data(), name);
  for (const char *fatbin : module->images_with_ptx())
    if (void *block = managed_from_ptx(first_entry(fatbin, EntryKind::ptx), name)) return block;
  return nullptr;
}

}  // namespace device
}  // namespace
