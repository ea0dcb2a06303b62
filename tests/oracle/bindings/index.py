"""Subscripts, gathering and scattering, masks, joining and rearranging."""

import functools

import binding
import exchange
import torch
from calls import plain, require
from library import Tensor

INT64_MAX = 2**63 - 1

# Every result here has PyTorch's strides.
bind = functools.partial(binding.bind, ordered=True)
derive = functools.partial(binding.derive, ordered=True)


def _subscript(items) -> tuple[str, list]:
    """Python's subscript as text, and the tensors that its @s stand for."""
    words, tensors = [], []
    for item in items:
        if isinstance(item, slice):
            words.append(
                ":".join("" if end is None else str(end) for end in (item.start, item.stop, item.step))
            )
        elif isinstance(item, Tensor | list | tuple):
            words.append("@")
            tensors.append(item if isinstance(item, Tensor) else exchange.to_library(torch.tensor(item)))
        else:
            words.append("..." if item is Ellipsis else str(item))
    return ", ".join(words), tensors


@bind("__getitem__")
def getitem(c, t, index):
    # As in PyTorch, a list that holds more than integers stands for a tuple.
    several = isinstance(index, tuple) or (
        isinstance(index, list) and {type(item) for item in index} != {int}
    )
    text, tensors = _subscript(index if several else [index])
    return c.index_by(t, text, tensors) if tensors else c.index(t, text)


@bind("index_put")
def index_put(c, t, indices, values, accumulate=False):
    return c.index_put(t, *_subscript(indices), values, accumulate)


derive("index_select index_copy index_add index_fill gather scatter_add take")
derive("index_reduce scatter_reduce", include_self=True)
derive("put", accumulate=False)


@bind("F.embedding")
def embedding(c, weight, indices, sparse=False, **options):
    # OpInfo puts the weight first, so that it is the sample's input.
    require(not sparse, "a sparse gradient")
    return c.embedding_with(indices, weight, options) if options else c.embedding(indices, weight)


@bind("scatter")
def scatter(c, t, dim, index, source, reduce=None):
    if reduce is None:
        return c.scatter(t, dim, index, source)
    return c.scatter_reduce(t, dim, index, source, {"add": "sum", "multiply": "prod"}[reduce], True)


@bind("take_along_dim")
def take_along_dim(c, t, indices, dim=None):
    if dim is None:
        t, indices, dim = plain.reshape(t, -1), plain.reshape(indices, -1), 0
    return c.take_along_dim(t, indices, dim)


derive("masked_fill masked_select masked_scatter argwhere")


@bind("nonzero")
def nonzero(c, t, as_tuple=False):
    require(not (as_tuple and c.out), "both as_tuple and out")
    return plain.unbind(c.nonzero(plain.atleast_1d(t)), 1) if as_tuple else c.nonzero(t)


derive("cat stack", dim=0)
derive("hstack vstack dstack column_stack")
bind("block_diag", lambda c, *tensors: c.block_diag(tensors))
bind("cartesian_prod", lambda c, *tensors: c.cartesian_prod(tensors))


@bind("meshgrid")
def meshgrid(c, *tensors, indexing="ij"):
    return c.meshgrid(tensors if isinstance(tensors[0], Tensor) else tensors[0], indexing)


derive("flip fliplr flipud repeat tile F.pixel_shuffle F.pixel_unshuffle select_scatter")
derive("rot90", k=1, dims=(0, 1))
derive("roll", dims=None)
derive("F.pad", mode="constant", value=0)
derive("tril triu diag", diagonal=0)
derive("tril_indices triu_indices diagflat", offset=0)
derive("diag_embed", offset=0, dim1=-2, dim2=-1)
derive("diagonal_scatter", offset=0, dim1=0, dim2=1)
derive("slice_scatter", dim=0, start=0, stop=INT64_MAX, step=1)
derive("F.one_hot", num_classes=-1)
bind("constant_pad_nd", lambda c, t, pad, value=0: c.pad(t, pad, "constant", value))


@bind("repeat_interleave")
def repeat_interleave(c, t, repeats, dim=None, output_size=None):
    return c.repeat_interleave(t, repeats) if dim is None else c.repeat_interleave_dim(t, repeats, dim)
