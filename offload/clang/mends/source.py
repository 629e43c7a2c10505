"""A file as tokens, before preprocessing."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<blank>[ \t\f\v]+|\\\r?\n|//(?:\\\r?\n|[^\r\n])*|/\*.*?\*/)|(?P<newline>[\r\n])
    |(?:u8|[uUL])?R"(?P<fence>[^\s()\\]*)\(.*?\)(?P=fence)"
    |"(?:\\\r\n|\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'
    |\d(?:'\w|[\w.])*|[\w$\x80-\xff]+|::|->|\#\#|.""",
    re.DOTALL | re.VERBOSE | re.ASCII,
)
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")


class Edit(NamedTuple):
    path: str
    start: int
    end: int
    text: str
    warning: str = ""


class Token:
    """Linked to its neighbours in the code, or in its directive. Past either end, the text is empty."""

    __slots__ = ("in_directive", "next", "previous", "source", "start", "text")

    def __init__(self, source: "SourceText", text: str, start: int, in_directive: bool) -> None:
        self.source, self.text, self.start, self.in_directive = source, text, start, in_directive
        self.previous = self.next = self

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_name(self) -> bool:
        return bool(re.fullmatch(r"(?!\d)[\w$\x80-\xff]+", self.text))

    @property
    def is_string(self) -> bool:
        return len(self.text) > 1 and self.text.endswith('"')

    def replaced(self, text: str) -> Edit:
        return Edit(self.source.path, self.start, self.end, text)

    def preceded(self, text: str) -> Edit:
        return Edit(self.source.path, self.start, self.start, text)

    def followed(self, text: str) -> Edit:
        return Edit(self.source.path, self.end, self.end, text)

    def until(self, stop: "Token") -> Iterator["Token"]:
        token = self
        while token.text and token is not stop:
            yield token
            token = token.next

    def partner(self) -> "Token":
        """The bracket that closes or opens this one. Any other token is its own."""
        token, depth = self, 0
        while token.text and (depth := depth + (token.text in OPENERS) - (token.text in CLOSERS)):
            token = token.next if self.text in OPENERS else token.previous
        return token

    def find(self, *texts: str) -> "Token":
        """The first of these from here on that is in no inner bracket, or else the end of the bracket around."""
        token = self
        while token.text and token.text not in (*texts, *CLOSERS):
            token = token.partner().next
        return token

    def closing_angle(self) -> "Token":
        """Of the template's list that this opens."""
        token = self.next.find("<", ">", ";")
        while token.text == "<":
            token = token.closing_angle().next.find("<", ">", ";")
        return token

    def enclosing_brace(self) -> "Token":
        token = self.previous
        while token.text not in ("", "{"):
            token = (token.partner() if token.text == "}" else token).previous
        return token

    def statement_start(self) -> "Token":
        token = self
        while token.previous.text not in ("", ";", "{", "}"):
            token = token.previous
        return token

    def declaration_start(self) -> "Token":
        """Where this declaration's specifiers start: after any label, template header and linkage."""
        token = self
        while token.previous.text not in ("", ";", "{", "}", ":") and not token.starts_paragraph():
            token = token.previous.partner() if token.previous.text in CLOSERS else token.previous
        for each in list(token.until(self)):
            if each.start >= token.start and (each.text, each.next.text) == ("template", "<"):
                token = each.next.closing_angle().next
        if token.text == "extern" and token.next.is_string:
            token = token.next.next
        while (token.text, token.next.text) == ("[", "["):
            token = token.partner().next
        return token

    def starts_paragraph(self) -> bool:
        """What comes before may be a macro that needs no semicolon."""
        between = re.sub(r"(?s)/\*.*?\*/", "", self.source.text[self.previous.end : self.start])
        return bool(_BLANK_LINE.search(between))


def spelling(tokens: Iterable[Token]) -> str:
    """On one line, with no comments."""
    return "".join(" " * (token.previous.end != token.start) + token.text for token in tokens).strip()


class SourceText:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self._line_starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))]
        code: list[Token] = []
        streams, stream, at_line_start = [code], code, True
        for match in _TOKEN.finditer(text, 3 if text.startswith("\xef\xbb\xbf") else 0):
            if match["newline"]:
                stream, at_line_start = code, True
            elif not match["blank"]:
                if at_line_start and match[0] == "#":
                    streams.append(stream := [])
                stream.append(Token(self, match[0], match.start(), stream is not code))
                at_line_start = False
        self.tokens = sorted((token for each in streams for token in self._linked(each)), key=lambda token: token.start)

    def _linked(self, tokens: list[Token]) -> list[Token]:
        if tokens and tokens[0].in_directive:
            tokens = _macro_body(tokens)
        before, after = Token(self, "", 0, False), Token(self, "", len(self.text), False)
        for previous, token, following in zip([before, *tokens], tokens, [*tokens[1:], after], strict=False):
            token.previous, token.next = previous, following
        return tokens

    def token_at(self, line: int, column: int) -> Token | None:
        if not 0 < line <= len(self._line_starts):
            return None
        offset = self._line_starts[line - 1] + column - 1
        # A token that follows a continued line is reported at the backslash.
        while continued := re.match(r"\\\r?\n", self.text[offset : offset + 3]):
            offset += continued.end()
        index = bisect_right(self.tokens, offset, key=lambda token: token.start) - 1
        return self.tokens[index] if index >= 0 and offset < self.tokens[index].end else None


def _macro_body(directive: list[Token]) -> list[Token]:
    """Other directives hold no code."""
    texts = [token.text for token in directive]
    if texts[1:2] != ["define"] or len(texts) < 4:
        return []
    has_parameters = texts[3] == "(" and directive[3].start == directive[2].end and ")" in texts
    return directive[texts.index(")") + 1 if has_parameters else 3 :]
