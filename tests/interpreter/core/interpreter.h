// What a stand-in runtime needs to run kernels. Device memory is host memory that has been declared here.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ptx {

// The numbers are those of cudaError_t and CUresult.
enum class Code {
  invalid_configuration = 9,
  invalid_ptx = 218,
  illegal_address = 700,
  step_limit = 702,
  failed_assert = 710,
  illegal_instruction = 715,
  misaligned_address = 716,
  launch_failure = 719,
};

struct Fault : std::runtime_error {
  Fault(Code code, const std::string &text) : runtime_error(text), code(code) {}
  Code code;
};

// Hold this around every call below. It is recursive since a program's own `free` may call the runtime.
std::unique_lock<std::recursive_mutex> lock();

void declare_memory(void *start, size_t size, bool is_constant = false);
void forget_memory(void *start);

using Extent = std::array<uint32_t, 3>;

struct Shape {
  Extent grid, block;
  size_t shared = 0;
  Extent cluster = {0, 0, 0};  // zeros leave it to the kernel
  bool is_cooperative = false;
};

struct Storage {
  void *start;
  size_t size;
  bool is_managed;
};

class Module {
 public:
  // Several texts are linked, as nvlink links the sources of relocatable device code.
  static std::unique_ptr<Module> load(const std::vector<std::string_view> &texts);
  virtual ~Module() = default;
  virtual bool has_kernel(const std::string &name) const = 0;
  virtual std::optional<Storage> variable(const std::string &name) const = 0;
  // Returns once the kernel has ended, or throws a Fault.
  virtual void launch(const std::string &kernel, const Shape &shape, void **arguments) = 0;
};

struct Image {
  int sm;
  std::string_view ptx;
};

// The PTX for the newest architecture in a fatbin, if it holds any that is not compressed.
std::optional<Image> newest_ptx(const char *fatbin);

}  // namespace ptx
