"""Reading, checking and merging configs."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offload.clang.meaning import WITH_TYPE_TAGS
from offload.config import load, schema
from offload.config.merge import Scope, merged
from offload.gpus import archs
from offload.gpus.rules import Arch
from offload.model import OffloadError
from offload.plan.context import Host
from tests.plan.planning import Toolchain, program, refusal, steps_of

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("spellings", "arch"),
    [
        ("sm_90 SM_90 90-real 9.0 sm90", Arch("sm_90")),
        ("sm_90a 90A-REAL 9.0a", Arch("sm_90a")),
        ("sm_100f 10.0f", Arch("sm_100f")),
        ("compute_90 90-virtual", Arch("sm_90", code=False, ptx=True)),
        ("sm_90+PTX 90 9.0+ptx", Arch("sm_90", ptx=True)),
        ("120a sm_120a+PTX 12.0a+PTX", Arch("sm_120a", ptx=True)),
        ("gfx90a GFX90A", Arch("gfx90a")),
        ("gfx90a:xnack+:sramecc- gfx90a:SRAMECC-:xnack+", Arch("gfx90a:sramecc-:xnack+")),
        ("gfx10-3-generic", Arch("gfx10-3-generic")),
    ],
)
def test_the_architecture_grammar(spellings, arch):
    assert {archs.parse(word) for word in spellings.split()} == {arch}


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.permutations(["sm_80", "compute_80", "9.0", "120a-real", "gfx90a", "gfx1100"]), st.sampled_from(";, "))
def test_neither_order_nor_separator_changes_a_plan(words, separator):
    def plan(text):
        return steps_of(program(archs=text))

    assert plan(repr(separator.join(words))) == plan('["80", "sm_90", "sm_120a", "gfx1100", "gfx90a"]')


def test_all_major_is_nvccs():
    images = steps_of(program(archs='"all-major"'))["cuda [fatbin] app: a.cu"].inputs
    assert [path.partition("a.cu.")[2] for path in images] == [
        *(f"sm_{number}.cubin" for number in (75, 80, 90, 100, 120)),
        "sm_120.ptx",
    ]


def test_native_names_only_this_machines_vendor():
    toolchain = Toolchain()
    toolchain.local_gpus = ("gfx942", "gfx942")
    planned = steps_of(program(archs='"native"'), toolchain=toolchain)
    assert [name for name in planned if "[device]" in name] == ["hip [device] app: a.cu gfx942"]


MERGED = """
    [defaults]
    archs = ["sm_80", "gfx90a"]
    opt = 1
    flags = ["-defaults"]
    defines = { A = 1, B = "text", C = true }
    cuda.flags = ["-defaults.cuda"]
    [builders.Base]
    kind = "program"
    flags = ["-base"]
    [builders.App]
    kind = "Base"
    flags = ["-builder"]
    [profiles.release]
    flags = ["-release"]
    [profiles.tuned]
    flags = ["-tuned"]
    opt = 2
    [profiles.more]
    inherits = "tuned"
    hip.flags = ["-more.hip"]
    [targets.app]
    kind = "App"
    sources = ["*.cu", { files = ["b.cu"], flags = ["-source"], opt = 0, archs = ["sm_90a"] }]
    exclude = ["c*"]
    flags = ["-target"]
    defines = { A = 2.5, C = false }
    cuda.flags = ["-target.cuda"]
"""


def test_later_tables_win_and_lists_append():
    host = Host(defines=("-DA=0", "-DE"), cxx_flags=("-Wall", "-I", "theirs"))
    planned = steps_of(MERGED, "more", "sm_90 sm_80 gfx942", host=host, known=["a.cu", "b.cu", "c.cu"])
    assert sorted(name for name in planned if "[device]" in name) == [
        "cuda [device] app: a.cu sm_80",
        "cuda [device] app: a.cu sm_90",
        "cuda [device] app: b.cu sm_90a",
        "hip [device] app: a.cu gfx942",
    ]
    common = "-defaults -defaults.cuda -base -builder -target -target.cuda -release -tuned"
    a, b = (" ".join(planned[f"cuda [device] app: {name}"].job.argv) for name in ("a.cu sm_80", "b.cu sm_90a"))
    assert (
        a.endswith(" ".join([common, *WITH_TYPE_TAGS]))
        and " -O2 " in a
        and " -Itheirs -DA=0 -DE -DNDEBUG -UA -DA=2.5 -DB=text -UC " in a
    )
    assert b.endswith(common + " -source") and " -O0 " in b
    assert "-Wall" not in a
    amd = " ".join(planned["hip [device] app: a.cu gfx942"].job.argv)
    assert amd.endswith("-defaults -base -builder -target -release -tuned -more.hip")
    assert "b.cu is skipped for hip" in planned["hip [link] app: app"].notices[0]


def test_the_debug_profile():
    argv = steps_of(MERGED, "debug", known=["a.cu"])["cuda [device] app: a.cu sm_80"].job.argv
    assert {"-O0", "-g", "-UNDEBUG"} <= set(argv)
    assert not {"-DNDEBUG", "-release"} & set(argv)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (program("include = []"), "targets.app.include: unknown key.\nDid you mean includes?"),
        (program("cuda.lib = []"), "targets.app.cuda.lib: unknown key.\nDid you mean libs?"),
        (program(sources='[{ file = ["a.cu"] }]'), "targets.app.sources[0].file: unknown key.\nDid you mean files?"),
        (program(sources='"a.cu"'), 'targets.app.sources: expected a list, found "a.cu".\nWrite ["a.cu"].'),
        (program(sources="[3]"), "targets.app.sources[0]: expected a path, found 3."),
        (program(sources='["src\\new.cu"]'), "holds the control character '\\n'.\nWrite folders with /"),
        (program('rdc = "yes"'), 'targets.app.rdc: expected true or false, found "yes".'),
        (program("opt = true"), "targets.app.opt: true is not allowed here.\nChoose from: 0, 1, 2, 3."),
        (program('runtime = "share"'), "Did you mean shared?"),
        (program('defines = ["A=1"]'), "targets.app.defines: expected a table, found a list."),
        (program('defines = { "A=1" = 1 }'), "is not a macro's name"),
        (program("reflect = { __CUDA_FTZ = 1 }"), "__CUDA_FTZ is answered from the settings."),
        (program('std = "17"'), 'targets.app.std: "17" is not a standard.'),
        (program('output = "../x"'), 'targets.app.output: "../x" is not a file name.'),
        (program('format = "ptx"'), "targets.app.format: only the kind fatbin has this key."),
        (program(archs="[8.6]"), "targets.app.archs[0]: 8.6 is a number, and 8.10 would read as 8.1."),
        (program(archs="[]"), "targets.app.archs: the list is empty."),
        (program(archs='["sm_80", "ampere"]'), 'targets.app.archs[1]: "ampere" is not an architecture.'),
        (program(archs='["sm_80", "sm_70"]'), "targets.app.archs[1]: ptxas 13.0 does not support sm_70 (its oldest is "
         "sm_75).\nDrop it, or use CUDA 12: offload toolchain install --cuda 12.9"),
        (program(archs='"sm_95"'), "ptxas 13.0 does not support sm_95.\nChoose from"),
        (program(archs='"gfx9a"'), '"gfx9a" is not an architecture.'),
        (program(archs='"gfx943"'), "clang 22.1 does not know gfx943.\nDid you mean gfx942?"),
        (program(archs='"gfx1250"'), "the device libraries in /bitcode do not support gfx1250."),
        (program(archs='"gfx90a:xnack+:xnack-"'), "turns xnack both on and off."),
        (program(archs='"gfx90a gfx90a:xnack+"'), "gfx90a:xnack+ conflicts with gfx90a"),
        (program(archs='"gfx1100:xnack+"'), "gfx1100 has no xnack setting."),
        (program(archs='"native"'), "`native` means this machine's GPUs"),
        (program('cuda.archs = "gfx90a"'), "targets.app.cuda.archs[0]: gfx90a is not for cuda.\nMove it to hip.archs."),
        (program(sources='["a.hip"]'), "a.hip is HIP, which builds for AMD alone.\nMove it to hip.sources."),
        (program('runtime = "static"', '"gfx90a"'), "targets.app.runtime: AMD has no static runtime."),
        (program('libs = ["-lm"]'), 'targets.app.libs[0]: "-lm" is a flag.'),
        (program(sources="[]"), "targets.app: there is no source to build for cuda."),
        (program().replace('archs = "sm_80"', ""), "targets.app: no architecture is named."),
        (program().replace("program", "programme"), 'no kind or builder "programme".\nDid you mean program?'),
        (program().replace('kind = "program"', ""), "targets.app.kind: this key is required."),
        (program().replace(".app", ".install"), "`scons install` has a meaning of its own."),
        (program().replace(".app", '."../x"'), '"../x" is not a name.'),
        ('archs = "sm_80"', "archs: this key can't stand at the top.\nPut it under [defaults]"),
        ('[defaults]\nsources = ["a.cu"]', "defaults.sources: this key can't be set here."),
        ('[profiles.x]\ndeps = ["a"]', "profiles.x.deps: this key can't be set here."),
        ('[profiles.release]\ninherits = "x"\n[profiles.x]', "start from each other: release -> x -> release."),
        ('[builders.A]\nkind = "B"\n[builders.B]\nkind = "A"', "start from each other: A -> B -> A."),
    ],
)  # fmt: skip
def test_a_wrong_config_is_told_where_and_why(config, message):
    text = refusal(config)
    assert text.startswith("offload.toml: ")
    assert message in text


def test_too_many_nodes_are_refused_before_any_is_planned():
    known = [f"{number}.cu" for number in range(20_000)]
    assert "over 250,000 nodes" in refusal(program(archs='"all-major"', sources='["*.cu"]'), known=known)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (
            b"[targets.app]\nkind = program\n",
            "offload.toml:2: this is not valid TOML: Invalid value.\n    kind = program",
        ),
        (b'a = ["x",\n', "offload.toml:1: this is not valid TOML"),
        ("\nbuild_dir = \u201cout\u201d".encode(), "It holds the character U+201C"),
        ('build_dir = "out"'.encode("utf-16"), "offload.toml:1: this is not UTF-8 text."),
        ('\n\nbuild_dir = "\xe9"'.encode("cp1252"), "offload.toml:3: this is not UTF-8 text."),
        (b'build_dir = "a\\out"', "Write folders with /"),
        (b"# nothing\n", "offload.toml: it sets nothing."),
        (b"a = " + b"[" * 100_000, "nested too deeply"),
        (b"#" * (load.MAX_CONFIG_BYTES + 1), "over the limit of 4 MiB"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, data, message):
    (tmp_path / "config").write_bytes(data)
    with pytest.raises(OffloadError) as error:
        load.read(str(tmp_path / "config"), "offload.toml")
    assert message in str(error.value)


def test_a_config_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "unix").write_text(MERGED)
    (tmp_path / "windows").write_text(MERGED, encoding="utf-8-sig", newline="\r\n")
    assert load.read(str(tmp_path / "windows"), "") == load.read(str(tmp_path / "unix"), "")


def test_a_configs_archs_are_plain_strings():
    config = schema.Config(targets={"app": {"kind": "program", "sources": ["a.cu"], "archs": "sm_80 9.0"}})
    again = schema.Config(**config.model_dump(exclude_unset=True))
    again.targets["app"].archs.append("gfx90a")
    [declaration] = Scope(again, "offload.toml", ".", "release", []).declarations()
    assert [item.value.name for item in merged(declaration.layers).archs] == ["sm_80", "sm_90", "gfx90a"]
