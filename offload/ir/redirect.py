"""Replaces an object by a pointer to it: each use of its address becomes an instruction that fetches the address."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from offload.ir import syntax, text
from offload.ir.editing import Function, Module, Variable, result_and_opcode
from offload.ir.syntax import Group, Items, NotUnderstood

_CASTS = ("trunc", "ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast")
_ARITHMETIC = ("add", "sub", "xor")
_OPERATORS = (*_CASTS, *_ARITHMETIC, "getelementptr", "extractelement", "insertelement")
_FLAGS = ("inbounds", "nuw", "nsw", "nusw")
_DEBUG_EXPRESSION = re.compile(r"(!\d+)( = .*!DIGlobalVariableExpression\(.*expr: !DIExpression\()\)")


def redirect(function: Function, fetches: Mapping[str, str]) -> None:
    """`fetches` has, for each @global or %local, the instruction that gives its address: "load ptr, ptr @pointer"."""
    if fetches.keys().isdisjoint(text.references(function.body)):
        return
    # What a phi takes must be computed at the end of the block that it comes from.
    incoming = {f"%{block.label or function.entry_label}": _Lowering(function, fetches) for block in function.blocks}
    for block in function.blocks:
        edited = []
        for instruction in block.instructions:
            result, opcode = result_and_opcode(instruction)
            start = len(result)
            if not opcode.startswith("#") and not fetches.keys().isdisjoint(text.references(instruction[start:])):
                items = syntax.parse(instruction[start:])
                if opcode == "phi":
                    items = _phi(items, incoming)
                elif opcode == "landingpad":
                    raise NotUnderstood(instruction)
                else:
                    items = (lowering := _Lowering(function, fetches)).operands(items)
                    edited += lowering.instructions
                instruction = result + syntax.show(items)
            edited.append(instruction)
        block.instructions = edited
    for block, lowering in zip(function.blocks, incoming.values(), strict=True):
        block.instructions[-1:-1] = lowering.instructions


def _phi(items: Items, incoming: Mapping[str, "_Lowering"]) -> Items:
    edited: Items = []
    value_type = ""
    for item in items:
        pair = syntax.fields(item.items) if isinstance(item, Group) and item.opener == "[" else []
        if len(pair) == 2:
            value_type = value_type or syntax.show(edited).partition("phi ")[2].strip()
            label = syntax.show(pair[1])
            edited.append(f"[ {incoming[label].value(value_type, syntax.show(pair[0]))}, {label} ]")
        else:
            edited.append(item)
    return edited


class _Lowering:
    """Turns the constants that hold an object's address into instructions, which all go to one place."""

    def __init__(self, function: Function, fetches: Mapping[str, str]) -> None:
        self._function, self._fetches = function, fetches
        self._results: dict[str, str] = {}  # two edges from one block must bring a phi the very same value
        self.instructions: list[str] = []

    def _emit(self, instruction: str) -> str:
        if instruction not in self._results:
            self._results[instruction] = self._function.temporary()
            self.instructions.append(f"{self._results[instruction]} = {instruction}")
        return self._results[instruction]

    def value(self, value_type: str, value: str) -> str:
        return syntax.show(self.operands(syntax.parse(f"{value_type} {value}")))[len(value_type) + 1 :]

    def operands(self, items: Items) -> Items:
        edited: Items = []
        for item in items:
            if isinstance(item, str):
                edited.append(self._emit(self._fetches[item]) if item in self._fetches else item)
            elif self._fetches.keys().isdisjoint(syntax.leaves(item.items)):
                edited.append(item)
            elif item.opener == "(":
                inner = self.operands(item.items)
                operator = _take_operator(edited)
                edited.append(self._expression(operator, inner) if operator else Group("(", inner))
            elif _is_bundle_list(item):
                edited.append(Group(item.opener, self.operands(item.items)))
            else:
                edited.append(self._aggregate(syntax.show(edited[-2:-1]), item))
        return edited

    def _expression(self, operator: list[str], operands: Items) -> str:
        shown = list(map(syntax.show, syntax.fields(operands)))
        if operator[0] in _ARITHMETIC:  # as an instruction, it names the type once
            shown[1] = shown[1][syntax.end_of_type(shown[1]) :].strip()
        return self._emit(f"{' '.join(operator)} {', '.join(shown)}")

    def _aggregate(self, aggregate_type: str, group: Group) -> str:
        elements, computed = [], []
        for index, element in enumerate(syntax.fields(group.items)):
            shown = syntax.show(element)
            if not self._fetches.keys().isdisjoint(syntax.leaves(element)):
                computed.append((index, syntax.show(self.operands(element))))
                shown = shown[: syntax.end_of_type(shown)] + " poison"
            elements.append(shown)
        value = syntax.show([Group(group.opener, [", ".join(elements)])])
        for index, shown in computed:
            if group.opener == "<":
                value = self._emit(f"insertelement {aggregate_type} {value}, {shown}, i32 {index}")
            else:
                value = self._emit(f"insertvalue {aggregate_type} {value}, {shown}, {index}")
        return value


def _take_operator(before: Items) -> list[str]:
    """Removes, and returns, the words that make the brackets after them a constant expression."""
    for start in range(len(before) - 1, -1, -1):
        item = before[start]
        if item in _OPERATORS:
            words = [word for word in before[start:] if word in (*_OPERATORS, *_FLAGS)]
            del before[start:]
            return list(map(str, words))
        is_range = item == "inrange" or before[start - 1 : start] == ["inrange"]  # instructions have no such flag
        if item not in (" ", *_FLAGS) and not is_range:
            break
    return []


def _is_bundle_list(group: Group) -> bool:
    """As in `call void @llvm.assume(i1 true) [ "align"(ptr @x, i64 64) ]`."""
    return group.opener == "[" and syntax.show(group.items[:2]).startswith(' "')


def can_be_patched(variable: Variable) -> bool:
    """Whether a constructor may write to it, and so reach the one copy that the program sees."""
    is_plain = variable.kind in ("global", "constant") and not variable.is_thread_local
    is_final = variable.linkage in ("private", "internal", "external", "linkonce_odr", "weak_odr")
    return is_plain and is_final and not variable.attribute("section") and not variable.group


def holders(module: Module, names: Collection[str] | None = None) -> Iterator[tuple[Variable, str]]:
    """Each variable whose initialiser holds a global's address, with that global."""
    for variable in list(module.variables.values()):
        if "@" in variable.initialiser:
            held = (name for name in dict.fromkeys(text.references(variable.initialiser)) if name[0] == "@")
            yield from ((variable, name) for name in held if names is None or name in names)


def patch(module: Module, variables: Iterable[Variable], names: Collection[str], priority: int, function: str) -> None:
    """Adds a constructor that writes those parts of the initialisers again which hold the addresses of `names`."""
    once = {each.name: each for each in variables}
    if stores := [store for holder in once.values() for store in _stores(module, holder, names)]:
        module.add_constructor(priority, function, stores)


def _stores(module: Module, holder: Variable, names: Collection[str]) -> list[str]:
    holder.kind = "global"
    wrapper = f"%offload.holder.{len(module.types)}"  # a literal type may be as long as its initialiser
    module.types.append(f"{wrapper} = type {{ {holder.type} }}")

    def stores(element: Items, path: str) -> Iterator[str]:
        if not any(leaf in names for leaf in syntax.leaves(element)):
            return
        if isinstance(value := element[-1], Group) and value.opener in ("[", "{", "<{"):
            for index, inner in enumerate(syntax.fields(value.items)):
                yield from stores(inner, f"{path}, i32 {index}")
        else:
            yield f"store {syntax.show(element)}, ptr getelementptr ({wrapper}, ptr {holder.name}, {path}), align 1"

    return list(stores([holder.type, " ", *syntax.parse(holder.initialiser)], "i32 0, i32 0"))


def pointer_in_place_of(old: Variable, name: str, value_type: str, value: str) -> Variable:
    """It links as `old` did, within one program or shared library, and takes over its debug information."""
    linkage = ["internal"] if old.is_local else [*([old.linkage] if old.linkage != "external" else []), "hidden"]
    attributes = [each for each in old.attributes if each.startswith(("comdat", "!dbg"))]
    old.attributes = [each for each in old.attributes if not each.startswith("!dbg")]
    return Variable(name, [*linkage, "externally_initialized"], "global", value_type, value, attributes)


def describe_through_pointers(module: Module, variables: Collection[Variable]) -> None:
    """So that a debugger still shows them."""
    nodes = {each.attribute("!dbg") for each in variables}
    for index, line in enumerate(module.metadata if nodes != {None} else ()):
        if (match := _DEBUG_EXPRESSION.match(line)) and match[1] in nodes:
            module.metadata[index] = f"{match[1]}{match[2]}DW_OP_deref){line[match.end() :]}"
