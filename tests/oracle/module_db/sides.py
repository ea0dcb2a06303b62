"""Takes one sample through the same steps in PyTorch and in the library."""

import copy
import dataclasses

import torch
from calls import plain
from exchange import to_library, to_torch
from library import LibraryError, Tensor, ffi, scope
from torch.utils._pytree import tree_leaves, tree_map_only

from module_db.binding import Binding

SEED = 1234
NUDGE = 0.25  # a new layer's ones and zeros would hide a weight or a statistic that it ignores


@dataclasses.dataclass
class Trial:
    module_class: type
    sample: object  # a ModuleInput
    label: str
    dtype: torch.dtype
    training: bool
    order: int  # of the highest derivative

    def __str__(self) -> str:
        calls = (self.sample.constructor_input, self.sample.forward_input)
        shown = [(call.args, call.kwargs) for call in calls if call]
        arguments = tree_map_only(torch.Tensor, lambda tensor: f"tensor{list(tensor.shape)}", shown)
        return f"{self.label}, {self.dtype}, {'train' if self.training else 'eval'}: {arguments}"


@dataclasses.dataclass
class Outcome:
    """Each dict holds PyTorch's tensors by name. Those after the step that failed stay empty."""

    initial: dict = dataclasses.field(default_factory=dict)  # the state of the new module
    loaded: dict = dataclasses.field(default_factory=dict)  # the state that the forward ran with
    results: dict = dataclasses.field(default_factory=dict)
    final: dict = dataclasses.field(default_factory=dict)  # the state after the forward
    gradients: dict = dataclasses.field(default_factory=dict)
    error: Exception | None = None


def _direction(shape, dtype: torch.dtype, index: int) -> torch.Tensor:
    """What a result is weighted by in the sum that is differentiated. Every dtype holds it exactly."""
    generator = torch.Generator().manual_seed(index)
    return (torch.randint(-32, 33, tuple(shape), generator=generator) / 32).to(dtype)


class Side:
    """The steps. A subclass says how its side takes each."""

    tensor_type: type

    def __init__(self, trial: Trial) -> None:
        self.trial, self.outcome = trial, Outcome()

    def _arguments(self, call):
        return tree_map_only(torch.Tensor, self.adopt, (call.args, call.kwargs))

    def _state(self, module) -> dict:
        return {name: self.export(tensor) for name, tensor in self.state(module).items()}

    def _differentiate(self, results: list, leaves: dict) -> None:
        for order in range(1, self.trial.order + 1):
            pairs = [
                (result, self.adopt(_direction(result.shape, result.dtype, index)))
                for index, result in enumerate(results)
                if result is not None and result.requires_grad
            ]
            results = [None] * len(leaves)
            if pairs:
                results = self.grad(*zip(*pairs, strict=True), [*leaves.values()], order < self.trial.order)
            for (name, leaf), grad in zip(leaves.items(), results, strict=True):
                found = torch.zeros(leaf.shape, dtype=leaf.dtype) if grad is None else self.export(grad)
                self.outcome.gradients[f"{name}, order {order}"] = found

    def take_steps(self, state: dict | None) -> None:
        """The module runs with `state`, or with its own after a nudge."""
        outcome, sample = self.outcome, self.trial.sample
        arguments = self._arguments(sample.constructor_input)
        self.seed()
        module = self.construct(*arguments)
        outcome.initial = self._state(module)
        if not sample.forward_input:
            return
        outcome.loaded = self._nudged(outcome.initial) if state is None else state
        self.prepare(module, outcome.loaded)

        arguments = self._arguments(sample.forward_input)
        inputs = [leaf for leaf in tree_leaves(arguments) if isinstance(leaf, self.tensor_type)]
        leaves = {f"input {index}": leaf for index, leaf in enumerate(inputs)} | self.parameters(module)
        self.seed()
        results = self.forward(module, *tree_map_only(self.tensor_type, self.clone, arguments))
        results = [result for result in tree_leaves(results) if result is not None]
        outcome.results = {str(index): self.export(result) for index, result in enumerate(results)}
        outcome.final = self._state(module)
        if leaves := {name: leaf for name, leaf in leaves.items() if leaf.requires_grad}:
            self._differentiate(results, leaves)

    def _nudged(self, state: dict) -> dict:
        return {
            name: (t + NUDGE * torch.rand_like(t)).to(self.trial.dtype) if t.is_floating_point() else t
            for name, t in state.items()
        }


class PyTorch(Side):
    """With `exact`, the trial's values are taken through float64."""

    tensor_type = torch.Tensor
    clone = staticmethod(torch.clone)

    def __init__(self, trial: Trial, exact: bool = False) -> None:
        super().__init__(trial)
        self.dtype = torch.float64 if exact else trial.dtype

    def run(self, state: dict | None = None) -> Outcome:
        try:
            self.take_steps(state)
        except Exception as error:  # PyTorch raises many kinds
            self.outcome.error = error
        return self.outcome

    def seed(self) -> None:
        torch.manual_seed(SEED)

    def adopt(self, tensor):
        dtype = self.dtype if tensor.dtype == self.trial.dtype else tensor.dtype
        return tensor.detach().to(dtype, copy=True).requires_grad_(tensor.requires_grad)

    def export(self, tensor):
        return tensor.detach().clone()

    def construct(self, args, kwargs):
        args, kwargs = tree_map_only(torch.nn.Module, copy.deepcopy, (args, kwargs))
        return self.trial.module_class(*args, **kwargs)

    def prepare(self, module, state: dict) -> None:
        module.to(self.dtype).train(self.trial.training).load_state_dict(state)

    def state(self, module) -> dict:
        return module.state_dict()

    def parameters(self, module) -> dict:
        return dict(module.named_parameters())

    def forward(self, module, args, kwargs):
        return module(*args, **kwargs)

    def grad(self, outputs, seeds, leaves, create_graph: bool):
        return torch.autograd.grad(outputs, leaves, seeds, create_graph=create_graph, allow_unused=True)


def by_name(dictionary) -> dict[str, Tensor]:
    names = [ffi.string(plain.dict_name(dictionary, i)).decode() for i in range(plain.dict_count(dictionary))]
    return {name: plain.dict_get(dictionary, name) for name in names}


def load_state(module, state: dict) -> None:
    dictionary = plain.dict_new()
    for name, tensor in state.items():
        plain.dict_set(dictionary, name, to_library(tensor))
    plain.module_load_state_dict(module, dictionary, True)


class Library(Side):
    tensor_type = Tensor
    adopt, export, clone = staticmethod(to_library), staticmethod(to_torch), staticmethod(plain.clone)

    def __init__(self, trial: Trial, binding: Binding) -> None:
        super().__init__(trial)
        self.binding = binding

    def run(self, state: dict) -> Outcome:
        with scope():
            try:
                self.take_steps(state)
            except LibraryError as error:
                self.outcome.error = error.with_traceback(None)
        return self.outcome

    def seed(self) -> None:
        plain.manual_seed(SEED)

    def construct(self, args, kwargs):
        return self.binding.construct(*args, **kwargs)

    def prepare(self, module, state: dict) -> None:
        if self.binding.is_module:
            plain.module_train(plain.module_to(module, self.trial.dtype), self.trial.training)
            if state.keys() == self.outcome.initial.keys():  # or else the names are what is reported
                load_state(module, state)

    def state(self, module) -> dict:
        return by_name(plain.module_state_dict(module)) if self.binding.is_module else {}

    def parameters(self, module) -> dict:
        return by_name(plain.module_parameters(module)) if self.binding.is_module else {}

    def forward(self, module, args, kwargs):
        return self.binding.forward(module, *args, **kwargs)

    def grad(self, outputs, seeds, leaves, create_graph: bool):
        return plain.autograd_grad(
            outputs, leaves, seeds, {"create_graph": create_graph, "allow_unused": True}
        )
