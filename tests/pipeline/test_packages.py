"""`scons package` and `scons install`."""

import os
import shlex
import tarfile

import pytest

from offload.binary.read import describe_file
from offload.toolchain.probes import cache_dir
from offload.vendors.cuda.install import install_cuda
from tests.support import Project
from tests.support.programs import attempt, run
from tests.support.recording import run_recorded

PACKAGE = """
    [package]
    name = "kit"
    version = "1.2.3"
    targets = ["math", "tool"]
    files = { "share/doc" = ["LICENSE", "notes/**/*.md"] }
"""
FILES = {
    "offload.toml": r"""
        [defaults]
        archs = ["sm_80", "sm_90+PTX", "gfx90a"]
        runtime = "shared"
        debug = "lines"
        [targets]
        base = { kind = "static", rdc = true, sources = ["base.cu"], export.includes = ["base"] }
        side = { kind = "static", sources = ["side.cpp"] }
        plugin = { kind = "shared", sources = ["plugin.cu"], soversion = "2.1" }
        tool = { kind = "program", sources = ["tool.cpp"], deps = ["plugin", "math"] }
        [targets.math]
        kind = "static"
        rdc = true
        sources = ["math.cu"]
        deps = ["base", "side"]
        export = { includes = ["include"], defines = { GREETING = '"a b;$c ${d}"' } }
    """
    + PACKAGE,
    "LICENSE": "text",
    "notes/deep/a.md": "",
    "base/base.cuh": "",
    "include/kit/Core": "",
    "include/kit/math.h": "void math();",
    "base.cu": "__device__ int one() { return 1; }",
    "side.cpp": "void side() {}",
    "math.cu": """
        __device__ int one();
        void side();
        __global__ void sum(int *p) { *p += one(); }
        void math() { side(); sum<<<1, 1>>>(0); }
    """,
    "plugin.cu": "__global__ void plugged() {}\nvoid plugin() { plugged<<<1, 1>>>(); }",
    "tool.cpp": "void plugin(), math();\nint main() { plugin(); math(); }",
}
USER = {
    "user.cpp": '#include <cstdio>\n#include <kit/math.h>\nint main() { math(); std::printf("%s", GREETING); }',
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.18)
        project(user CXX)
        find_package(kit 1.1 REQUIRED)
        add_executable(user user.cpp)
        target_link_libraries(user kit::math)
    """,
}


def dist(project):
    return {path.name: path.read_bytes() for path in (project.path / "dist").iterdir()}


def unpack(project, pattern, folder):
    (path,) = project.path.glob(f"dist/{pattern}")
    folder.mkdir(exist_ok=True)
    run("tar", "-C", folder, "-xf", path)
    return folder / path.name.removesuffix(".tar.gz")


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_package_works_wherever_it_is_unpacked(tmp_path):
    project = Project(tmp_path / "one").write(FILES)
    project.scons("-j2")
    assert not (project.path / "dist").exists()
    packaged = project.scons("-j2", "package")
    assert not {"device", "host", "compile"} & set(packaged.stages)
    assert project.scons("package").nodes == []
    run("sha256sum", "--check", "SHA256SUMS", cwd=project.path / "dist")
    first = dist(project)
    assert len(first) == 3 and "kit-1.2.3-release-cuda13.tar.gz" in first

    for vendor in ("cuda", "hip"):
        home = unpack(project, f"*-{vendor}*", tmp_path / "un packed")
        files = tree(home)
        assert set(files) == {
            *(
                "bin/tool",
                "include/base.cuh",
                "include/kit/math.h",
                "include/kit/Core",
                "share/doc/LICENSE",
                "share/doc/deep/a.md",
            ),
            *("lib/libmath.a", "lib/libside.a", "lib/libplugin.so", "lib/libplugin.so.2", "lib/libplugin.so.2.1"),
            *("lib/cmake/kit/kitConfig.cmake", "lib/cmake/kit/kitConfigVersion.cmake", "lib/pkgconfig/math.pc"),
            *(f"share/kit/{name}.manifest.json" for name in ("math", "side", "plugin", "tool")),
            *(["lib/kit/libcudart.so.13"] if vendor == "cuda" else []),
        }
        for name, data in files.items():
            assert not [path for path in (tmp_path, cache_dir(), "build/release") if os.fsencode(path) in data], name
        assert "not found" not in run("ldd", home / "bin/tool") and cache_dir() not in run("ldd", home / "bin/tool")
        assert run_recorded([home / "bin/tool"], vendor).check().launched == ["plugged()", "sum(int*)"]

        user = Project(tmp_path / f"user-{vendor}").write(USER).path
        run("cmake", "-G", "Ninja", "-B", "b", f"-DCMAKE_PREFIX_PATH={home}", cwd=user)
        run("cmake", "--build", "b", cwd=user)
        # pkgconf 1.8 splits a library's path at a space.
        files_for_pkg_config = unpack(project, f"*-{vendor}*", tmp_path / "unpacked") / "lib/pkgconfig"
        flags = run("pkg-config", "--cflags", "--libs", "math", env={"PKG_CONFIG_PATH": files_for_pkg_config})
        run("g++", "user.cpp", *shlex.split(flags), cwd=user)
        for program in ("b/user", "a.out"):
            seen = run_recorded([user / program], vendor).check()
            assert (seen.launched, seen.stdout) == (["sum(int*)"], "a b;$c ${d}")

    project.scons("install", "--offload-prefix=/opt/kit", env={"DESTDIR": tmp_path / "staged"})
    assert tree(tmp_path / "staged/opt/kit/hip") == files
    assert "Add --offload-prefix=DIR" in project.fails("install").output

    project.write({"offload.toml": FILES["offload.toml"] + 'split = "arch"\n'})
    split = project.scons("-j2", "package")
    assert not {"device", "host", "device-link", "reflect", "assemble"} & set(split.stages)
    assert len((project.path / "dist/SHA256SUMS").read_text().splitlines()) == 5
    for arch, kinds in (("sm_80", ["code"]), ("sm_90", ["code", "ptx"])):
        tool = unpack(project, f"*-cuda13-{arch}.tar.gz", tmp_path / "split") / "bin/tool"
        for file in (tool, tool.parent.parent / "lib/libplugin.so"):
            (unit,) = describe_file(file).units
            assert [(image.arch, image.kind) for image in unit.images] == [(arch, kind) for kind in kinds]
        run_recorded([tool], "cuda").check()

    other = Project(tmp_path / "else/where").write(FILES)
    mask = os.umask(0o077)
    try:
        other.scons("package", "-j3")
    finally:
        os.umask(mask)
    assert dist(other) == first
    other.scons("package", env={"SOURCE_DATE_EPOCH": 1234567890})
    with tarfile.open(other.path / "dist/kit-1.2.3-release-cuda13.tar.gz") as archive:
        assert {(entry.mtime, entry.uid, entry.uname) for entry in archive} == {(1234567890, 0, "")}


def test_a_broken_promise_fails_and_harms_no_earlier_release(project):
    def package(requires, more=""):
        return project.write({
            "offload.toml": f"""
                [targets.app]
                kind = "program"
                archs = ["sm_80", "sm_90+PTX", "gfx90a:xnack-"]
                sources = ["a.cu", {{ files = ["hopper.cu"], archs = "sm_90a" }}]
                [package]
                name = "app"
                version = "1"
                targets = ["app"]
                requires = {{ {requires} }}
                {more}
            """,
            "a.cu": "__global__ void k() {}\nint main() {}",
            "hopper.cu": "__global__ void h() {}",
        })  # fmt: skip

    package('gpus = ["sm_86", "sm_120", "gfx90a:xnack-"], driver = 580').scons("-j2", "package")
    released = dist(project)
    for requires, message in {
        'gpus = "sm_75"': "requires: app: a.cu would not run on sm_75: it holds only sm_80, sm_90, compute_90.\n"
        "Add sm_75 to its archs.",
        'gpus = "sm_120", jit = false': "app: a.cu has only PTX for sm_120, and jit = false.\nAdd sm_120 to its archs.",
        "driver = 570": "needs driver 580, not 570",
        'gpus = "gfx90a"': "runs only with xnack-.\nAdd gfx90a:xnack+ to its archs.",
        'gpus = "gfx942"': "Add gfx942 to its archs.",
    }.items():
        assert message in package(requires, 'files = { x = ["a.cu"] }').fails("package", "-k").output
        assert dist(project) == released
    package('gpus = "sm_86 sm_120"', 'split = "arch"').scons("-j2", "package")
    assert "only PTX for sm_120" in package('gpus = "sm_120", jit = false', 'split = "arch"').fails("package").output

    for more, message in {
        'files = { "../x" = ["a.cu"] }': "would lead outside the package",
        'files = { "/etc" = ["a.cu"] }': "would lead outside the package",
        'files = { "bin/app" = ["a.cu"] }': "bin/app would be both a file and a folder",
        'files = { x = ["missing"] }': "there is no file missing",
    }.items():
        assert message in package("", more).fails("package").output


def test_two_toolkits_from_one_tree(tmp_path):
    install_cuda("12.9")
    project = Project(tmp_path / "kit").write({
        "offload.toml": """
            [profiles.old]
            toolchain.cuda = "12.9"
            archs = "sm_70"
            [targets.math]
            kind = "static"
            archs = "sm_80"
            sources = ["math.cu"]
            export = { includes = ["include"], defines = { GREETING = '"hello"' } }
            [package]
            name = "kit"
            version = "1.2"
            targets = ["math"]
        """,
        "include/kit/math.h": "void math();",
        "math.cu": "__global__ void k() {}\nvoid math() { k<<<1, 1>>>(); }",
    })  # fmt: skip
    for expected_to_build in (True, False):
        for profile in ("release", "old"):
            assert bool(project.scons("-j2", "package", f"--offload-profile={profile}").nodes) == expected_to_build
    listed = run("sha256sum", "--check", "SHA256SUMS", cwd=project.path / "dist")
    assert listed.split() == ["kit-1.2-old-cuda12.tar.gz:", "OK", "kit-1.2-release-cuda13.tar.gz:", "OK"]

    # The static runtime comes along, so the user needs no toolkit.
    home = unpack(project, "*cuda12*", tmp_path / "unpacked")
    user = Project(tmp_path / "user").write(USER).path
    run("cmake", "-G", "Ninja", "-B", "b", f"-DCMAKE_PREFIX_PATH={home}", cwd=user)
    run("cmake", "--build", "b", cwd=user)
    assert attempt(user / "b/user").stdout == "hello"
    assert describe_file(user / "b/user").runtimes[0].major == 12


@pytest.mark.parametrize("targets", ['["api"]', '["api", "math"]'])
def test_a_header_only_target_ships_with_its_rdc_libraries(project, targets):
    config = (
        FILES["offload.toml"].replace('["math", "tool"]', targets).replace('"sm_80", "sm_90+PTX", "gfx90a"', '"sm_80"')
    )
    project.write({**FILES, "offload.toml": config + '[targets.api]\nkind = "headers"\ndeps = ["math"]\n'})
    project.scons("-j2", "package")
    home = unpack(project, "*-cuda*", project.path / "unpacked")
    project.write({f"user/{name}": text.replace("kit::math", "kit::api") for name, text in USER.items()})
    run("cmake", "-G", "Ninja", "-B", "b", f"-DCMAKE_PREFIX_PATH={home}", cwd=project.path / "user")
    run("cmake", "--build", "b", cwd=project.path / "user")
    assert run_recorded([project.path / "user/b/user"], "cuda").check().launched == ["sum(int*)"]
