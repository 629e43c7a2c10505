// PTX as it is written. Names are views of the module's text.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "types.h"

namespace ptx {

using Name = std::string_view;

struct Term {
  enum Kind { name, integer, single_float, double_float, address, vector, list, pair };
  Kind kind = name;
  Name text;
  Word bits = 0;            // a literal, or the offset from a name
  char prefix = 0;          // ! or -
  bool is_generic = false;  // generic(name), in an initialiser
  Word byte_mask = 0;       // 0xFF00(name), in an initialiser
  std::vector<Term> parts;

  Word literal_as(const Type &type) const;
};

// Of the definitions of one name, the link keeps the one whose linkage comes last here.
enum class Linkage { internal, external, weak, visible };

struct Declaration {
  Name space, name;
  Type type;
  size_t size = 0, alignment = 1;
  Word range = 0;  // %r<range>
  Linkage linkage = Linkage::internal;
  bool is_managed = false;
  std::vector<Term> initial;
};

struct Statement {
  std::optional<Term> guard;
  std::vector<Name> opcode;  // split at its dots
  std::vector<Term> operands;
  int scope;
  Name text;
};

struct Scope {
  int parent;
  std::map<Name, Declaration> declarations;
  std::map<Name, size_t> labels;
  std::map<Name, std::vector<Name>> branch_tables;
};

struct Body {
  std::vector<Statement> statements;
  std::vector<Scope> scopes;
};

struct FunctionSyntax {
  Name name, body;  // the body is empty in a declaration, and is parsed when first run
  bool is_kernel;
  Linkage linkage = Linkage::internal;
  std::vector<Declaration> results, parameters;
  std::map<Name, std::vector<Word>> directives;  // such as maxntid
};

struct ModuleSyntax {
  std::vector<Declaration> variables;
  std::vector<FunctionSyntax> functions;
  std::map<Name, Name> aliases;
};

ModuleSyntax parse_module(Name text);
Body parse_body(Name text);

}  // namespace ptx
