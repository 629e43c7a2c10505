#include "symbols.h"

#include <charconv>

namespace ptx {

static Slot add_slot(size_t &end, const Declaration &declared) {
  size_t offset = aligned(end, declared.alignment);
  end = offset + declared.size;
  return {offset, declared.size};
}

// Whether `%r<range>` declares `name`, where `name` starts with `%r`.
static bool is_in_range(Name name, const Declaration &declared) {
  Word number;
  auto [end, error] = std::from_chars(name.begin() + declared.name.size(), name.end(), number);
  return error == std::errc{} && end == name.end() && number < declared.range;
}

Symbols::Symbols(Function &function, const Body &body) : function(function), body_(body) {
  for (const Declaration &each : function.syntax.results)
    function.results.push_back((known_[{-1, each.name}] = in_frame(each)).slot);
  for (const Declaration &each : function.syntax.parameters) {
    Symbol &symbol = known_[{-1, each.name}];
    if (function.syntax.is_kernel) {
      Slot slot = add_slot(function.parameter_bytes, each);
      symbol = {each.space, {0, function.program->constant(first_kernel_parameter + slot.offset)}, 64, slot};
    } else {
      symbol = in_frame(each);
    }
    function.parameters.push_back(symbol.slot);
  }
}

const Symbols::Symbol *Symbols::find(Name name, int scope) {
  for (; scope >= 0; scope = body_.scopes[scope].parent) {
    if (auto found = known_.find({scope, name}); found != known_.end()) return &found->second;
    for (size_t length = name.size(); length; --length) {
      auto found = body_.scopes[scope].declarations.find(name.substr(0, length));
      if (found != body_.scopes[scope].declarations.end() &&
          (found->second.range ? is_in_range(name, found->second) : length == name.size()))
        return &(known_[{scope, name}] = define(found->second));
      if (!std::isdigit(name[length - 1])) break;
    }
  }
  if (auto found = known_.find({-1, name}); found != known_.end()) return &found->second;
  auto symbol = outside(name);
  return symbol ? &(known_[{-1, name}] = *symbol) : nullptr;
}

std::optional<Symbols::Symbol> Symbols::outside(Name name) {
  Program &program = *function.program;
  if (const Global *global = program.find(*function.source, name)) {
    Name space = global->variable ? global->variable->declared.space : "";
    return Symbol{space, {0, program.constant(program.address_of(*global))}};
  }
  if (auto value = special_register(name))
    return Symbol{"", preset([=](const Warp &warp, const Frame &, int lane) { return value(warp, lane); })};
  return std::nullopt;
}

Symbols::Symbol Symbols::define(const Declaration &declared) {
  if (declared.space == "local" || declared.space == "param") return in_frame(declared);
  if (declared.space != "reg") {
    Variable variable{function.source, declared};
    return {declared.space, {0, function.program->constant(function.program->place(variable))}};
  }
  Symbol symbol{declared.space, {function.rows}, declared.type.bits * declared.type.count};
  function.rows += symbol.bits == 128 ? 2 : 1;
  return symbol;
}

Symbols::Symbol Symbols::in_frame(const Declaration &declared) {
  if (declared.space == "reg") throw Fault(Code::invalid_ptx, "a parameter in a register is not supported");
  Slot slot = add_slot(function.frame_bytes, declared);
  auto address = [=](const Warp &, const Frame &frame, int) { return first_local_address + frame.base + slot.offset; };
  return {declared.space, preset(address), 64, slot};
}

Operand Symbols::preset(std::function<Word(const Warp &, const Frame &, int)> value) {
  function.presets.emplace_back(function.rows, std::move(value));
  return {function.rows++};
}

std::optional<uint32_t> Symbols::label(Name name, int scope) const {
  for (; scope >= 0; scope = body_.scopes[scope].parent)
    if (body_.scopes[scope].labels.count(name)) return body_.scopes[scope].labels.at(name);
  return std::nullopt;
}

const std::vector<Name> *Symbols::branch_table(Name name, int scope) const {
  for (; scope >= 0; scope = body_.scopes[scope].parent)
    if (body_.scopes[scope].branch_tables.count(name)) return &body_.scopes[scope].branch_tables.at(name);
  return nullptr;
}

}  // namespace ptx
