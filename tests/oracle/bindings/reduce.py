"""Reductions, scans, softmax, sorting and searching."""

import torch
from binding import bind, derive
from calls import require

derive("sum nansum prod mean nanmean all any amax amin logsumexp", dim=None, keepdim=False)
derive("max min argmax argmin aminmax", keepdim=False)
derive("count_nonzero trace dist")
derive("norm.inf", dim=None, keepdim=False)
derive("linalg.vector_norm", ord=2, dim=None, keepdim=False)
derive("F.normalize", p=2, dim=1, eps=1e-12)
bind("sum_to_size", lambda c, t, *size: c.sum_to_size(t, size[0] if len(size) == 1 else size))


@bind("norm")
def norm(c, t, p="fro", dim=None, keepdim=False):
    return c.norm_dim(t, 2 if p == "fro" else p, dim, keepdim)


def _spread(dim=None, unbiased=True, keepdim=False, correction=None):
    """The arguments of var and its kin, whose second may be `unbiased`."""
    if isinstance(dim, bool):
        dim, unbiased = None, dim
    return dim, int(unbiased) if correction is None else correction, keepdim


bind("var", lambda c, t, *args, **kwargs: c.var_dim(t, *_spread(*args, **kwargs)))
bind("std", lambda c, t, *args, **kwargs: c.std_dim(t, *_spread(*args, **kwargs)))
bind("var_mean", lambda c, t, *args, **kwargs: c.var_mean_dim(t, *_spread(*args, **kwargs)))
bind("std_mean", lambda c, t, *args, **kwargs: c.std_mean_dim(t, *_spread(*args, **kwargs)))

derive("cumsum cumprod cummax cummin logcumsumexp softmax log_softmax F.softmin")
derive("diff", n=1, dim=-1, prepend=None, append=None)


def _picked(t, indices, dim):
    """What the indices point at, which is defined even where ties leave the indices open."""
    if t.ndim == 0 or indices.numel() == 0:
        return indices
    return t.detach().gather(dim, indices if indices.ndim == t.ndim else indices.unsqueeze(dim))


def _sorted(results, t, dim=-1, descending=False, stable=False):
    return results if stable else [*results[:-1], _picked(t, results[-1], dim)]


def _middle(results, t, dim=-1, keepdim=False):
    return results if len(results) == 1 else [results[0], _picked(t, results[1], dim)]


def _kth(results, t, k, dim=-1, keepdim=False):
    return _middle(results, t, dim)


def _top(results, t, k, dim=-1, largest=True, sorted=True):
    return [torch.sort(values, dim).values for values in _middle(results, t, dim)]


bind(
    "sort", lambda c, t, dim=-1, descending=False, stable=False: c.sort(t, dim, descending), canonical=_sorted
)
bind(
    "argsort",
    lambda c, t, dim=-1, descending=False, stable=False: c.argsort(t, dim, descending),
    canonical=_sorted,
)
bind("topk", lambda c, t, k, dim=-1, largest=True, sorted=True: c.topk(t, k, dim, largest), canonical=_top)
derive("kthvalue", dim=-1, keepdim=False, canonical=_kth)
derive("median nanmedian", keepdim=False, canonical=_middle)
derive("mode", dim=-1, keepdim=False, canonical=_middle)
derive("msort")


@bind("unique")
def unique(c, t, sorted=True, return_inverse=False, return_counts=False, dim=None):
    if dim is None:
        return c.unique(t, return_inverse, return_counts)
    return c.unique_dim(t, return_inverse, return_counts, dim)


@bind("searchsorted")
def searchsorted(c, sorted, values, out_int32=False, right=False, side=None, sorter=None):
    require(not (right and side == "left"), "both right and side")
    right = right or side == "right"
    if out_int32 or sorter:
        return c.searchsorted_with(sorted, values, right, {"out_int32": out_int32, "sorter": sorter})
    return c.searchsorted(sorted, values, right)


derive("unique_consecutive", return_inverse=False, return_counts=False)
derive("bucketize", right=False, out_int32=False)
derive("isin", invert=False, assume_unique=False)
derive("bincount", weights=None, minlength=0)
derive("histc", bins=100, min=0, max=0)
