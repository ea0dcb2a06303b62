"""The bindings, one file for each family of ops."""

from . import create, elementwise, index, nn, product, reduce, views

__all__ = ["create", "elementwise", "index", "nn", "product", "reduce", "views"]
