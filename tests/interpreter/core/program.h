// A module once its sources are loaded and linked, and its functions once they are decoded.
#pragma once

#include <deque>
#include <functional>

#include "interpreter.h"
#include "syntax.h"

namespace ptx {

constexpr int warp_size = 32;
using Mask = uint32_t;
constexpr Mask all_lanes = ~Mask{0};

// One register of every lane.
struct alignas(64) Row {
  Word lanes[warp_size];
  Word &operator[](int lane) { return lanes[lane]; }
  Word operator[](int lane) const { return lanes[lane]; }
};

// A row of the running function's registers, or a constant one.
struct Operand {
  uint32_t row = 0;  // row 0 takes the results that nobody wants
  const Row *constant = nullptr;
};

struct Group;
struct Warp;
struct Frame;
using Action = std::function<void(Group &)>;

struct Instruction {
  enum Flow { goes_on, branches, reschedules };
  Action action;
  Flow flow = goes_on;
  uint32_t target = 0;
  std::optional<Operand> guard;
  bool guard_is_negated = false;
  bool polls = false;  // it may be how this thread waits for another
  Name text;
};

// A parameter's or a local variable's place in its frame.
struct Slot {
  size_t offset, size;
};

class Program;
struct Source;

struct Function {
  Program *program;
  Source *source;
  FunctionSyntax syntax;
  // The rest is filled by `decoded`.
  std::vector<Instruction> code;
  uint32_t rows = 2;  // row 1 is the carry flag
  size_t frame_bytes = 0, parameter_bytes = 0;
  std::vector<Slot> results, parameters;
  // Rows that hold special registers and the addresses of local variables, and are filled on entry.
  std::vector<std::pair<uint32_t, std::function<Word(const Warp &, const Frame &, int lane)>>> presets;
  std::vector<std::unique_ptr<Row[]>> spare_registers;
};

Function &decoded(Function &function);
Function &function_at(Word address);

struct Variable {
  Source *source;
  const Declaration &declared;
  std::optional<Word> address;  // within its own state space, from when it is first used
};

// What a name outside every function stands for: either a function or a variable.
struct Global {
  Linkage linkage;
  Function *function = nullptr;
  Variable *variable = nullptr;
};

// One text of PTX.
struct Source {
  explicit Source(Name ptx) : text(ptx), syntax(parse_module(text)) {}

  std::string text;
  ModuleSyntax syntax;
  std::deque<Function> functions;
  std::deque<Variable> variables;
  std::map<Name, Global> internal;
};

class Program : public Module {
 public:
  explicit Program(const std::vector<Name> &texts);
  ~Program() override;
  bool has_kernel(const std::string &name) const override;
  std::optional<Storage> variable(const std::string &name) const override;
  void launch(const std::string &kernel, const Shape &shape, void **arguments) override;

  // The source's own name if it has one, and otherwise the one that all sources share.
  const Global *find(const Source &source, Name name) const;
  Word address_of(const Global &global);
  Word place(Variable &variable);
  const Row *constant(Word value);

  // By slot. Slot 0 is never valid, slot 1 is the dynamic memory, and slot 2 is what the driver reserves.
  std::vector<size_t> shared_sizes{0, 0, 288};

 private:
  void link(Source &source);
  void define(Source &source, Name name, Global global);
  const Global *find_for_host(Name name) const;
  void initialise(const Variable &variable, char *bytes);

  std::deque<Source> sources_;
  std::map<Name, Global> linked_;
  std::vector<void *> blocks_;
  std::map<Word, Row> constants_;
};

}  // namespace ptx
