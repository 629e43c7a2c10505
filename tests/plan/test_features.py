import pytest

from tests.plan.planning import program, refusal, steps_of

pytestmark = pytest.mark.quick
FEATURES = '[features]\nnccl = { default = false }\nfast = { default = true, help = "Quick" }\n'


def host_flags(text, **switches):
    return steps_of(text, switches=switches)["cuda [host] app: a.cu"].job.argv


def test_a_table_applies_after_its_parent_while_its_feature_is_on():
    text = FEATURES + program(
        """
        defines = { A = 1 }
        when.nccl.defines = { A = 2 }
        when.nccl.cuda.defines = { B = 1 }
        when.nccl.when.fast.defines = { BOTH = 1 }
        when.-fast.defines = { SLOW = 1 }
        [defaults.when.fast]
        defines = { A = 0, FAST = 1 }
        """
    )

    def macros(**switches):
        return {flag[2:] for flag in host_flags(text, **switches) if flag[:2] == "-D" and flag[2] in "ABFS"}

    assert macros() == {"A=1", "FAST=1"}
    assert macros(nccl=True) == {"A=2", "B=1", "BOTH=1", "FAST=1"}
    assert macros(nccl=True, fast=False) == {"A=2", "B=1", "SLOW=1"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("when.ncl.opt = 1", 'targets.app.when.ncl: there is no feature "ncl".\nDid you mean nccl?'),
        ("when.nccl.when.fats.opt = 1", 'when.nccl.when.fats: there is no feature "fats"'),
        ("when.nccl.opts = 1", "targets.app.when.nccl.opts: unknown key.\nDid you mean opt?"),
        ('when.nccl.kind = "static"', "when.nccl.kind: this key can't depend on a feature"),
        ('needs = ["-fats"]', 'targets.app.needs: there is no feature "fats"'),
        (
            'deps = ["net"]\n[targets.net]\nkind = "headers"\nneeds = ["nccl"]',
            "deps[0]: net exists only with --offload-features=nccl.\nMove it to when.nccl.deps",
        ),
        ('packages = ["--libs"]', '"--libs" is not a package'),
        ('configure = { "../a.h" = "a.in" }', "is not a name to include"),
        ('deps = ["h"]\n[targets.h]\nkind = "headers"\nincludes = ["x"]', "Write export.includes."),
        ('deps = ["h"]\n[targets.h]\nkind = "headers"\nsources = ["h.cu"]', "a headers target compiles nothing"),
    ],
)
def test_refusals(keys, message):
    assert message in refusal(FEATURES + program(keys))


def test_a_builder_may_keep_the_name_of_a_later_kind():
    text = '[builders.headers]\nkind = "program"\n' + program().replace('"program"', '"headers"')
    assert "cuda [link] app: app" in steps_of(text)


def test_headers_pass_on_their_libraries_and_device_code():
    text = '[defaults]\narchs = ["sm_80"]\n' + program(
        """
        deps = ["api"]
        [targets.api]
        kind = "headers"
        deps = ["core"]
        cuda.libs = ["z"]
        export = { system_includes = ["third"], defines = { API = 1 } }
        [targets.core]
        kind = "static"
        sources = ["core.cu"]
        rdc = true
        """
    )
    steps = steps_of(text)
    assert "-DAPI=1 -isystem third" in " ".join(steps["cuda [host] app: a.cu"].job.argv).replace("-DNDEBUG ", "")
    assert {"-lz", "build/release/cuda/libcore.a"} <= set(steps["cuda [link] app: app"].job.argv)
    assert "cuda [reflect] app sm_80" in steps
