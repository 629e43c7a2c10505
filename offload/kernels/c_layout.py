"""What a C compiler must be told so that it lays out a struct as the device does."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from offload.ir.parameters import round_up
from offload.kernels.c_types import Field, Record, size_of

_FILLER_BITS = 32


class Placement(NamedTuple):
    filler: tuple[int, ...] = ()  # the widths of unnamed bit-fields before the field
    aligned: int = 0  # the field's attribute


class Arrangement(NamedTuple):
    alignment: int
    is_packed: bool
    aligned: int  # the struct's attribute
    placements: tuple[Placement, ...]
    filler: tuple[int, ...]  # after the last field

    @property
    def has_filler(self) -> bool:
        return bool(self.filler) or any(each.filler for each in self.placements)


def arrange(record: Record, alignments: Sequence[int]) -> Arrangement:
    """`alignments` are those of the fields' types in C. A struct that C lays out right by itself gets no help."""
    fields = list(zip(record.fields, alignments, strict=True))
    natural = max(alignments, default=1)
    fits = record.size % natural == 0 and all(
        _place(each, each.bit_offset, own) == each.bit_offset for each, own in fields
    )
    least = record.least_alignment if record.size % record.least_alignment == 0 else 1
    alignment = record.alignment or max(least, natural if fits else 1)
    is_packed = not fits or natural > alignment

    placements = []
    end, reached = 0, 1 if is_packed else natural
    for field, own in fields:
        placement = Placement()
        if not record.is_union and _place(field, end, 0 if is_packed else own) != field.bit_offset:
            placement = _across_gap(field, end, alignment)
        placements.append(placement)
        end, reached = max(end, field.bit_end), max(reached, placement.aligned)
    if not fields:
        end = 8  # C has no empty struct, so it gets one byte
    is_short = round_up(end, 8 * alignment) < 8 * record.size
    filler = _filler(0 if record.is_union else end, 8 * record.size) if is_short else ()
    return Arrangement(alignment, is_packed, alignment if reached < alignment else 0, tuple(placements), filler)


def _place(field: Field, free_bit: int, alignment: int) -> int:
    """Where C puts the field. An alignment of 0 stands for a packed struct."""
    if not field.bit_width:
        return round_up(free_bit, 8 * (alignment or 1))
    unit = 8 * size_of(field.type)
    return round_up(free_bit, unit) if alignment and free_bit % unit + field.bit_width > unit else free_bit


def _across_gap(field: Field, free_bit: int, most: int) -> Placement:
    if field.name and not field.bit_width:
        for aligned in (1 << power for power in range(most.bit_length())):
            if round_up(free_bit, 8 * aligned) == field.bit_offset:
                return Placement(aligned=aligned)
    return Placement(filler=_filler(free_bit, field.bit_offset))


def _filler(start: int, end: int) -> tuple[int, ...]:
    """Unnamed bit-fields take no initialiser. None crosses a word, so each stays where it is put."""
    edges = [start, *range(round_up(start + 1, _FILLER_BITS), end, _FILLER_BITS), end]
    return tuple(after - before for before, after in itertools.pairwise(edges))
