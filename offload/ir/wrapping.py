"""Stops NVIDIA's code generator from choosing an instruction whose result differs from nvcc's at the edges.

These edit optimised IR, so the optimiser loses nothing.
"""

import re

from offload.ir import expect, text
from offload.ir.text import NAME

_WIDENED = re.compile(rf"\n  (%{NAME}) = sext i(?:16|32) (%{NAME}) to i(?:32|64)\b")
_ANY_PRODUCT = r" = (?:mul|shl) (?:[a-z]+ )*nsw "
_PRODUCT = re.compile(rf"(\n  (%{NAME}) = (?:mul|shl)(?: nuw)?) nsw\b")
_INDEXING = re.compile(rf"\n  %{NAME} = getelementptr .*")


def keep_edges(ir: str) -> str:
    pieces, end = [], 0
    for function in text.functions(ir):
        pieces += [ir[end : function.start], _wrap_products(ir[function.start : function.end])]
        end = function.end
    return "".join(pieces) + ir[end:]


def _wrap_products(body: str) -> str:
    """A product of ints that overflows, as in a hash, wraps before it is widened. An index may use `mul.wide`."""
    products = {match[2] for match in expect.matches(body, _ANY_PRODUCT, _PRODUCT, "let a product wrap")}
    widened = {result: operand for result, operand in _WIDENED.findall(body) if operand in products}
    if not widened:
        return body
    computed_with = set(text.references(_WIDENED.sub("", _INDEXING.sub("", body))))
    wrapping = {operand for result, operand in widened.items() if result in computed_with}
    return _PRODUCT.sub(lambda match: match[1] if match[2] in wrapping else match[0], body)
