"""Features, generated headers, pkg-config's packages, header-only targets and NVIDIA's wheels."""

import os
import random
import tarfile

import pytest

from offload.stages.configure import filled
from offload.stages.hints import compile_hints
from tests.support.programs import run, toolchain

CONFIG = """
    [features]
    loud = { default = false, help = "Say more" }

    [defaults]
    portable = true

    [targets.api]
    kind = "headers"
    defines = { VERSION = "1.2" }
    when.loud.defines = { LOUD = true }
    export = { configure = { "api/config.h" = "config.h.in" }, includes = ["include"], system_includes = ["third"] }

    [targets.app]
    kind = "program"
    sources = ["main.c", "other.c"]
    deps = ["api"]
    flags = ["-Wall", "-Werror"]

    [targets.extra]
    kind = "program"
    sources = ["extra.c"]
    needs = ["loud"]

    [package]
    name = "kit"
    version = "1"
    targets = ["api", "extra"]
"""


def test_a_feature_rebuilds_only_what_includes_its_header(project):
    project.write(
        {
            "offload.toml": CONFIG,
            "config.h.in": b'\xef\xbb\xbf#define VERSION "@VERSION@"\r\n#cmakedefine01 LOUD\r\n',
            "include/api.h": "#include <api/config.h>\n",
            "third/noisy.h": "static int unused;\n",
            "main.c": '#include <api.h>\n#include <stdio.h>\nint main() { printf("%s %d", VERSION, LOUD); }\n',
            "other.c": "#include <noisy.h>\n",
            "extra.c": "int main() {}\n",
        }
    ).scons("-j2")
    app = project.product("portable", "app")
    assert run(app) == "1.2 0" and project.scons().nodes == []
    compiled = {each for each in project.scons("--offload-features=loud").nodes if each.startswith("[compile]")}
    assert compiled == {"[compile] app: main.c", "[compile] extra: extra.c"} and run(app) == "1.2 1"
    project.scons("--offload-features=loud", "--offload-features=-loud", "package")
    assert "loud  off  Say more" in project.scons("-h").output
    assert "Did you mean loud?" in project.fails("--offload-features=laud").output
    assert "extra exists only with --offload-features=loud" in project.fails("extra").output

    with tarfile.open(project.path / "dist/kit-1-release-portable.tar.gz") as archive:
        archive.extractall(project.path / "dist", filter="data")
    user = "project(u C)\nfind_package(kit)\nadd_executable(u ../main.c)\ntarget_link_libraries(u kit::api)\n"
    project.write({"user/CMakeLists.txt": user})
    run(
        "cmake", "-B", "b", f"-DCMAKE_PREFIX_PATH={project.path}/dist/kit-1-release-portable", cwd=project.path / "user"
    )
    run("cmake", "--build", "b", cwd=project.path / "user")
    assert run(project.path / "user/b/u") == "1.2 0"

    project.write({"config.h.in": "//\n#define A @MISSING@\n"})
    assert "config.h.in:2: @MISSING@ has no value" in project.fails().output


def test_a_header_that_left_the_config_is_no_longer_found(project):
    config = '[targets.app]\nkind = "program"\nportable = true\nsources = ["m.c"]\nconfigure."a.h" = "in"\n'
    project.write({"offload.toml": config + 'configure."b.h" = "in"\n', "in": "", "m.c": "#include <b.h>\nint main;\n"})
    project.scons()
    assert "b.h" in project.write({"offload.toml": config}).fails().output


def test_templates_are_filled_as_by_cmake(tmp_path):
    values = {
        f"V{i}": each for i, each in enumerate(("ON", "off", "0", "00", "", "a b", "x-NOTFOUND", "n", "@V0@", "\\1"))
    }
    forms = ("#cmakedefine {0}", "#  cmakedefine\t{0} @{1}@ /* c */", " #cmakedefine01 {0}", '"@{1}@${{{1}}}" a@b', "")
    chance = random.Random(1)
    lines = (
        chance.choice(forms).format(chance.choice([*values, "UNSET"]), chance.choice([*values])) for _ in range(300)
    )
    (tmp_path / "in").write_text(template := "\n".join(lines))
    sets = "".join(f"set({name} [=[{value}]=])\n" for name, value in values.items())
    (tmp_path / "fill.cmake").write_text(f"cmake_minimum_required(VERSION 3.20)\n{sets}configure_file(in out)")
    run("cmake", "-P", "fill.cmake", cwd=tmp_path)
    assert "".join(filled(template, values, "in")) == (tmp_path / "out").read_text()


def shared_library(path, source, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    run("gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", path, *flags, input=source)


def test_packages_come_from_pkg_config_and_follow_its_files(project, tmp_path):
    prefix = tmp_path / "other people"
    shared_library(prefix / "lib/libanswer.so", "int answer(void) { return 40; }")
    (prefix / "answer.h").write_text("int answer(void);\n")
    escaped = str(prefix).replace(" ", "\\ ")
    flags = f"Cflags: -I{escaped} -pthread\nLibs: -L{escaped}/lib -lanswer"
    project.write(
        {
            "pc/answer.pc": f"Name: a\nDescription: a\nVersion: 1.5\nRequires: base\n{flags}\n",
            "pc/base.pc": (base := "Name: b\nDescription: b\nVersion: 1\nCflags: -DMORE=2\n"),
            "offload.toml": """
                defaults.portable = true
                targets.lib = { kind = "static", sources = ["lib.c"], export.packages = ["answer>=1.2"] }
                targets.app = { kind = "program", sources = ["main.c"], deps = ["lib"] }
                profiles.new.packages = ["answer >= 2"]
            """,
            "SConstruct": """
                import offload

                env = Environment(tools=["default", offload.generate])
                targets = env.Offload()
                if ARGUMENTS:
                    env.OffloadUse(targets["lib"])
                    env.Program("plain", "main.c")
            """,
            "lib.c": "#include <answer.h>\nint inner(void) { return answer(); }\n",
            "main.c": '#include <answer.h>\n#include <stdio.h>\nint main() { printf("%d", answer() + MORE); }\n',
        }
    )
    assert "export.packages[0]: pkg-config can't find answer" in project.fails().output
    env = {"PKG_CONFIG_PATH": "pc"}
    project.scons(env=env)
    assert run(project.product("portable", "app")) == "42" and project.scons(env=env).nodes == []
    project.write({"pc/base.pc": base.replace("=2", "=3")}).scons(env=env)
    assert run(project.product("portable", "app")) == "43"
    project.scons("plain=1", env=env)
    assert run(project.path / "plain") == "43"
    assert "answer has version 1.5, and >= 2 is asked for" in project.fails("--offload-profile=new", env=env).output


def test_a_library_of_nvidias_is_found_in_a_wheel_or_else_named(project, tmp_path):
    """No CI machine need download cuDNN: a wheel's layout is what counts."""
    config = 'targets.app = { kind = "program", archs = ["sm_80"], sources = ["main.c"], libs = ["cudnn"] }'
    project.write({"offload.toml": config, "main.c": "int version(void);\nint main() { return version() != 9; }\n"})
    site, major = tmp_path / "site", toolchain().cuda.version[0]
    shared_library(site / "nvidia/cudnn/lib/libcudnn.so.9", "int version() { return 9; }", "-Wl,-soname=libcudnn.so.9")
    (site / "nvidia/cudnn/include").mkdir()
    (site / "nvidia/cudnn/include/cudnn.h").write_text("int version(void);\n")
    (record := site / "nvidia_cudnn_cu11-9.0.dist-info").mkdir()
    env = {"PYTHONPATH": os.pathsep.join(filter(None, (str(site), os.environ.get("PYTHONPATH"))))}
    assert "Run: offload toolchain install --with cudnn\n" in project.fails(env=env).output
    record.rename(site / f"nvidia_cudnn_cu{major}-9.0.dist-info")
    project.write({"main.c": "#include <cudnn.h>\nint main() { return version() != 9; }\n"}).scons(env=env)
    run(project.product("cuda", "app"))


@pytest.mark.quick
@pytest.mark.parametrize(("header", "name"), [("nccl.h", "nccl"), ("nvml.h", "nvml"), ("cublasLt.h", "cublas")])
def test_a_missing_header_gives_the_command(header, name):
    [hint] = compile_hints(f"a.c:1:10: fatal error: {header}: No such file or directory", "cuda", ())
    assert f"offload toolchain install --with {name}" in hint
