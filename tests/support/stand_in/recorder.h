// The registration protocol that CUDA and HIP share. Each event is a line in $RECORD_TO/log, read by recording.py.
#pragma once

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <vector>

namespace {

struct Wrapper {
  uint32_t magic, version;
  const char *image;
  const char *const *prelinked;  // in version 2; it ends with a null
};

struct Protocol {
  uint32_t wrapper_magic;
  uintptr_t image_alignment;
  bool has_end_call;
  size_t (*image_size)(const char *image);  // 0 if it is not an image
};

struct Module {
  std::string key;
  const char *image = nullptr;
  std::vector<const char *> prelinked;  // the fatbin of each source, if nvcc's device link made the image
  bool ended = false, live = true;

  // That link leaves only cubins in the image.
  std::vector<const char *> images_with_ptx() const { return prelinked.empty() ? std::vector{image} : prelinked; }
};

struct Entry {
  Module *module;
  std::string name;
  bool is_kernel;
  std::vector<char> storage;  // a variable's device copy
};

using Extent = std::array<uint32_t, 3>;

struct Launch {
  Extent grid, block;
  size_t shared;
  void **arguments;
  Extent cluster = {};
  bool is_cooperative = false;
};

template <typename T>
T read_at(const char *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// nvcc 12 gives a kernel template one host address for all sources, and each registers it. The first one counts.
inline bool uses_cuda_12() {
  void *runtime = dlopen("libcudart.so.12", RTLD_LAZY | RTLD_NOLOAD);
  if (runtime) dlclose(runtime);
  return runtime;
}

class Recorder {
 public:
  explicit Recorder(Protocol protocol) : protocol_(protocol) {
    const char *folder = std::getenv("RECORD_TO");
    if (!folder) std::abort();
    folder_ = folder;
    log_.open(folder_ + "/log", std::ios::app);
  }

  void **begin(const void *pointer) {
    Lock lock(mutex_);
    // Modules are never freed, so a stale handle can't be taken for a new one.
    auto *module = new Module{std::to_string(getpid()) + "-" + std::to_string(modules_.size())};
    modules_[module] = module;
    const auto *wrapper = static_cast<const Wrapper *>(pointer);
    module->image = wrapper->image;
    size_t size = checked_size(wrapper);
    save(module->key, wrapper->image, size);
    Dl_info place{};
    write("module", module->key, dladdr(pointer, &place) ? place.dli_fname : "");
    if (size && wrapper->version == 2 && wrapper->prelinked)
      for (const char *const *each = wrapper->prelinked; *each; ++each) add_prelinked(*module, *each);
    return reinterpret_cast<void **>(module);
  }

  void end(void **handle) {
    Lock lock(mutex_);
    Module *module = live(handle, "End");
    if (!module) return;
    if (module->ended) write("fault", "End twice");
    module->ended = true;
  }

  void unregister(void **handle) {
    Lock lock(mutex_);
    Module *module = live(handle, "unregister");
    if (!module) return;
    if (protocol_.has_end_call && !module->ended) write("fault", "unregister before End");
    module->live = false;
    for (auto at = entries_.begin(); at != entries_.end();) at = at->second.module == module ? entries_.erase(at) : ++at;
    write("unregister", module->key);
  }

  template <typename... Details>
  void add(const std::string &kind, void **handle, const void *host, const char *name, size_t size, Details... more) {
    Lock lock(mutex_);
    Module *module = live(handle, "registration");
    if (!module) return;
    if (module->ended) write("fault", "registration after End:", name);
    if (!host) write("fault", "null host address:", name);
    auto [first, is_new] = entries_.emplace(host, Entry{module, name, kind == "kernel", std::vector<char>(size)});
    bool is_repeat = !is_new && first->second.name == name;
    // In nvcc's device link, each source that has a weak definition registers it.
    if (is_repeat && first->second.module == module && !module->prelinked.empty()) return;
    if (!is_new && !(is_repeat && kind == "kernel" && uses_cuda_12()))
      write("fault", "host address registered twice:", name);
    write(kind, module->key, name, more...);
  }

  Entry *kernel(const void *host, const char *call) { return find(host, true, call); }

  Entry *launch(const void *host, const Launch &how) {
    Lock lock(mutex_);
    Entry *entry = kernel(host, "launch");
    if (entry)
      write("launch", entry->module->key, entry->name, how.grid[0], how.grid[1], how.grid[2], how.block[0], how.block[1],
            how.block[2], how.shared);
    return entry;
  }

  Entry *symbol(const void *host, const char *call, size_t end = 0) {
    Lock lock(mutex_);
    Entry *entry = find(host, false, call);
    if (!entry) return nullptr;
    write("symbol", entry->module->key, entry->name, call);
    if (end <= entry->storage.size()) return entry;
    write("fault", call, "past the end of", entry->name);
    return nullptr;
  }

  void note_loaded(void **handle) {
    Lock lock(mutex_);
    Module *module = live(handle, "InitModule");
    if (module && !module->ended) write("fault", "InitModule before End");
    if (module) write("loaded", module->key);
  }

  void fault(const char *text) { write("fault", text); }

 private:
  using Lock = std::lock_guard<std::recursive_mutex>;

  void save(const std::string &name, const char *image, size_t size) {
    std::ofstream(folder_ + "/" + name, std::ios::binary).write(image, size);
  }

  void add_prelinked(Module &module, const char *image) {
    size_t size = protocol_.image_size(image);
    if (!size) return write("fault", "wrong magic in an image from before the link");
    std::string name = module.key + "." + std::to_string(module.prelinked.size());
    module.prelinked.push_back(image);
    save(name, image, size);
    write("prelinked", module.key, name);
  }

  size_t checked_size(const Wrapper *wrapper) {
    if (reinterpret_cast<uintptr_t>(wrapper) % alignof(Wrapper)) write("fault", "misaligned wrapper");
    if (wrapper->magic != protocol_.wrapper_magic) {
      write("fault", "wrong wrapper magic");
      return 0;
    }
    // nvcc's own device link writes version 2.
    if (wrapper->version != 1 && !(wrapper->version == 2 && wrapper->prelinked)) write("fault", "wrong wrapper version");
    if (reinterpret_cast<uintptr_t>(wrapper->image) % protocol_.image_alignment) write("fault", "misaligned image");
    size_t size = wrapper->image ? protocol_.image_size(wrapper->image) : 0;
    if (!size) write("fault", "wrong image magic");
    return size;
  }

  Module *live(void **handle, const char *call) {
    auto found = modules_.find(handle);
    if (found != modules_.end() && found->second->live) return found->second;
    write("fault", call, found == modules_.end() ? "with an unknown handle" : "after unregister");
    return nullptr;
  }

  Entry *find(const void *host, bool is_kernel, const char *call) {
    Lock lock(mutex_);
    auto found = entries_.find(host);
    if (found == entries_.end() || found->second.is_kernel != is_kernel) {
      write("fault", call, "of an unregistered address");
      return nullptr;
    }
    if (protocol_.has_end_call && !found->second.module->ended) write("fault", call, "before End:", found->second.name);
    return &found->second;
  }

  template <typename... Fields>
  void write(const std::string &event, const Fields &...fields) {
    Lock lock(mutex_);
    ((log_ << event) << ... << field(fields)) << std::endl;
  }

  template <typename T>
  static std::string field(const T &value) {
    std::ostringstream text;
    text << '\t' << value;
    return text.str();
  }

  Protocol protocol_;
  std::string folder_;
  std::ofstream log_;
  std::recursive_mutex mutex_;
  std::map<const void *, Module *> modules_;
  std::map<const void *, Entry> entries_;
};

}  // namespace
