"""The flags that make clang take what nvcc takes, and mean the same where C++ leaves it undefined."""

from offload.model import Argv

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

# nvcc does what the author meant, where clang would delete the code. The host pass gets these too, since nvcc runs gcc
# with no optimisation unless told otherwise, and we optimise by default. They come before the user's flags, which win.
AS_WRITTEN: Argv = (
    "-fno-strict-aliasing",  # type punning
    "-fno-strict-return",  # a missing `return`
    "-fno-finite-loops",  # a loop with no side effect
    "-fno-delete-null-pointer-checks",  # a store through null, to abort a kernel
    "-Wno-null-dereference",  # which would say that the store is deleted
    *("-Xclang", "-no-enable-noundef-analysis"),  # an unset value as an argument, as to a shuffle
)
# A check such as `result[i] != i * i` counts on it. nvcc's device code does not wrap, and its loops gain by that.
ON_THE_HOST: Argv = ("-fwrapv",)


def on_the_device(users_flags: Argv) -> Argv:
    """What a device pass gets beside AS_WRITTEN."""
    saturates = "-fno-strict-float-cast-overflow"  # a float out of an integer's range: see ir/as_written.py
    if any(flag.startswith("-ftrivial-auto-var-init=") for flag in users_flags):
        return (saturates,)  # our limit would outlive their choice, or be an error beside it
    # A branch on an unset variable would take all that follows with it. Arrays and larger structs stay unset.
    return saturates, "-ftrivial-auto-var-init=zero", "-ftrivial-auto-var-init-max-size=8"


# Only so that each access names its type. The tags are gone before the optimiser sees them: see ir/casts.py.
WITH_TYPE_TAGS: Argv = ("-fstrict-aliasing", "-fpointer-tbaa", "-Xclang", "-new-struct-path-tbaa")


def type_tags(users_flags: Argv) -> Argv:
    """Comes after the user's flags. Whoever asks for strict aliasing gets clang's own."""
    aliasing = [flag for flag in users_flags if flag in ("-fstrict-aliasing", "-fno-strict-aliasing")]
    return () if aliasing[-1:] == ["-fstrict-aliasing"] else WITH_TYPE_TAGS
