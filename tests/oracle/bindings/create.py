"""Factories and random numbers."""

from binding import bind, call_first_fit, creation_options, derive, overloads
from calls import plain, require
from library import Tensor

derive("empty_strided", values=False, ordered=True)
derive("zeros_like ones_like full_like", ordered=True)
derive("empty_like", values=False, ordered=True)


def _factory(c, stem: str, *args, **kwargs):
    """An out form takes its dtype and device from `out`, and has no place for those keywords."""
    return call_first_fit(c, overloads(stem), args, {} if c.out else kwargs, {})


def _number(value):
    """Where PyTorch takes a 0-dim tensor for a number, C calls tensor_item."""
    if not isinstance(value, Tensor):
        return value
    require(value.ndim == 0, "Tensor where C takes a number")
    return plain.item(value)


bind("zeros", lambda c, size, **kwargs: _factory(c, "zeros", size, **kwargs), "zeros")
bind("ones", lambda c, size, **kwargs: _factory(c, "ones", size, **kwargs), "ones")
bind("empty", lambda c, size, **kwargs: _factory(c, "empty", size, **kwargs), "empty", values=False)
bind("full", lambda c, size, value, **kwargs: _factory(c, "full", size, value, **kwargs), "full full_int")
bind("randn", lambda c, size, **kwargs: _factory(c, "randn", size, **kwargs), "randn", seeded=True)


@bind("linspace", functions="linspace")
def linspace(c, start, end, steps, **kwargs):
    return _factory(c, "linspace", _number(start), _number(end), steps, **kwargs)


@bind("logspace", functions="logspace")
def logspace(c, start, end, steps, base=10, **kwargs):
    return _factory(c, "logspace", _number(start), _number(end), steps, base, **kwargs)


@bind("arange", functions="arange arange_int")
def arange(c, start, end=None, step=1, **kwargs):
    return _factory(c, "arange", *((0, start) if end is None else (start, end)), step, **kwargs)


@bind("eye", functions="eye")
def eye(c, rows, columns=None, **kwargs):
    return _factory(c, "eye", rows, rows if columns is None else columns, **kwargs)


def _like(t, kwargs):
    """The new_ calls take their dtype from a tensor."""
    return plain.to(t, creation_options(**kwargs))


bind("new_zeros", lambda c, t, size, **kwargs: c.new_zeros(_like(t, kwargs), size))
bind("new_ones", lambda c, t, size, **kwargs: c.new_ones(_like(t, kwargs), size))
bind("new_empty", lambda c, t, size, **kwargs: c.new_empty(_like(t, kwargs), size), values=False)


@bind("new_full")
def new_full(c, t, size, value, **kwargs):
    return (c.new_full if isinstance(value, float) else c.new_full_int)(_like(t, kwargs), size, value)


derive("bernoulli", seeded=True)
derive("randn_like", seeded=True, ordered=True)
derive("rand_like", values=False, ordered=True)  # PyTorch's entry for it calls randn_like
derive("multinomial", replacement=False, seeded=True)
derive("normal", seeded=True)
derive("normal.in_place", "normal_", seeded=True)
derive("uniform", "uniform_", seeded=True)
derive("exponential", "exponential_", seeded=True)
derive("log_normal", "log_normal_", seeded=True)
derive("cauchy", "cauchy_", seeded=True)
derive("geometric", "geometric_", seeded=True)


@bind("randint", seeded=True)
def randint(c, *args, **kwargs):
    return c.randint(*(0, *args)[-3:], creation_options(**kwargs))


@bind("randint_like", seeded=True, ordered=True)
def randint_like(c, t, *bounds, **kwargs):
    return c.randint_like(t, *(0, *bounds)[-2:], creation_options(**kwargs))


@bind("normal.number_mean", functions="normal normal_", seeded=True)
def normal_number_mean(c, std, mean, size=None, **kwargs):
    """PyTorch's entry swaps the first two arguments."""
    if size is None:
        return c.normal(mean, std)
    blank = _factory(c, "empty", size, **{**kwargs, "requires_grad": False})
    return plain.requires_grad_(plain.normal_(blank, mean, std), kwargs.get("requires_grad", False))
