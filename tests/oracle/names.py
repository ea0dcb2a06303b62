"""Prints docs/pytorch-names.md from the bindings."""

import collections
import textwrap

import binding
import entries
from library import PARAMETERS

FAMILIES = {
    "create": "Creation and random numbers",
    "views": "Views, casts and copies",
    "index": "Indexing, joining and rearranging",
    "elementwise": "Elementwise ops",
    "reduce": "Reductions, scans and ordering",
    "product": "Products",
    "nn": "Layers",
    "convolution": "Convolution, pooling and normalisation",
    "attention": "Attention",
    "losses": "Losses",
}

INTRODUCTION = """\
# From PyTorch's name to the C call

<!-- Generated from tests/oracle/bindings by `make pytorch-names`. -->

Each op below is compared with PyTorch on PyTorch's own test inputs ([testing](testing.md)). `F` is
`torch.nn.functional`. The last column says whether a call also comes as `name_`, which works in place, and as
`name_out`. `tensor.h` has each signature and contract, and also the calls that PyTorch lists no op tests for,
such as `rand`, `randperm`, `copy_`, `detach`, modules, optimizers and files. An alias, such as `clip`,
`concat` or `swapaxes`, goes by its main name.
"""


def _row(name: str, functions: list[str]) -> str:
    calls = ", ".join(f"`tensor_{function}`" for function in functions)
    forms = [
        f"`{end}`" for end in ("_", "_out") if any(function + end in PARAMETERS for function in functions)
    ]
    return f"| `{name}` | {calls} | {' '.join(forms)} |"


def page() -> str:
    tables = collections.defaultdict(dict)
    for op in entries.BOUND:
        bound = binding.find(op)
        functions = tables[bound.family].setdefault(binding.short_name(op.name), [])
        functions += [function for function in bound.functions if function not in functions]
    lines = [INTRODUCTION]
    for family in sorted(tables, key=list(FAMILIES).index):
        lines += [f"## {FAMILIES[family]}", "", "| PyTorch | C | Forms |", "|---|---|---|"]
        lines += [_row(name, tables[family][name]) for name in sorted(tables[family], key=str.lower)] + [""]
    unbound = [name for name in entries.LACKING if not name.startswith(("_", "torch."))]
    lacking = ", ".join(f"`{name}`" for name in unbound if not binding.overloads(binding.stem_of(name)))
    return "\n".join([*lines, "## Not provided", "", textwrap.fill(lacking + ".", 110), ""])


if __name__ == "__main__":
    print(page(), end="")
