"""Runs one case on either side, PyTorch or the library, and records the same facts about both.

Each run works on its own copy of every storage that the case looks into, so offsets, gaps and overlaps are
as the sample has them, and a write anywhere in them shows.
"""

import dataclasses
import functools

import exchange
import torch
from binding import Binding
from calls import Calls, InexpressibleError, plain
from cases import Case
from library import C_DTYPES, LibraryError, Tensor, lib, scope

SEED = 42  # OpInfo's wrappers of random ops set this one


@dataclasses.dataclass
class Result:
    values: torch.Tensor
    strides: tuple[int, ...] = ()
    view: tuple[int, int] | None = None  # which of the case's storages it looks into, and from where
    requires_grad: bool = False


@dataclasses.dataclass
class Outcome:
    error: Exception | None = None
    results: list[Result] = dataclasses.field(default_factory=list)
    gradients: list[torch.Tensor] = dataclasses.field(default_factory=list)
    backward_error: Exception | None = None
    storages: list[torch.Tensor] = dataclasses.field(default_factory=list)  # after the call
    originals: list[torch.Tensor] = dataclasses.field(default_factory=list)  # and before it


def storage_key(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage()._cdata


def whole_storage(tensor: torch.Tensor) -> torch.Tensor:
    return torch.empty(0, dtype=tensor.dtype).set_(tensor.untyped_storage())


def _flatten(value) -> list:
    if isinstance(value, tuple | list):
        return [leaf for item in value for leaf in _flatten(item)]
    return [] if value is None else [value]


@functools.lru_cache(maxsize=256)
def _weights(shape: tuple[int, ...], dtype: torch.dtype, position: int) -> torch.Tensor:
    """An output gradient: eighths, which every floating dtype holds exactly."""
    generator = torch.Generator().manual_seed(position)
    return (torch.randint(1, 17, shape, generator=generator) / 8 - 1.0625).to(dtype)


class Side:
    """One run of one case. A subclass says how to make, call, differentiate and read."""

    failure: type[Exception]
    tensor_type: type

    def __init__(self, case: Case, binding: Binding) -> None:
        self.case, self.binding = case, binding
        self.outcome = Outcome()
        self.storages: dict[tuple, object] = {}
        self.placed: dict[int, object] = {}

    def _place(self, tensor: torch.Tensor):
        if id(tensor) not in self.placed:
            key = self.key_of(tensor)
            if key not in self.storages:
                self.outcome.originals.append(self.storage_for(tensor))
                self.outcome.storages.append(self.outcome.originals[-1].clone())
                self.storages[key] = self.adopt(self.outcome.storages[-1])
            self.placed[id(tensor)] = self.view(self.storages[key], tensor)
        return self.placed[id(tensor)]

    def key_of(self, tensor: torch.Tensor) -> tuple:
        return storage_key(tensor), tensor.dtype

    def storage_for(self, tensor: torch.Tensor) -> torch.Tensor:
        return whole_storage(tensor)

    def _observe(self, value) -> Result:
        if not isinstance(value, self.tensor_type):
            return Result(torch.tensor(value, dtype=torch.float64 if isinstance(value, float) else None))
        sources = [at for at, storage in enumerate(self.storages.values()) if self.shares(value, storage)]
        view = (sources[0], value.storage_offset()) if sources else None
        return Result(self.read(value), value.stride(), view, value.requires_grad)

    def _pull_back(self, outputs: list, inputs: list, salt: int, create_graph: bool) -> tuple[list, list]:
        """The gradients of the inputs, or None, and the output gradients that gave them."""
        used, weights = [], []
        for position, output in enumerate(outputs):
            if isinstance(output, self.tensor_type) and output.dtype.is_floating_point:
                weight = _weights(tuple(output.shape), output.dtype, salt + position)
                weights.append(self.leaf(weight.clone().requires_grad_(create_graph)))
                used += [(output, weights[-1])] if output.requires_grad else []
        if not used or not inputs:
            return [None] * len(inputs), weights
        return list(self.grad(*zip(*used, strict=True), inputs, create_graph)), weights

    def _differentiate(self, outputs: list) -> list[torch.Tensor]:
        inputs = [tensor for tensor in self.placed.values() if tensor.requires_grad]
        gradients, weights = self._pull_back(outputs, inputs, 0, self.case.order == 2)
        if self.case.order == 2:
            inputs += weights
            gradients, _ = self._pull_back(gradients, inputs, 100, False)
        # A gradient that is absent and one that is zero say the same.
        return [
            torch.zeros(tuple(tensor.shape), dtype=tensor.dtype) if gradient is None else self.read(gradient)
            for tensor, gradient in zip(inputs, gradients, strict=True)
        ]

    def run(self) -> Outcome:
        case = self.case.mapped(self._place)
        if case.form == "in-place" and case.order:
            case = case.but(args=(self.clone(case.args[0]), *case.args[1:]))
        try:
            outputs = _flatten(self.call(case))
        except self.failure as error:
            self.outcome.error = error.with_traceback(None)
            return self.outcome
        self.outcome.results = [self._observe(output) for output in outputs]
        try:
            self.outcome.gradients = self._differentiate(outputs) if case.order else []
        except self.failure as error:
            self.outcome.backward_error = error.with_traceback(None)
        return self.outcome


class PyTorch(Side):
    failure = Exception
    tensor_type = torch.Tensor
    clone = staticmethod(torch.clone)

    def adopt(self, storage):
        return storage

    def leaf(self, tensor):
        return tensor

    def view(self, storage, like):
        view = storage.as_strided(like.shape, like.stride(), like.storage_offset()).detach()
        return view.requires_grad_(like.requires_grad)

    def shares(self, tensor, storage):
        return storage_key(tensor) == storage_key(storage)

    def read(self, tensor):
        return tensor.detach()

    def call(self, case):
        if self.binding.seeded:
            torch.manual_seed(SEED)
        return (case.op.inplace_variant if case.form == "in-place" else case.op.op)(*case.args, **case.kwargs)

    def grad(self, outputs, weights, inputs, create_graph):
        return torch.autograd.grad(outputs, inputs, weights, create_graph=create_graph, allow_unused=True)


class Library(Side):
    failure = LibraryError
    tensor_type = Tensor
    adopt = staticmethod(exchange.share)
    leaf = staticmethod(exchange.to_library)
    read = staticmethod(exchange.to_torch)

    def clone(self, tensor):
        return plain.clone(tensor)

    def view(self, storage, like):
        view = plain.detach(plain.as_strided(storage, like.shape, like.stride(), like.storage_offset()))
        return plain.requires_grad_(view, True) if like.requires_grad else view

    def shares(self, tensor, storage):
        return lib.tensor_is_alias_of(tensor.handle, storage.handle)

    def call(self, case):
        if self.binding.seeded:
            lib.tensor_manual_seed(SEED)
        kwargs = dict(case.kwargs)
        out = tuple(_flatten(kwargs.pop("out", None)))
        suffix = {"plain": "", "in-place": "_", "out": "_out"}[case.form]
        return self.binding.call(Calls(suffix, out), *case.args, **kwargs)

    def grad(self, outputs, weights, inputs, create_graph):
        options = {"create_graph": create_graph, "allow_unused": True}
        return plain.autograd_grad(outputs, inputs, weights, options)

    def run(self) -> Outcome:
        for tensor in self.case.tensors():
            if tensor.dtype not in C_DTYPES:
                raise InexpressibleError("a dtype beyond the ten")
            if tensor.layout != torch.strided or not tensor.is_cpu:
                raise InexpressibleError("another device or layout")
        with scope():
            return super().run()
