"""AMD's GPUs in this machine, as the kernel lists them."""

import glob
import re

_KFD_NODES = "/sys/class/kfd/kfd/topology/nodes"


def amd_gpus(nodes: str = _KFD_NODES) -> list[str]:
    names = []
    for path in sorted(glob.glob(f"{glob.escape(nodes)}/*/properties")):
        try:
            with open(path) as file:
                found = re.search(r"^gfx_target_version (\d+)", file.read(), re.MULTILINE)
        except OSError:  # a GPU that this container may not use
            continue
        if found and (version := int(found[1])):  # a CPU's is 0
            names.append(f"gfx{version // 10000}{version // 100 % 100}{version % 100:x}")
    return names
