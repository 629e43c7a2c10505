#include "system_calls.h"

#include <cstdio>
#include <cstring>
#include <set>

namespace ptx {

namespace {

struct Thread {
  Group &group;
  int lane;

  Word read(Word address, size_t size) const {
    Word value = 0;
    std::memcpy(&value, Accesses(group, Space::generic, size, false).at(address, lane), size);
    return value;
  }

  std::string text(Word address) const {
    if (!address) return "(null)";
    std::string found;
    while (char c = read(address++, 1)) found += c;
    return found;
  }
};

template <class Value>
std::string formatted(const std::string &conversion, Value value) {
  std::string text(std::snprintf(nullptr, 0, conversion.c_str(), value), 0);
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

// Returns the number of arguments that it took, as CUDA's printf does.
Word print(const Thread &thread, Word format_at, Word arguments) {
  if (!format_at) return -1;
  std::string format = thread.text(format_at), out;
  Word count = 0;
  auto next = [&](size_t size) {
    return ++count, arguments = aligned(arguments, size) + size, thread.read(arguments - size, size);
  };
  for (size_t at = 0; at < format.size(); ++at) {
    size_t end = format[at] == '%' ? format.find_first_not_of("#0- +123456789.*hlzjt", at + 1) : format.npos;
    if (end == format.npos) {
      out += format[at];
      continue;
    }
    std::string conversion;
    for (; at < end; ++at) conversion += format[at] == '*' ? std::to_string(int(next(4))) : std::string(1, format[at]);
    char letter = format[end];
    bool is_long = conversion.find_first_of("lzjt") != conversion.npos;
    conversion += letter;
    if (letter == '%') out += '%';
    else if (letter == 's') out += formatted(conversion, thread.text(next(8)).c_str());
    else if (std::strchr("aAeEfFgG", letter)) out += formatted(conversion, as_double(next(8)));
    else if (std::strchr("cdiouxXp", letter)) out += formatted(conversion, next(is_long || letter == 'p' ? 8 : 4));
    else throw Fault(Code::illegal_instruction, "printf does not know " + conversion);
  }
  std::fwrite(out.data(), 1, out.size(), stdout);
  return count;
}

std::set<Word> &heap() {
  static auto *blocks = new std::set<Word>;
  return *blocks;
}

Word allocate(Word size, Word alignment) {
  void *block;
  if (size >> 31 || posix_memalign(&block, std::max<Word>(alignment, 16), size)) return 0;
  declare_memory(std::memset(block, 0xCD, size), size);
  return *heap().insert(reinterpret_cast<Word>(block)).first;
}

Word release(Word address) {
  if (address && !heap().erase(address))
    throw Fault(Code::illegal_address, "free of " + hex(address) + ", which malloc did not give");
  forget_memory(reinterpret_cast<void *>(address));
  std::free(reinterpret_cast<void *>(address));
  return 0;
}

// These are in libcudadevrt, whose names differ in their prefixes and suffixes from one version to the next.
bool launches(Name name) {
  return (name.starts_with("cuda") || name.starts_with("__cuda")) &&
         (name.find("GetParameterBuffer") != name.npos || name.find("LaunchDevice") != name.npos);
}

}  // namespace

void system_call(Name name, Group &group, const std::vector<Slot> &arguments, const std::vector<Slot> &results) {
  if (launches(name)) throw Fault(Code::illegal_instruction, "a launch from device code is not supported");
  for_each_lane(group.mask, [&](int lane) {
    Thread thread{group, lane};
    auto bytes = [&](const Slot &slot) { return group.warp.local_bytes(lane, group.frame.base + slot.offset); };
    Word given[5] = {}, result;
    for (size_t i = 0; i < std::min<size_t>(arguments.size(), 5); ++i)
      std::memcpy(&given[i], bytes(arguments[i]), std::min(arguments[i].size, sizeof(Word)));
    if (name == "vprintf") result = print(thread, given[0], given[1]);
    else if (name == "malloc") result = allocate(given[0], 16);
    else if (name == "__cuda_syscall_aligned_malloc") result = allocate(given[0], given[1]);
    else if (name == "free") result = release(given[0]);
    else if (name != "__assertfail") throw Fault(Code::illegal_instruction, "unknown function " + std::string(name));
    else
      throw Fault(Code::failed_assert, thread.text(given[1]) + ":" + std::to_string(given[2]) + ": " +
                                           thread.text(given[3]) + ": Assertion `" + thread.text(given[0]) +
                                           "` failed.");
    for (const Slot &slot : results) std::memcpy(bytes(slot), &result, std::min(slot.size, sizeof result));
  });
}

}  // namespace ptx
