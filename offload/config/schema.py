"""The pydantic models. Most keys come from `settings`. One that is not set is None, and the merge passes over it."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Optional, TypeVar

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, create_model

from offload.config import values as v
from offload.config.settings import COMPILE, EXPORT, KEYS, PRODUCT, SOURCE, TARGET
from offload.gpus.rules import all_rules
from offload.model import DEFAULT_BUILD_DIR, KINDS


def _key(text: str) -> Any:
    return Field(default=None, description=text)


class Table(BaseModel):
    # Only the outermost models validate, so the others' validators are never built.
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


T = TypeVar("T", bound=Table)


def _adding(fields: Mapping[str, tuple[Any, str]]) -> Callable[[type[T]], type[T]]:
    """Gives a model more keys, each with its type and help."""

    def extend(model: type[T]) -> type[T]:
        optional: dict[str, Any] = {name: (Optional[kind], _key(text)) for name, (kind, text) in fields.items()}  # noqa: UP045
        return create_model(model.__name__, __base__=model, __module__=__name__, **optional)

    return extend


def _keys_of(level: str) -> dict[str, tuple[Any, str]]:
    return {name.removeprefix("export_"): (key.written, key.help) for name, key in KEYS.items() if key.level == level}


def _vendor_tables(table: type[Table], holds: str) -> dict[str, tuple[Any, str]]:
    return {rules.name: (table, f"{holds} for {rules.maker} alone.") for rules in all_rules()}


@_adding(_keys_of(COMPILE))
class CompileKeys(Table):
    pass


@_adding(_keys_of(SOURCE))
class SourceTable(CompileKeys):
    files: list[v.PathValue] = Field(description="The paths and globs that this table's keys apply to.")


@_adding(_keys_of(EXPORT))
class Export(Table):
    pass


Amount = Annotated[int, Field(ge=0)]


class Limits(Table):
    registers: Amount | None = _key("A kernel's registers per thread. For AMD, vector registers.")
    spill_bytes: Amount | None = _key("The bytes that a kernel, with the functions that it calls, spills per thread.")
    stack_bytes: Amount | None = _key("A kernel's stack per thread.")
    image_bytes: Amount | None = _key("The size of one architecture's image of one unit, before compression.")


@_adding(_keys_of(PRODUCT))
class CommonKeys(CompileKeys):
    export: Export | None = _key("Settings for the target and for all that depend on it.")


SourceEntry = Annotated[
    Annotated[v.PathValue, Tag("<path>")] | Annotated[SourceTable, Tag("<table>")],
    Discriminator(lambda value: "<table>" if isinstance(value, dict | SourceTable) else "<path>"),
]


@_adding(_keys_of(TARGET))
class VendorTable(CommonKeys):
    pass


_WHEN = "Settings that apply while a feature is on, as `when.NAME`, or off, as `when.-NAME`."
_NEEDS = "It exists only while these features are on. `-NAME` asks for one to be off."


@_adding({**_vendor_tables(VendorTable, "Settings and sources"), "when": ("dict[v.Text, Target]", _WHEN)})
class Target(VendorTable):
    needs: list[v.Text] | None = _key(_NEEDS)
    kind: v.Text | None = _key(f"One of {', '.join(f'`{kind}`' for kind in KINDS)}, or the name of a builder.")


@_adding({**_vendor_tables(CommonKeys, "Settings"), "when": ("dict[v.Text, Defaults]", _WHEN)})
class Defaults(CommonKeys):
    pass


@_adding({key: (v.PathValue, text) for rules in all_rules() for key, text in rules.tool_keys.items()})
class ToolPaths(Table):
    clang: v.PathValue | None = _key("clang 22: the program, or the folder that it is installed in.")


class Profile(Defaults):
    inherits: v.Text | None = _key("The profile that this one starts from. Default `release`.")
    toolchain: ToolPaths | None = _key("Tools for this profile alone.")


class Requires(Table):
    gpus: v.ArchList | None = _key("GPUs that must find usable code in every unit. Default: the targets' own `archs`.")
    driver: Annotated[int, Field(ge=100)] | None = _key("The oldest NVIDIA driver that must do, such as 570.")
    rocm: Annotated[str, Field(pattern=r"^\d{1,2}\.\d{1,2}$")] | None = _key(
        'The oldest ROCm that must do, such as `"6.2"`.'
    )
    jit: bool = Field(default=True, description="Whether PTX that the driver compiles at first start counts as usable.")


class Package(Table):
    """A wheel has its name and version in pyproject.toml, and needs none of the first three."""

    name: v.Name = Field(default="", description="Starts the archives' names, and is what `find_package` asks for.")
    version: v.Version = Field(default="", description='Such as `"1.2.3"`.')
    targets: Annotated[list[v.Text], Field(min_length=1)] = Field(
        default=[], description="What to ship, with what it needs."
    )
    host_libs: list[v.FileName] = Field(
        default=[], description='Libraries that your users have, and that stay out, such as `"libtorch*"`.'
    )
    files: dict[v.InnerFolder, list[v.PathValue]] = Field(
        default={}, description="More files: a folder in the package, and the paths and globs that go there."
    )
    split: Literal["vendor", "arch"] = Field(
        default="vendor", description="One archive per vendor, or per architecture."
    )
    requires: Requires | None = _key("What the release promises. A package that breaks the promise is not written.")


class Feature(Table):
    default: bool = Field(default=False, description="Whether it is on unless the command line says otherwise.")
    help: v.Text = Field(default="", description="What `scons -h` says about it.")


class Test(Table):
    target: v.Text = Field(description="The program to run, once for each of its vendors.")
    args: list[v.Argument] = Field(default=[], description="Its arguments.")
    env: dict[v.VariableName, v.Argument] = Field(default={}, description="Variables, beside those of your shell.")
    cwd: v.PathValue = Field(default=".", description="The folder that it runs in. Default: the config's.")
    timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] = Field(
        default=1500, description="The seconds after which it is stopped, and fails. Default 1500."
    )
    gpu: bool | None = _key("It runs with no other such test, and only where there is a GPU. Default: has GPU code.")
    fails: bool = Field(default=False, description="It passes if the program's exit status is not 0.")
    needs: list[v.Text] | None = _key(_NEEDS)


class Remote(Table):
    instance: v.Text = Field(default="", description="The server's instance name.")
    platform: dict[v.Text, v.Text] = Field(default={}, description="Properties by which the server chooses workers.")
    ca_certificate: v.PathValue | None = _key("A PEM file of the authorities to trust. Default: the usual ones.")
    client_certificate: v.PathValue | None = _key("A PEM file that says who you are.")
    client_key: v.PathValue | None = _key("The PEM file with that certificate's key.")
    token_header: v.HeaderName = Field(
        default="authorization", description="The header for `OFFLOAD_REMOTE_TOKEN`. The default adds `Bearer`."
    )
    timeout: Annotated[float, Field(gt=0, le=86400)] = Field(
        default=30, description="The seconds to wait for an answer, and for a file 4 more per MiB. Default 30."
    )
    step_timeout: Annotated[float, Field(gt=0, le=86400)] = Field(
        default=1800, description="The seconds that a stage may take there, with its time in the queue. Default 1800."
    )


class Config(Table):
    """A whole offload.toml."""

    build_dir: v.PathValue = Field(default=DEFAULT_BUILD_DIR, description="Where products and intermediate files go.")
    toolchain: ToolPaths | None = _key("Where the tools are. Each is searched for if left out.")
    defaults: Defaults | None = _key("Settings for every target.")
    features: dict[v.FeatureName, Feature] = Field(
        default={}, description="Optional parts, switched with `--offload-features`."
    )
    profiles: dict[v.Name, Profile] = Field(default={}, description="Settings chosen with `--offload-profile`.")
    builders: dict[v.Name, Target] = Field(default={}, description="Kinds with settings of their own.")
    targets: dict[v.Name, Target] = Field(default={}, description="What to build.")
    tests: dict[v.Name, Test] = Field(default={}, description="What `scons test` runs.")
    remote: Remote | None = _key("How to talk to the server that `--offload-remote` names.")
    package: Package | None = _key("What `scons package` and `scons install` ship.")
