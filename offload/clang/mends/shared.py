"""nvcc never constructs or destroys a `__shared__` variable, and clang refuses one that needs either.

The declaration moves into a union, whose members get neither, and each name becomes a reference to its member.
"""

from collections.abc import Iterator

from offload.clang.mends.complaints import Complaint
from offload.clang.mends.files import MendedFiles
from offload.clang.mends.source import Edit, Token

_STORAGE = ("__shared__", "__device__", "static")
_ATTRIBUTES = ("__attribute__", "__align__", "alignas")
_SIDES = "__attribute__((host, device))"
# A macro may hide the `__shared__`, which means nothing on a member.
_QUIET = r'_Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wignored-attributes\"")'
_AS_BEFORE = '_Pragma("clang diagnostic pop")'


def leave_unconstructed(complaint: Complaint, files: MendedFiles) -> Iterator[Edit]:
    for token in reversed(list(files.tokens(complaint))):
        first = token.declaration_start()
        if first is token and first.previous.text == "}":  # it defines its type too
            first = first.previous.partner().declaration_start()
        end = first.find(";")
        tokens = list(first.until(end))
        is_macro = first.next.text == "(" and first.next.partner().next is end
        names = [token] if is_macro else _declared_names(first, end)
        if token in names and token is not first and first.previous.text != ">":
            yield from _moved(tokens, names)
            return


def _declared_names(token: Token, end: Token) -> list[Token]:
    """None if there is an initialiser, which nvcc refuses too."""
    names: list[Token] = []
    latest = None
    while token.text and token is not end:
        if token.text in _ATTRIBUTES:
            token = token.next
        elif token.text == "=" or (token.text in ("(", "{") and token.partner().next.text in (",", end.text)):
            return []
        elif token.text == "," and latest:
            names.append(latest)
        elif token.is_name and token.text not in _STORAGE:
            latest = token
        token = (token.closing_angle() if token.text == "<" else token.partner()).next
    return [*names, latest] if latest else []


def _moved(tokens: list[Token], names: list[Token]) -> Iterator[Edit]:
    # In a macro, the name may be a parameter.
    suffix = f"##{names[0].text}" if names[0].in_directive else names[0].text
    union, storage = f"__offload_union_{suffix}", f"__offload_shared_{suffix}"
    members = {name.text: f"{storage}.__members.{name.text}" for name in names}
    yield tokens[0].preceded(f"{_QUIET} union {union} {{ struct {{ ")
    yield from (token.replaced("") for token in tokens if token.text in _STORAGE)
    yield tokens[-1].followed(
        f"; }} __members; {_SIDES} {union}() {{}} {_SIDES} ~{union}() {{}} }}; {_AS_BEFORE}"
        + f" static __shared__ {union} {storage}"
        + "".join(f"; __attribute__((unused)) static constexpr auto &{name} = {to}" for name, to in members.items())
    )
    # A variable of the type `decltype(name)` must not become one more reference.
    rest = tokens[-1].next
    for token in rest.until(rest.find()):
        if token.text in members and (token.previous.previous.text, token.next.text) == ("decltype", ")"):
            yield token.previous.previous.replaced("__typeof__")
