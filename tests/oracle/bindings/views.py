"""Views, casts and copies."""

import torch
from binding import bind, derive
from calls import plain, require
from library import Tensor

INT64_MAX = 2**63 - 1

derive("view view_as reshape reshape_as ravel unflatten squeeze unsqueeze")
derive("transpose permute movedim mT expand expand_as select unfold")
derive("chunk unbind", dim=0)
derive("flatten", start_dim=0, end_dim=-1)
derive("diagonal", offset=0, dim1=0, dim2=1)
derive("linalg.diagonal", "diagonal", offset=0, dim1=-2, dim2=-1)
derive("T H", "T")
derive("mH", "mT")
derive("broadcast_to", "expand")
bind("broadcast_tensors", lambda c, *tensors: c.broadcast_tensors(tensors))


@bind("t")
def t_(c, t):
    require(t.ndim <= 2, "tensor_T takes any number of dimensions")
    return c.T(t)


def _each(call, tensors):
    return call(tensors) if isinstance(tensors, Tensor) else [call(t) for t in tensors]


bind("atleast_1d", lambda c, tensors: _each(c.atleast_1d, tensors))
bind("atleast_2d", lambda c, tensors: _each(c.atleast_2d, tensors))
bind("atleast_3d", lambda c, tensors: _each(c.atleast_3d, tensors))


@bind("slice")
def slice_(c, t, dim=0, start=0, end=INT64_MAX, step=1):
    return c.slice(t, dim, start, end, step)


@bind("narrow")
def narrow(c, t, dim, start, length):
    if isinstance(start, Tensor):
        require(start.ndim == 0 and start.dtype == torch.int64, "a start that is no integer")
        start = plain.item_int(start)
    return c.narrow(t, dim, start, length)


@bind("as_strided")
def as_strided(c, t, size, stride, storage_offset=None):
    return c.as_strided(t, size, stride, t.storage_offset() if storage_offset is None else storage_offset)


derive("split_with_sizes", dim=0)


@bind("split")
def split(c, t, size, dim=0):
    return c.split(t, size, dim) if isinstance(size, int) else c.split_with_sizes(t, size, dim)


@bind("tensor_split")
def tensor_split(c, t, cuts, dim=0):
    if isinstance(cuts, Tensor):
        cuts = [plain.item_int(cut) for cut in plain.unbind(cuts, 0)] if cuts.ndim else plain.item_int(cuts)
    return c.tensor_split(t, cuts, dim) if isinstance(cuts, int) else c.tensor_split_indices(t, cuts, dim)


derive("bool byte char short int long half bfloat16 float double clone", memory_format=torch.preserve_format)
derive("contiguous", memory_format=torch.contiguous_format)
bind("zero_", lambda c, t: c.zero_(t if c.suffix else plain.clone(t)))


@bind("to", ordered=True)
def to(c, t, *args, memory_format=torch.preserve_format):
    require(memory_format == torch.preserve_format, "no place for memory_format")
    target, _non_blocking, copy = args[-3:]
    result = c.type_as(t, target) if isinstance(target, Tensor) else c.to(t, target)
    return plain.clone(result) if copy and result.dtype == t.dtype else result


@bind("fill")
def fill(c, t, value):
    target = t if c.suffix else plain.clone(t)
    return c.fill_(target, value) if isinstance(value, float) else c.fill_int_(target, value)


@bind("item")
def item(c, t):
    if t.dtype.is_floating_point:
        return c.item(t)
    return bool(c.item_int(t)) if t.dtype == torch.bool else c.item_int(t)
