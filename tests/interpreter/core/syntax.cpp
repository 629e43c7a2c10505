#include "syntax.h"

#include <algorithm>
#include <cstdlib>

#include "tokens.h"

namespace ptx {

Word Term::literal_as(const Type &type) const {
  if (kind == single_float && type.format == &f64) return bits_of(double(as_float(bits)));
  if (kind == double_float && type.bits * type.count == 32) return bits_of(float(as_double(bits)));
  if (kind == integer && type.format && bits) throw Fault(Code::invalid_ptx, "an integer stands for a float");
  return bits;
}

namespace {

bool is_one_of(Name word, std::initializer_list<Name> words) { return std::ranges::count(words, word); }

void split_at_dots(Name word, std::vector<Name> &parts) {
  while (!word.empty()) {
    size_t dot = std::min(word.find('.'), word.size());
    if (dot) parts.push_back(word.substr(0, dot));
    word.remove_prefix(std::min(dot + 1, word.size()));
  }
}

class Parser : Tokens {
 public:
  using Tokens::Tokens;

  ModuleSyntax module() {
    ModuleSyntax module;
    while (!at_end()) {
      if (take(".section")) {
        next(), block();
      } else if (take(".alias")) {
        Name alias = next();
        expect(",");
        module.aliases[alias] = next();
        expect(";");
      } else if (is_one_of(peek(), {".version", ".target", ".address_size", ".file"})) {
        skip_line();
      } else if (take(".pragma")) {
        skip_statement();
      } else {
        Linkage written = linkage();
        if (peek() == ".entry" || peek() == ".func") module.functions.push_back(function(written));
        else
          for (Declaration &each : declarations()) each.linkage = written, module.variables.push_back(each);
      }
    }
    return module;
  }

  Body body() {
    Body body;
    for (int scope = -1; !at_end();) {
      if (take("{")) {
        body.scopes.push_back({scope});
        scope = body.scopes.size() - 1;
      } else if (take("}")) {
        scope = body.scopes[scope].parent;
      } else if (peek() == ".loc") {
        skip_line();
      } else if (take(".pragma") || peek() == ";") {
        skip_statement();
      } else if (at_directive()) {
        for (Declaration &each : declarations()) body.scopes[scope].declarations[each.name] = each;
      } else {
        label_or_instruction(body, scope);
      }
    }
    return body;
  }

 private:
  Linkage linkage() {
    if (take(".extern")) return Linkage::external;
    if (take(".weak") || take(".common")) return Linkage::weak;
    return take(".visible") ? Linkage::visible : Linkage::internal;
  }

  FunctionSyntax function(Linkage linkage) {
    FunctionSyntax function{.is_kernel = next() == ".entry", .linkage = linkage};
    function.results = parameters();
    function.name = next();
    function.parameters = parameters();
    while (at_directive()) {
      if (take(".pragma")) {
        skip_statement();
        continue;
      }
      auto &numbers = function.directives[next().substr(1)];
      while (at_number()) numbers.push_back(number().bits), take(",");
    }
    if (!take(";")) function.body = block();
    return function;
  }

  std::vector<Declaration> parameters() {
    std::vector<Declaration> found;
    if (take("("))
      while (!take(")")) found.push_back(declarator(attributes())), take(",");
    return found;
  }

  std::vector<Declaration> declarations() {
    Declaration common = attributes();
    std::vector<Declaration> found;
    do found.push_back(declarator(common));
    while (take(","));
    expect(";");
    return found;
  }

  Declaration attributes() {
    Declaration declared{};
    size_t elements = 1, alignment = 0;
    bool is_pointee = false;  // what follows .ptr describes the memory pointed to
    while (at_directive()) {
      std::vector<Name> words;
      split_at_dots(next(), words);
      for (Name word : words) {
        if (word == "align") {
          Word value = number().bits;
          if (!is_pointee) alignment = value;
        } else if (word == "attribute") {
          expect("("), expect(".managed"), expect(")");
          declared.is_managed = true;
        } else if (is_one_of(word, {"reg", "param", "local", "shared", "global", "const"})) {
          if (!is_pointee) declared.space = word;
        } else if (word == "ptr") {
          is_pointee = true;
        } else if (auto type = type_named(word)) {
          declared.type = *type;
        } else if ((word == "v2" || word == "v4") && declared.space != "reg") {
          elements = word[1] - '0';
        } else {
          fail("unknown attribute ." + std::string(word));
        }
      }
    }
    if (declared.space.empty() || !declared.type.kind) fail("expected a declaration");
    declared.size = declared.type.bytes() * elements;
    declared.alignment = std::max<size_t>(alignment ? alignment : declared.size, 1);
    return declared;
  }

  Declaration declarator(Declaration declared) {
    declared.name = next();
    if (take("<")) declared.range = number().bits, expect(">");
    while (take("[")) declared.size *= peek() == "]" ? 0 : constant(), expect("]");
    if (take("=")) initialiser(declared.initial);
    declared.size = std::max(declared.size, declared.initial.size() * declared.type.bytes());
    return declared;
  }

  void initialiser(std::vector<Term> &values) {
    if (!take("{")) return values.push_back(initial_value());
    while (!take("}")) initialiser(values), take(",");
  }

  Term initial_value() {
    Term value = term();
    if (!take("(")) return value;
    Term inner = initial_value();
    expect(")");
    if (value.kind == Term::integer) inner.byte_mask = value.bits;
    else if (value.text == "generic") inner.is_generic = true, inner.bits += offset();
    else fail("unknown operator");
    return inner;
  }

  void label_or_instruction(Body &body, int scope) {
    const char *start = peek().data();
    Statement statement{.scope = scope};
    if (take("@")) statement.guard = term();
    Name word = next();
    if (take(":")) return label(word, body.scopes[scope], body.statements.size());
    split_at_dots(word, statement.opcode);
    while (at_directive()) split_at_dots(next(), statement.opcode);
    if (peek() != ";") statement.operands = terms();
    statement.text = since(start);
    expect(";");
    body.statements.push_back(std::move(statement));
  }

  void label(Name name, Scope &scope, size_t position) {
    if (take(".branchtargets")) {
      while (!take(";") && !at_end()) scope.branch_tables[name].push_back(next()), take(",");
    } else if (take(".callprototype") || take(".calltargets")) {
      skip_statement();
    } else {
      scope.labels[name] = position;
    }
  }

  std::vector<Term> terms() {
    std::vector<Term> found;
    do {
      found.push_back(term());
      if (take("|")) found.back() = {.kind = Term::pair, .parts = {found.back(), term()}};
    } while (take(","));
    return found;
  }

  Term bracketed(Term::Kind kind, Name closer) {
    Term found{.kind = kind};
    if (peek() != closer) found.parts = terms();
    expect(closer);
    return found;
  }

  Term term() {
    if (take("[")) return bracketed(Term::address, "]");
    if (take("{")) return bracketed(Term::vector, "}");
    if (take("(")) return bracketed(Term::list, ")");
    char prefix = peek() == "!" || peek() == "-" ? next()[0] : 0;
    if (!at_number()) {
      Name name = next();
      return {.text = name, .bits = offset(), .prefix = prefix};
    }
    Term literal = number();
    if (prefix == '!') literal.bits = !literal.bits;
    if (prefix == '-' && literal.kind == Term::integer) literal.bits = -literal.bits;
    else if (prefix == '-') literal.bits ^= (literal.kind == Term::single_float ? f32 : f64).sign();
    if (literal.kind == Term::integer) literal.bits = rest_of_constant(literal.bits, 0);
    return literal;
  }

  Word offset() { return peek() == "+" || peek() == "-" ? rest_of_constant(0, 0) : 0; }

  Word constant(int precedence = 0) {
    Word value;
    if (take("-")) value = -constant(4);
    else if (take("(")) value = constant(), expect(")");
    else value = number().bits;
    return rest_of_constant(value, precedence);
  }

  Word rest_of_constant(Word value, int precedence) {
    while (true) {
      if (precedence < 3 && take("*")) value *= constant(3);
      else if (precedence < 2 && take("+")) value += constant(2);
      else if (precedence < 2 && take("-")) value -= constant(2);
      else if (precedence < 1 && take("<<")) value <<= constant(1);
      else return value;
    }
  }

  Term number() {
    if (!at_number()) fail("expected a number");
    std::string text(peek());
    char base = text.size() > 2 && text[0] == '0' ? std::tolower(text[1]) : 0, *end;
    Term literal{.kind = Term::integer};
    if (base == 'f' || base == 'd') {
      literal = {.kind = base == 'f' ? Term::single_float : Term::double_float};
      literal.bits = std::strtoull(&text[2], &end, 16);
    } else if (base != 'x' && text.find_first_of(".eE") != text.npos) {
      literal = {.kind = Term::double_float, .bits = bits_of(std::strtod(&text[0], &end))};
    } else {
      literal.bits = base == 'b' ? std::strtoull(&text[2], &end, 2) : std::strtoull(&text[0], &end, 0);
      end += *end == 'U';
    }
    if (*end) fail("expected a number");
    next();
    return literal;
  }
};

}  // namespace

ModuleSyntax parse_module(Name text) { return Parser(text).module(); }
Body parse_body(Name text) { return Parser(text).body(); }

}  // namespace ptx
