"""The config's keys, for editors and for the manual. Both come from the models."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from offload.config import schema

# Each section lists the keys that its model adds to those of an earlier section.
_SECTIONS: tuple[tuple[str, type[schema.Table]], ...] = (
    ("The top level", schema.Config),
    ("`[toolchain]`", schema.ToolPaths),
    ("Compile keys: in `[defaults]`, profiles, builders, targets and tables in `sources`", schema.CompileKeys),
    ("Product keys: in `[defaults]`, profiles, builders and targets", schema.CommonKeys),
    ("Targets and builders alone", schema.Target),
    ("A table in `sources`", schema.SourceTable),
    ("`export`", schema.Export),
    ("`limits`", schema.Limits),
    ("Profiles alone", schema.Profile),
    ("`[features]`: each feature", schema.Feature),
    ("`[tests.NAME]`", schema.Test),
    ("`[remote]`", schema.Remote),
    ("`[package]`", schema.Package),
    ("`requires`", schema.Requires),
)


class _ForToml(GenerateJsonSchema):
    """TOML has no null: a key is set or absent."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return super().default_schema(schema) if schema.get("default") else self.generate_inner(schema["schema"])


def json_schema() -> dict[str, Any]:
    generated = schema.Config.model_json_schema(schema_generator=_ForToml)
    return {"$schema": _ForToml.schema_dialect, **generated, "title": "offload.toml"}


def markdown() -> str:
    lines = ["# Keys of offload.toml", "", "`python -m offload.config.reference` prints this page from the models."]
    earlier: list[type[schema.Table]] = []
    for title, model in _SECTIONS:
        inherited = {key for other in earlier if issubclass(model, other) for key in other.model_fields}
        lines += ["", f"## {title}", "", "| Key | Meaning |", "|---|---|"]
        lines += [
            f"| `{key}` | {field.description} |" for key, field in model.model_fields.items() if key not in inherited
        ]
        earlier.append(model)
    return "\n".join(lines)


if __name__ == "__main__":
    print(markdown())
