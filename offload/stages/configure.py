"""`configure`: fills in a header's template, as CMake's configure_file does."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from offload.engine.running import Run, write_file
from offload.model import OffloadError

Values = Mapping[str, str | int | float]
SWITCH = re.compile(r"(?P<start>#[ \t]*)cmakedefine(?P<as_number>01)?(?P<gap>[ \t]+)(?P<name>\w+)", re.ASCII)
PLACEHOLDER = re.compile(r"@(\w+)@|\$\{(\w+)\}", re.ASCII)
_FALSE = re.compile(r"(?i:0|OFF|NO|FALSE|N|IGNORE)|NOTFOUND|.*-NOTFOUND|")


def text_of(data: bytes) -> str:
    return data.decode("utf-8-sig", "surrogateescape")


def lines_of(template: str) -> list[str]:
    return re.split(r"\r?\n", template.removesuffix("\n").removesuffix("\r")) if template else []


def names_in(template: str) -> set[str]:
    return {each["name"] for each in SWITCH.finditer(template)} | {a or b for a, b in PLACEHOLDER.findall(template)}


def _spelt(value: str | int | float) -> str:
    return str(int(value) if isinstance(value, bool) else value)


def _switched(line: str, values: Values) -> str:
    if not (switch := SWITCH.search(line)):
        return line
    is_on = not _FALSE.fullmatch(_spelt(values.get(switch["name"], False)))
    defined = SWITCH.sub(r"\g<start>define\g<gap>\g<name>", line)
    if switch["as_number"]:
        return f"{defined} {int(is_on)}"
    return defined if is_on else f"/* #undef {switch['name']} */"


def filled(template: str, values: Values, shown: str) -> Iterator[str]:
    """Each line. `${NAME}` stays if it has no value, since templates for CMake's @ONLY mean it as text."""
    for number, line in enumerate(lines_of(template), 1):

        def value_of(match: re.Match[str], number: int = number) -> str:
            if (name := match[1] or match[2]) in values:
                return _spelt(values[name])
            if match[1]:
                raise OffloadError(
                    f'{shown}:{number}: @{name}@ has no value.\nGive it one, if only an empty one: defines.{name} = ""'
                )
            return match[0]

        yield PLACEHOLDER.sub(value_of, _switched(line, values)) + "\n"


class Configure(NamedTuple):
    values: dict[str, str | int | float]

    def carry_out(self, run: Run) -> None:
        template = run.step.inputs[0]
        text = "".join(filled(text_of(Path(template).read_bytes()), self.values, template))
        write_file(run.step.outputs[0], text.encode(errors="surrogateescape"))
