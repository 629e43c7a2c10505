// Gives a __managed__ variable its memory and its initial value, from a fatbin that is not compressed.
#pragma once

#include <elf.h>

#include <algorithm>

#include "managed_memory.h"
#include "recorder.h"

namespace {

enum class EntryKind : uint16_t { ptx = 1, cubin = 2 };

// Empty if the fatbin has no such entry.
inline std::string_view first_entry(const char *fatbin, EntryKind kind) {
  constexpr uint64_t compressed = 0xF000;
  const char *entry = fatbin + read_at<uint16_t>(fatbin + 6), *end = entry + read_at<uint64_t>(fatbin + 8);
  while (entry < end) {
    std::string_view data(entry + read_at<uint32_t>(entry + 4), read_at<uint64_t>(entry + 8));
    if (read_at<EntryKind>(entry) == kind && !(read_at<uint64_t>(entry + 40) & compressed)) return data;
    entry = data.data() + data.size();
  }
  return {};
}

// These two return null unless the code defines the variable, and marks it as managed.
inline void *managed_from_cubin(const char *elf, const char *name) {
  constexpr int is_managed = 4;
  auto header = read_at<Elf64_Ehdr>(elf);
  auto section = [&](int index) { return read_at<Elf64_Shdr>(elf + header.e_shoff + index * sizeof(Elf64_Shdr)); };
  int table = 0;
  while (section(table).sh_type != SHT_SYMTAB) ++table;
  for (size_t at = 0; at < section(table).sh_size; at += sizeof(Elf64_Sym)) {
    auto symbol = read_at<Elf64_Sym>(elf + section(table).sh_offset + at);
    if (std::strcmp(elf + section(section(table).sh_link).sh_offset + symbol.st_name, name) != 0) continue;
    if (!(symbol.st_other & is_managed)) return nullptr;
    Elf64_Shdr home = section(symbol.st_shndx);
    void *block = managed::allocate(symbol.st_size);
    if (home.sh_type == SHT_NOBITS) return std::memset(block, 0, symbol.st_size);
    return std::memcpy(block, elf + home.sh_offset + symbol.st_value, symbol.st_size);
  }
  return nullptr;
}

// The bits of one value in an initialiser. An address is zero, as it is in a cubin that has not been loaded.
inline uint64_t initial_bits(const std::string &word) {
  if (word.find('(') != word.npos) return 0;
  bool is_float = word.rfind("0f", 0) == 0 || word.rfind("0d", 0) == 0;
  return is_float ? std::strtoull(&word[2], nullptr, 16) : std::strtoull(&word[0], nullptr, 0);
}

// It reads a line such as `.visible .global .attribute(.managed) .align 4 .b8 name[8] = {1, 0, 0, 0, 2};`.
inline void *managed_from_ptx(std::string_view ptx, const char *name) {
  std::istringstream lines{std::string(ptx)};
  for (std::string line; std::getline(lines, line);) {
    if (line.find(".attribute(.managed)") == line.npos || line.rfind(".extern", 0) == 0) continue;
    std::replace_if(line.begin(), line.end(), [](char c) { return std::strchr("={,};", c); }, ' ');
    std::istringstream words(line);
    std::string type, word;
    while (words >> word && (word[0] == '.' || std::isdigit(word[0]))) type = word;
    size_t bracket = word.find('[');
    if (word.substr(0, bracket) != name) continue;
    size_t width = std::stoul(type.substr(2)) / 8;
    size_t size = width * (bracket == word.npos ? 1 : std::stoul(word.substr(bracket + 1)));
    auto *block = static_cast<char *>(std::memset(managed::allocate(size), 0, size));
    for (size_t at = 0; at < size && words >> word; at += width) {
      uint64_t bits = initial_bits(word);
      std::memcpy(block + at, &bits, width);
    }
    return block;
  }
  return nullptr;
}

}  // namespace
