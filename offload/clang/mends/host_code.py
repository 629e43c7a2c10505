"""Host-only code in a `__host__ __device__` function. nvcc assumes that the device never reaches it, and we trap."""

import re
from collections.abc import Iterator

from offload.clang.mends.complaints import Complaint
from offload.clang.mends.declarations import Declaration, declaration_at
from offload.clang.mends.files import MendedFiles
from offload.clang.mends.source import Edit, Token, spelling

_NOT_COPIED = ("extern", "inline", "__inline", "__inline__", "__forceinline__", "__host__", "__extension__")
_HOST_LIBRARY = re.compile(r"abort|_?[eE]xit|v?(?:f|s|sn)printf|f?s?scanf|f(?:open|read|write)|(?:c|re)alloc|strto\w+")
_MATH_HEADER = re.compile(r"/(?:cmath|math\.h|bits/(?:mathcalls[\w-]*|std_abs)\.h)$")
_SECTION = "offload.host_only"
_DECLARED = re.compile(rf'\ndeclare (?:!dbg !\d+ |dso_local |hidden |protected )*(.*) section "{_SECTION}".*'.encode())


def with_traps(ir: bytes) -> bytes:
    """Defines the overloads that a mend could only declare."""
    return _DECLARED.sub(rb"\ndefine internal \1 {\n  call void @llvm.trap()\n  unreachable\n}", ir)


def trap_call(complaint: Complaint, files: MendedFiles) -> Iterator[Edit]:
    uses = list(files.tokens(complaint))
    if any(each.text == "throw" for use in uses for each in use.statement_start().until(use)):
        return  # the operand goes with its `throw`
    name = complaint.message.partition(" function ")[2].partition(" in __host__")[0]
    declared = next((note for note in complaint.notes if note.message.endswith("declared here")), None)
    edits = _overload(declared, files) if declared else _replace_library_call(uses, name.strip("'"))
    place = ":".join(map(str, complaint.places[0][:2]))
    warning = f"{place}: warning: {name} is a host function, so this call traps if the device reaches it."
    yield from (edit._replace(warning="" if name.startswith("'~") else warning) for edit in edits)


def _replace_library_call(uses: list[Token], name: str) -> Iterator[Edit]:
    """clang does not say where a function of the C library is declared."""
    for use in uses:
        if use.text == name and _HOST_LIBRARY.fullmatch(name) and use.next.text == "(":
            first = use.previous if use.previous.text == "::" else use
            first = first.previous if first is not use and first.previous.text == "std" else first
            yield first.preceded(" ::__offload_mend::__trapping<__typeof__(")
            yield use.followed(")>()")


def _overload(declared: Complaint, files: MendedFiles) -> Iterator[Edit]:
    """For the device. The call itself stays, since in a template it may reach device code for other arguments."""
    host = declaration_at(declared, files)
    if not host or host.words & {"virtual", "override", "final"}:  # an overload would change the vtable
        return
    # With nvcc, these may well exist on the device.
    if files.is_installed(host.name.source.path) or _MATH_HEADER.search(host.name.source.path):
        return
    if "~" in (host.name.text, host.name.previous.text):  # it can't be overloaded, so what it calls traps
        if host.has_body and "device" not in host.words:
            yield host.start.preceded("__attribute__((host, device)) ")
        return
    header = _template_header(host.start)
    if header is None or host.name.previous.text == "::":
        return
    before = spelling(token for token in host.start.until(host.name) if token.text not in _NOT_COPIED)
    if _is_constructor(host.name):  # with a body, it would have to construct the bases and members
        overload = f' {header} {before} __attribute__((device, section("{_SECTION}"))) {_declarator(host)};'
    else:
        attributes = "__attribute__((device, internal_linkage, unused))"
        overload = f" {header} {before} {attributes} {_declarator(host)} {{ __builtin_trap(); }}"
    last = _last_token(host)
    if last.text and not last.source.text.startswith(overload, last.end):
        yield last.followed(overload)


def _declarator(host: Declaration) -> str:
    """Default arguments may be host code too."""
    pieces, token = [], host.name
    parameter = host.name.find("(").next
    if parameter.text == ")" and parameter.next.text == "(":  # operator()
        parameter = parameter.next.next
    while (parameter := parameter.find("=")).text == "=":
        pieces += [spelling(token.until(parameter)), "= ::__offload_mend::__trap()"]
        token = parameter = parameter.find(",")
    return " ".join([*pieces, spelling(token.until(host.end))])


def _is_constructor(name: Token) -> bool:
    brace = name.enclosing_brace()
    head = [token.text for token in brace.statement_start().until(brace)]
    return name.text in head and not {"struct", "class", "union"}.isdisjoint(head)


def _template_header(start: Token) -> str | None:
    """None for a member of a class template that is defined outside it."""
    headers = [
        each for each in start.statement_start().until(start) if (each.text, each.next.text) == ("template", "<")
    ]
    if not headers:
        return ""
    end = headers[0].next.closing_angle().next
    return None if headers[-1].start >= end.start else spelling(headers[0].until(end))


def _last_token(declaration: Declaration) -> Token:
    token = declaration.end
    if not declaration.has_body:
        return token.find(";")
    # A constructor's initialisers may have braces too.
    while (token := token.find("{").partner()).next.text in (",", "{"):
        token = token.next
    return token


def trap_throw(complaint: Complaint, files: MendedFiles) -> Iterator[Edit]:
    """nvcc takes a `throw` in a constexpr function, and assumes that it is never reached."""
    for token in files.tokens(complaint):
        if token.text != "throw":
            continue
        end = token.find(";", ":", "?")
        while end.text == "?":
            end = end.find(":").next.find(";", ":", "?")
        words = {each.text for each in token.statement_start().until(end.find(";"))}
        needs_value = (token.in_directive or "?" in words) and "void" not in words
        yield token.replaced("(__builtin_trap(), ::__offload_mend::__trap())" if needs_value else "__builtin_trap()")
        yield from (each.replaced("") for each in token.next.until(end))
