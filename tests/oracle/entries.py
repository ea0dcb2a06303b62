"""Which of PyTorch's OpInfo entries the library has, and how many distinct ops that makes."""

import warnings

import binding
import bindings  # noqa: F401 (importing it registers them)
from torch.testing._internal.common_methods_invocations import op_db

warnings.simplefilter("ignore")  # the samples use deprecated forms on purpose

# Judged but not counted: each does nothing to a real tensor, or is another op with an argument fixed.
FILLERS = """
    positive bool byte char short int long half bfloat16 float double view_as reshape_as expand_as ravel rsub
    atleast_1d atleast_2d atleast_3d mT fliplr flipud msort clamp_min clamp_max F.relu6 hstack vstack dstack
    column_stack hsplit vsplit dsplit new_empty new_zeros new_ones new_full argwhere vdot
"""

REAL_ENTRIES = [op for op in op_db if op.variant_test_name != "complex"]
BOUND = [op for op in REAL_ENTRIES if (found := binding.find(op)) and found.functions]
ALL_NAMES = {binding.short_name(op.name) for op in op_db}
LACKING = sorted(ALL_NAMES - {binding.short_name(op.name) for op in BOUND})
# Bindings that are a mistake: for no entry, or for a function that the header does not declare.
DANGLING = sorted(
    name
    for name, bound in binding.BINDINGS.items()
    if not bound.functions or name not in ALL_NAMES | {binding.short_name(op.full_name) for op in op_db}
)


def distinct_names(ops: list) -> set[str]:
    """Leaves out fillers, and aliases: names that only reach the C functions of other names."""
    reached = {binding.short_name(op.name): set() for op in ops}
    for op in ops:
        reached[binding.short_name(op.name)].update(binding.find(op).functions)
    names = {name for name in reached if reached[name] & set(binding.overloads(binding.stem_of(name)))}
    for name in sorted(reached.keys() - names):
        if reached[name].difference(*(reached[other] for other in names)):
            names.add(name)
    return names - set(FILLERS.split())


def select(names: list[str]) -> list:
    """Entries by name, with or without its prefix or variant, or by the file in bindings/ that has them."""
    chosen = []
    for name in names:
        found = [
            op
            for op in BOUND
            if name in (binding.short_name(op.full_name), binding.short_name(op.name), op.name.split(".")[-1])
            or name == binding.find(op).family
        ]
        chosen += [op for op in found if not any(op is other for other in chosen)]
    return chosen
