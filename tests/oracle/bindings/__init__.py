"""The bindings, one file for each family of ops."""

from . import attention, convolution, create, elementwise, index, losses, nn, product, reduce, views

__all__ = [
    "attention",
    "convolution",
    "create",
    "elementwise",
    "index",
    "losses",
    "nn",
    "product",
    "reduce",
    "views",
]
