"""Factories and random numbers."""

from binding import bind, call_first_fit, creation_options, derive, overloads
from calls import plain

derive("zeros ones full linspace")
derive("logspace", base=10)
derive("empty", values=False)
derive("empty_strided", values=False, ordered=True)
derive("zeros_like ones_like full_like", ordered=True)
derive("empty_like", values=False, ordered=True)


def _factory(c, stem: str, *args, **kwargs):
    return call_first_fit(c, overloads(stem), args, {} if c.out else kwargs, {})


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


derive("randn bernoulli", seeded=True)
derive("rand_like randn_like", seeded=True, ordered=True)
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
