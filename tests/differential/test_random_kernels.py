import pytest

from tests.differential import programs, random_kernels


@pytest.mark.parametrize(
    ("program", "chip"), list(zip(random_kernels.programs(), programs.AMD, strict=True)), ids=programs.AMD
)
@pytest.mark.sweep_of("gfx1100")
def test_all_builds_agree(program, chip, tmp_path):
    pairs = programs.build([program], tmp_path, archs=(programs.NVIDIA, chip))
    assert programs.run_pair(pairs[program.name]) == []


@pytest.mark.quick
def test_a_seed_names_one_kernel():
    first, second = random_kernels.programs(2, first_seed=19)
    assert [first, second] == random_kernels.programs()
    assert "kernel_19(" in first.sources["main.cu"] and "kernel_20(" in second.sources["main.cu"]


def test_a_difference_is_nvccs_only_if_it_goes_with_its_optimiser(tmp_path):
    source = """
        #include "report.h"
        // nvcc takes the square for positive, though its low 32 bits are not.
        __global__ void kernel_1(int *p, int x) { *p = max(1, __mul24(x, x)); }
        __global__ void kernel_2(int *p, int) { *p = __GNUC__; }
        int main() {
          report::Buffer<int> out(1);
          kernel_1<<<1, 1>>>(out, 50000), report::finish("kernel_1"), out.print("kernel_1");
          kernel_2<<<1, 1>>>(out, 0), report::finish("kernel_2"), out.print("kernel_2");
        }
    """
    (pair,) = programs.build([programs.Program("both", {"main.cu": source})], tmp_path).values()
    (ours,), (nvccs,) = random_kernels.blamed(pair)
    assert "kernel_2" in ours
    assert "kernel_1" in nvccs and nvccs.endswith("ours 0x1")
