"""What clang needs, beside the headers in runtime/include, to take code that was written for nvcc."""

from offload.model import Argv
from offload.plan.vendor import RUNTIME_DIR

# Errors in clang, and at most warnings in nvcc.
LENIENT: Argv = tuple(
    f"-Wno-error={name}"
    for name in (
        "c++11-narrowing",
        "invalid-constexpr",
        "missing-template-arg-list-after-template-kw",
        "register",
        "reserved-user-defined-literal",
    )
)

# As system folders, these come after the project's own. They must come before the vendor's, and so /usr/include.
TOOLKIT_OVERLAYS: Argv = ("-isystem", f"{RUNTIME_DIR}/include/nvidia")
CUDA_ON_HIP: Argv = ("-isystem", f"{RUNTIME_DIR}/include/amd")
# These wrap libraries that a project brings, so they come before its own folders.
LIBRARY_OVERLAYS: Argv = ("-I", f"{RUNTIME_DIR}/include/nvidia/ahead")
