"""Generated programs print the same with and without the rewrite."""

import random
import shutil

import pytest

from tests.support import run, twins
from tests.support.recording import stand_in

FUNCTIONS, GLOBALS, LENGTH = 12, 6, 8
SEEDS = (1, 2, 3)
COMMON = """
#include <cstdio>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
extern "C" { int stand_in_is_managed(const void *); long stand_in_live_blocks(); }
extern unsigned state;
unsigned next(), use(unsigned *values);
struct Guard { unsigned *values; ~Guard() { state += values[1]; } };
"""
MAIN = """
unsigned state = 1;
unsigned next() { return (state = state * 1664525 + 1013904223) >> 16; }
unsigned use(unsigned *values) {
  if (stand_in_is_managed(values) != REWRITTEN) abort();
  if (next() % 23 == 0) throw values[0];
  return values[1] += values[0] + next();
}
int main() {
  long live = stand_in_live_blocks();
  for (int round = 0; round < 40; ++round) {
    CALLS
    if (stand_in_live_blocks() != live) return 1;
  }
}
"""


class Writer:
    """Every pointer that it writes has at least two initialised elements after it."""

    def __init__(self, seed):
        self.random, self.names = random.Random(seed), 0

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def constant(self):
        array, index = f"G{self.random.randrange(GLOBALS)}", self.random.randrange(LENGTH - 2)
        return self.random.choice([array, f"&{array}[{index}]", f"(unsigned *)((char *){array} + {4 * index})"])

    def pointer(self, scope, depth=2):
        forms = [
            self.constant,
            lambda: self.random.choice(scope) if scope else self.constant(),
            lambda: f"table[next() % {GLOBALS}]",
            lambda: f"(unsigned *)((uintptr_t)G{self.random.randrange(GLOBALS)} + 8)",
            lambda: f"(next() & 1 ? {self.pointer(scope, depth - 1)} : {self.pointer(scope, depth - 1)})",
            lambda: f"(next() & 1 ? (use({self.pointer(scope, 0)}), {self.constant()}) : {self.constant()})",
        ]
        return self.random.choice(forms if depth else forms[:4])()

    def block(self, scope, function, depth, in_loop=False):
        scope, lines = list(scope), []
        for _ in range(self.random.randint(2, 4)):
            lines.append(self.statement(scope, function, depth, in_loop))
        return "{\n" + "\n".join(lines) + "\n}"

    def statement(self, scope, function, depth, in_loop):
        name, pointer = self.name(), self.pointer(scope)
        declarations = [
            f"unsigned {name}[{self.random.randint(2, 40)}] = {{next(), 1}}; state += use({name});",
            f"unsigned {name}[next() % 5 + 2]; memset({name}, 1, sizeof {name}); state += use({name});",
            f"auto o{name} = std::make_unique<unsigned[]>(3); unsigned *{name} = o{name}.get();",
            f"unsigned *t{name}[] = {{{self.constant()}, {self.constant()}}}, *{name} = t{name}[next() & 1];",
        ]
        simple = [
            f"{{ unsigned value = use({pointer}); state += value; }}",
            f"Guard {name}{{{pointer}}};",
            f"if (next() % 5 == 0) return *{pointer};",
            f"if (next() % 3 == 0) {self.random.choice(['break', 'continue']) if in_loop else 'next()'};",
            f"state ^= {f'f{self.random.randrange(function)}()' if function else 1};",
        ]
        kind = self.random.randrange(4 if depth else 2)
        if kind == 0:
            scope.append(name)
            return self.random.choice(declarations)
        if kind == 1:
            return self.random.choice(simple)
        if self.random.random() < 0.5:
            return f"for (int {name} = 0; {name} < 3; ++{name}) {self.block(scope, function, depth - 1, True)}"
        body, handler = (self.block(scope, function, depth - 1, in_loop) for _ in range(2))
        return f"try {body} catch ({self.random.choice(['unsigned', 'char', '...'])}) {handler}"

    def sources(self):
        header = COMMON + "".join(f"extern unsigned G{index}[{LENGTH}];\n" for index in range(GLOBALS))
        header += "extern unsigned *table[];\n" + "".join(f"unsigned f{index}();\n" for index in range(FUNCTIONS))
        calls = "".join(
            f'try {{ printf("%u ", f{index}()); }} catch (unsigned thrown) {{ printf("!%u ", thrown); }}\n'
            for index in range(FUNCTIONS)
        )
        parts = [[MAIN.replace("CALLS", calls)], []]
        for index in range(GLOBALS):
            values = ", ".join(str(self.random.randrange(99)) for _ in range(self.random.randrange(LENGTH)))
            self.random.choice(parts).append(f"unsigned G{index}[{LENGTH}] = {{{values}}};")
        self.random.choice(parts).append(
            f"unsigned *table[] = {{{', '.join(self.constant() for _ in range(GLOBALS))}}};"
        )
        for index in range(FUNCTIONS):
            self.random.choice(parts).append(f"unsigned f{index}() {{ {self.block([], index, 3)} return state; }}")
        return [header + "\n".join(part) for part in parts]


@pytest.mark.sweep
def test_generated_programs_print_the_same(project):
    shutil.copy(stand_in("cuda", "allocator"), project.path / "liballocator.so")
    config = 'defaults = { archs = "sm_80", runtime = "none", libs = ["./liballocator.so"], flags = ["-w"] }\n'
    for seed in SEEDS:
        project.write({f"{seed}/{index}.cpp": text for index, text in enumerate(Writer(seed).sources())})
        for opt in (0, 3):
            config += f"""
                [targets.opt{opt}-{seed}]
                kind = "program"
                sources = ["{seed}/*.cpp"]
                opt = {opt}
                managed = ["heap", "globals", "stack"]
                defines.REWRITTEN = 1
            """
    project.write({"offload.toml": config}).scons("-j2")
    for seed in SEEDS:
        # By clang too, since compilers differ in the order in which they evaluate operands.
        objects = [project.path / f"{seed}/{index}.o" for index in range(2)]
        for file in objects:
            run(*twins.clang_for_host(), "-w", "-DREWRITTEN=0", "-c", file.with_suffix(".cpp"), "-o", file)
        run("g++", *objects, project.path / "liballocator.so", "-o", project.path / "plain")
        expected = run(project.path / "plain")
        assert "!" in expected and len(set(expected.split())) > 100
        assert [run(project.product("cuda", f"opt{opt}-{seed}"), cwd=project.path) for opt in (0, 3)] == [expected] * 2
