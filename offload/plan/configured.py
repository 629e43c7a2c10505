"""Plans the headers that the key `configure` generates."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from offload.config.settings import Item, Settings
from offload.model import OffloadError, Step, Subject
from offload.plan.context import Context
from offload.plan.graph import Product, exports_of
from offload.plan.sources import Variant, with_settings
from offload.stages.configure import Configure, Values, names_in, text_of


def with_configured_headers(context: Context, variant: Variant, deps: Sequence[Product]) -> Variant:
    """A macro that a template names leaves the command line, so that it rebuilds only what includes the header."""
    own = variant.settings
    if not own.configure and not own.export_configure:
        return variant
    values = {**exports_of(deps).defines, **own.export_defines, **own.defines}
    named: set[str] = set()

    def folder_of(templates: Mapping[str, Item], side: str) -> tuple[Item, ...]:
        # Another set of headers gets another folder, so that one which has left the config is not found.
        digest = hashlib.sha256("\0".join(sorted(templates)).encode()).hexdigest()[:8]
        folder = os.path.join(context.profile_dir, ".include", variant.name, variant.vendor, f"{side}-{digest}")
        for header, item in templates.items():
            subject = Subject(variant.name, variant.vendor, header)
            named.update(_plan(context, subject, item, values, os.path.join(folder, header)))
        return (Item(PurePath(folder), variant.place, "."),) if templates else ()

    private, exported = folder_of(own.configure, "private"), folder_of(own.export_configure, "exported")

    def change(settings: Settings) -> Settings:
        # A table in `sources` may give its files another value, which no header holds.
        kept = {name: each for name, each in settings.defines.items() if name not in named or each != values.get(name)}
        includes, for_all = (*private, *settings.includes), (*exported, *settings.export_includes)
        return replace(settings, defines=kept, includes=includes, export_includes=for_all)

    return with_settings(variant, change)


def _plan(context: Context, subject: Subject, item: Item, values: Values, output: str) -> set[str]:
    """Returns the names that the template uses."""
    try:
        data = context.files.read(item.path)
    except OSError as error:
        raise OffloadError(
            f"{item.place}: {context.files.normal(item.path)}: {error.strerror}.\n"
            "Write the header's name, and then the path of a template that exists before the build."
        ) from None
    if b"\0" in data:
        raise OffloadError(f"{item.place}: {item.value} is not UTF-8 text.\nSave it as UTF-8.")
    names = names_in(text_of(data))
    job = Configure({name: values[name] for name in sorted(names & values.keys())})
    context.add(Step("configure", subject, job, (context.files.locate(item.path),), (output,), cacheable=False))
    return names
