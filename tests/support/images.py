"""Lists what a CUDA fatbin or a HIP offload bundle really holds, using none of the product's code.

held = contents(module.image)   {"sm_80": Code, "compute_90": Code} or {"gfx90a": Code}
held["sm_80"].kernels           mangled names
held["sm_80"].variables         mangled name -> size; None in PTX
held["sm_80"].data              the cubin, PTX or code object
section(path, ".nv_fatbin")     the bytes of one section of an ELF file
plain_names(names)              mangled name -> what every compiler would agree to call it
"""

import io
import re
import struct
import tempfile
from pathlib import Path
from typing import NamedTuple

from elftools.elf.elffile import ELFFile

from tests.support.programs import CUOBJDUMP, run

_BUNDLE_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
_CUDA_ENTRY = 0x10  # in a symbol's st_other
_UNIT_SUFFIX = re.compile(r"(__intern__|__static__|\.intern\.|\.static\.)\w+$")
_UNIT_NAMESPACE = re.compile(r"_INTERNAL_\w+::")
_LAMBDA = re.compile(r"\{lambda\([^{}]*\)#\d+\}|\$_\d+")


class Code(NamedTuple):
    data: bytes
    kernels: set[str]
    variables: dict[str, int | None]


def contents(image):
    return _bundle(image) if image.startswith(_BUNDLE_MAGIC) else _fatbin(image)


def section(elf, name):
    """`elf` is a path, or the file's bytes."""
    found = ELFFile(io.BytesIO(elf if isinstance(elf, bytes) else Path(elf).read_bytes())).get_section_by_name(name)
    assert found is not None, f"there is no section {name}"
    return found.data()


def plain_names(names):
    """Demangled, less what compilers invent: marks on internal names, and the numbers of lambdas."""
    names = list(names)
    bare = "".join(_UNIT_SUFFIX.sub("", name) + "\n" for name in names)
    demangled = _UNIT_NAMESPACE.sub("", run("c++filt", "--no-recurse-limit", input=bare))
    return dict(zip(names, _LAMBDA.sub("{lambda}", demangled).splitlines(), strict=True))


def _bundle(image):
    found, at = {}, len(_BUNDLE_MAGIC) + 8
    for _ in range(*struct.unpack_from("<Q", image, len(_BUNDLE_MAGIC))):
        offset, size, length = struct.unpack_from("<3Q", image, at)
        name = image[at + 24 : at + 24 + length].decode()
        at += 24 + length
        if not name.startswith("host-"):
            found[name.partition("--")[2]] = code_object(image[offset : offset + size])
    return found


def code_object(data):
    # The loader sees dynamic symbols alone.
    symbols = ELFFile(io.BytesIO(data)).get_section_by_name(".dynsym").iter_symbols()
    objects = {each.name: each["st_size"] for each in symbols if each["st_info"]["type"] == "STT_OBJECT"}
    kernels = {name.removesuffix(".kd") for name in objects if name.endswith(".kd")}
    variables = {name: size for name, size in objects.items() if not re.search(r"\.kd$|^__hip_cuid_", name)}
    for name in [name for name in variables if name.endswith(".managed")]:  # the plain name is a pointer to this
        assert variables[name.removesuffix(".managed")] == 8
        variables[name.removesuffix(".managed")] = variables.pop(name)
    return Code(data, kernels, variables)


def _fatbin(image):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "image.fatbin").write_bytes(image)
        run(CUOBJDUMP, "-xelf", "all", "-xptx", "all", "image.fatbin", cwd=folder)
        return {
            prefix + re.findall(r"sm_(\w+)", path.name)[-1]: read(path.read_bytes())
            for pattern, prefix, read in (("*.cubin", "sm_", cubin), ("*.ptx", "compute_", ptx))
            for path in sorted(folder.glob(pattern))
        }


def cubin(data):
    elf = ELFFile(io.BytesIO(data))
    table = elf.get_section_by_name(".symtab")
    raw, kernels, variables = table.data(), set(), {}
    for index, symbol in enumerate(table.iter_symbols()):
        if not isinstance(symbol["st_shndx"], int) or symbol["st_info"]["type"] == "STT_SECTION":
            continue
        # pyelftools drops the bits of st_other that NVIDIA uses.
        if symbol["st_info"]["type"] == "STT_FUNC" and raw[index * table["sh_entsize"] + 5] & _CUDA_ENTRY:
            kernels.add(symbol.name)
        elif elf.get_section(symbol["st_shndx"]).name in (".nv.global", ".nv.global.init", ".nv.constant3"):
            variables[symbol.name] = symbol["st_size"]
    return Code(data, kernels, variables)


def ptx(data):
    text = data.decode()
    space = r"^(?:\.visible |\.weak )?\.(?:global|const) (?:\.attribute\(\.managed\) )?"
    variables = re.findall(space + r"(?:\.align \d+ )?\.\w+ ([\w$]+)", text, re.M)
    return Code(data, set(re.findall(r"(?<!\.extern )\.entry ([\w$]+)", text)), dict.fromkeys(variables))
