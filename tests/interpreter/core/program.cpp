#include "program.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "machine.h"

namespace ptx {

static std::set<const Function *> &loaded_functions() {
  static auto *all = new std::set<const Function *>;
  return *all;
}

Function &function_at(Word address) {
  auto *function = reinterpret_cast<Function *>(address);
  if (!loaded_functions().count(function)) throw Fault(Code::illegal_address, "no function is at " + hex(address));
  return *function;
}

std::unique_ptr<Module> Module::load(const std::vector<Name> &texts) { return std::make_unique<Program>(texts); }

Program::Program(const std::vector<Name> &texts) {
  for (Name text : texts) link(sources_.emplace_back(text));
  for (Source &source : sources_)
    for (Function &function : source.functions) loaded_functions().insert(&function);
}

Program::~Program() {
  for (Source &source : sources_)
    for (Function &function : source.functions) loaded_functions().erase(&function);
  for (void *block : blocks_) forget_memory(block), std::free(block);
}

void Program::link(Source &source) {
  for (const FunctionSyntax &each : source.syntax.functions) {
    if (source.syntax.aliases.count(each.name)) continue;
    Function &function = source.functions.emplace_back(Function{this, &source, each});
    define(source, each.name, {each.body.empty() ? Linkage::external : each.linkage, &function});
  }
  for (const FunctionSyntax &each : source.syntax.functions)
    if (auto alias = source.syntax.aliases.find(each.name); alias != source.syntax.aliases.end())
      if (const Global *target = find(source, alias->second))
        define(source, each.name, {each.linkage, target->function});
  for (const Declaration &each : source.syntax.variables)
    define(source, each.name, {each.linkage, nullptr, &source.variables.emplace_back(Variable{&source, each})});
}

void Program::define(Source &source, Name name, Global global) {
  auto [kept, is_new] = (global.linkage == Linkage::internal ? source.internal : linked_).try_emplace(name, global);
  if (!is_new && global.linkage == Linkage::visible && kept->second.linkage == Linkage::visible)
    throw Fault(Code::invalid_ptx, std::string(name) + " is defined twice");
  if (global.linkage > kept->second.linkage) kept->second = global;
}

const Global *Program::find(const Source &source, Name name) const {
  for (const auto *names : {&source.internal, &linked_})
    if (auto found = names->find(name); found != names->end()) return &found->second;
  return nullptr;
}

// The host registers internal names too, and nvcc makes those unique among the sources.
const Global *Program::find_for_host(Name name) const {
  if (auto found = linked_.find(name); found != linked_.end() && found->second.linkage != Linkage::external)
    return &found->second;
  for (const Source &source : sources_)
    if (auto found = source.internal.find(name); found != source.internal.end()) return &found->second;
  return nullptr;
}

bool Program::has_kernel(const std::string &name) const {
  const Global *found = find_for_host(name);
  return found && found->function && found->function->syntax.is_kernel;
}

std::optional<Storage> Program::variable(const std::string &name) const {
  const Global *found = find_for_host(name);
  if (!found || !found->variable || found->variable->declared.space == "shared") return std::nullopt;
  const Declaration &declared = found->variable->declared;
  Word address = const_cast<Program *>(this)->address_of(*found);
  return Storage{reinterpret_cast<void *>(address), declared.size, declared.is_managed};
}

Word Program::address_of(const Global &global) {
  return global.function ? reinterpret_cast<Word>(global.function) : place(*global.variable);
}

Word Program::place(Variable &variable) {
  if (variable.address) return *variable.address;
  const Declaration &declared = variable.declared;
  bool is_extern = declared.linkage == Linkage::external;
  if (declared.space == "shared") {
    if (!is_extern) shared_sizes.push_back(declared.size);
    return variable.address.emplace(shared_address(is_extern ? 1 : shared_sizes.size() - 1));
  }
  if (is_extern) throw Fault(Code::invalid_ptx, std::string(declared.name) + " is not defined");
  size_t alignment = std::max<size_t>(declared.alignment, 256);
  void *block = blocks_.emplace_back(std::aligned_alloc(alignment, aligned(declared.size + 1, alignment)));
  declare_memory(std::memset(block, 0, declared.size), declared.size, declared.space == "const");
  // Before the initialiser, which may name the variable itself.
  variable.address = reinterpret_cast<Word>(block);
  initialise(variable, static_cast<char *>(block));
  return *variable.address;
}

void Program::initialise(const Variable &variable, char *bytes) {
  const Type &type = variable.declared.type;
  for (const Term &term : variable.declared.initial) {
    Word value = term.literal_as(type);
    if (term.kind == Term::name) {
      const Global *named = find(*variable.source, term.text);
      if (!named) throw Fault(Code::invalid_ptx, std::string(term.text) + " is not declared");
      Word address = address_of(*named);
      bool is_shared = named->variable && named->variable->declared.space == "shared";
      value += term.is_generic && is_shared ? to_generic(Space::shared, address) : address;
    }
    if (term.byte_mask) value = (value & term.byte_mask) >> std::countr_zero(term.byte_mask);
    std::memcpy(bytes, &value, std::min<size_t>(type.bytes(), sizeof value));
    bytes += type.bytes();
  }
}

const Row *Program::constant(Word value) {
  auto [found, is_new] = constants_.try_emplace(value);
  if (is_new) std::ranges::fill(found->second.lanes, value);
  return &found->second;
}

void Program::launch(const std::string &kernel, const Shape &shape, void **arguments) {
  if (!has_kernel(kernel)) throw Fault(Code::invalid_ptx, "the PTX has no kernel " + kernel);
  Launch(decoded(*find_for_host(kernel)->function), shape, arguments).run();
}

}  // namespace ptx
