"""`offload inspect` and `compare`. Each imports its heavy modules, so the other commands start without them."""

import sys
import tempfile
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from offload.gpus.rules import Arch
from offload.model import OffloadError

if TYPE_CHECKING:
    from offload.binary.read import Binary
    from offload.gpus.drivers import Version
    from offload.release.verdict import Verdict

STATUSES = {"code": 0, "ptx": 3, "no": 4}  # 2 is bad input, and 1 a crash
_ORDINARY_SIZE = 4 << 20  # of all images, unpacked


@click.command()
@click.argument("file", type=click.Path(readable=False))
@click.option("--json", "as_json", is_flag=True, help="Prints JSON in place of a table.")
@click.option("--gpu", metavar="GPU", help="Says whether FILE runs on this GPU: sm_120, gfx942, gfx90a:xnack+.")
@click.option("--driver", metavar="VERSION", help="With --gpu: NVIDIA's driver (570), or the ROCm version (6.2).")
@click.option(
    "--full/--summary",
    default=None,
    help="With or without kernels, variables and digests. A table leaves them out for a large file, and with --gpu.",
)
def inspect(file: str, as_json: bool, gpu: str | None, driver: str | None, full: bool | None) -> None:
    """Shows the GPU code in FILE, and never runs it.

    FILE is a program, library, archive, object, fatbin, cubin, PTX file, AMD bundle, code object or wheel.

    \b
    Exit status:
      0  it was read; with --gpu, it has machine code for that GPU
      3  it is compiled from PTX at first start
      4  it does not run there
      2  the file or an option was refused
    """
    from offload.binary import read
    from offload.release import table, verdict

    target, version = _question(gpu, driver)
    with read.opened(file) as binary:
        runtimes, summary = binary.runtimes(), table.Summary()
        units = map(summary.add, binary.units(details=False))
        answer = verdict.judge(units, target, version, runtimes) if target else None
        if as_json:
            _print(_json(binary, full is not False, answer))
        else:
            held = [unit for unit in units if binary.is_wheel]
            ordinary = not answer and summary.size <= _ORDINARY_SIZE

            def lines() -> Iterator[str]:
                yield from summary.lines(click.format_filename(file), runtimes)
                yield from table.gpu_lines(verdict.for_each_gpu(held, runtimes))
                if full or (full is None and ordinary and not binary.is_wheel):
                    for index, unit in enumerate(binary.units(details=True)):
                        yield from table.unit_lines(index, unit)
                elif full is None and not answer:
                    yield "\n--full or --json lists the kernels, variables and digests."
                if answer:
                    yield ""
                    yield from table.verdict_lines(answer)

            _print(f"{line}\n" for line in lines())
    sys.exit(STATUSES[answer.answer] if answer else 0)


@click.command()
@click.argument("old", type=click.Path(readable=False))
@click.argument("new", type=click.Path(readable=False))
@click.option("--json", "as_json", is_flag=True, help="Prints JSON, with every kernel that differs.")
def compare(old: str, new: str, as_json: bool) -> None:
    """Says whether two builds of a product hold the same kernels, and where their registers, stack or size differ.

    \b
    Exit status:
      0  both hold the same kernels for the same architectures
      1  they do not
      2  a file was refused
    """
    from offload.binary import contents
    from offload.release import comparison

    found = comparison.compare(old, new)
    click.echo(contents.as_json(found, 2) if as_json else "\n".join(comparison.lines(found, old, new)))
    sys.exit(0 if found.same_kernels else 1)


def _question(gpu: str | None, driver: str | None) -> tuple[Arch | None, "Version | None"]:
    from offload.gpus import drivers
    from offload.release import verdict

    if gpu is None:
        if driver is not None:
            raise OffloadError("--driver: it says nothing without a GPU.\nAdd --gpu, such as --gpu sm_120.")
        return None, None
    option = "--gpu"
    try:
        target, option = verdict.parse_gpu(gpu), "--driver"
        return target, None if driver is None else drivers.drivers_of(target.vendor).parse(driver)
    except ValueError as error:
        raise OffloadError(f"{option}: {error}") from None


def _json(binary: "Binary", details: bool, answer: "Verdict | None") -> Iterator[str]:
    """`Contents`, written a unit at a time, and the verdict."""
    from offload.binary.contents import Contents, as_json

    yield as_json(Contents(runtimes=binary.runtimes())).removesuffix("]}")
    for index, unit in enumerate(binary.units(details)):
        yield ",\n" if index else "\n"
        yield as_json(unit)
    yield f'\n],"verdict":{as_json(answer)}}}\n' if answer else "\n]}\n"


def _print(pieces: Iterator[str]) -> None:
    """All or nothing: a file that is refused half way leaves no output for a script to trust."""
    with tempfile.SpooledTemporaryFile(1 << 20) as held:
        try:
            for piece in pieces:
                held.write(piece.encode())
        except OSError as error:
            raise OffloadError(f"{tempfile.gettempdir()}: {error.strerror}.\nMake room, or set TMPDIR.") from None
        held.seek(0)
        while chunk := held.read(1 << 16):
            click.echo(chunk, nl=False)
