"""Autocast beside PyTorch's.

The library follows the lists that PyTorch has for CUDA. PyTorch applies those to its fake CUDA tensors too,
which have dtypes and shapes but no values, so no GPU is needed.
"""

import contextlib
import itertools

import binding
import entries
import pytest
import torch
from calls import InexpressibleError, plain
from cases import Case
from exchange import to_library, to_torch
from library import ffi, lib
from module_db.sides import by_name
from sides import Library
from torch import nn
from torch._subclasses import FakeTensorMode
from torch.utils._pytree import tree_leaves

SAMPLES = 2  # of each entry, in each mix of dtypes
LOW = torch.float16


@contextlib.contextmanager
def our_autocast(dtype):
    before = plain.set_autocast(dtype)
    try:
        yield
    finally:
        plain.set_autocast(before)


@contextlib.contextmanager
def a_fake_gpu(autocast):
    """torch.autocast itself would switch off, for want of a device."""
    torch.set_autocast_dtype("cuda", LOW)
    torch.set_autocast_enabled("cuda", autocast)
    try:
        with FakeTensorMode(allow_non_fake_inputs=True):
            yield
    finally:
        torch.set_autocast_enabled("cuda", False)


def on_the_gpu(tensor):
    return torch.empty(tensor.shape, dtype=tensor.dtype, device="cuda")


def cases_in_each_mix(op):
    """The floating tensors are all float32, all 16-bit, or 16-bit only in the first place."""
    torch.manual_seed(0)
    for number, sample in enumerate(itertools.islice(op.sample_inputs("cpu", torch.float32), SAMPLES)):
        case = Case(op, f"sample {number}", torch.float32, (sample.input, *sample.args), sample.kwargs)
        if case.tensors():
            yield case
            yield case.mapped(lambda t: t.to(LOW) if t.dtype == torch.float32 else t)
        if sum(t.is_floating_point() for t in case.tensors()) > 1:
            first = case.tensors()[0]
            yield case.mapped(lambda t, first=first: t.to(LOW) if t is first and t.is_floating_point() else t)


def their_dtypes(case, enabled):
    """None where PyTorch refuses the call, or would need the values."""
    try:
        with a_fake_gpu(autocast=enabled):
            fake = case.mapped(on_the_gpu)
            results = tree_leaves(case.op.op(*fake.args, **fake.kwargs))
    except Exception:  # PyTorch raises many kinds
        return None
    tensors = [result for result in results if result is not None]
    return [t.dtype for t in tensors] if all(isinstance(t, torch.Tensor) for t in tensors) else None


def our_dtypes(case, enabled):
    with our_autocast(LOW if enabled else None):
        outcome = Library(case, binding.find(case.op)).run()
    return str(outcome.error) if outcome.error else [result.values.dtype for result in outcome.results]


def test_result_dtypes_of_every_op(caplog):
    """A fake tensor checks less than a real one, so a call passes too if autocast moves neither side."""
    caplog.set_level("CRITICAL", "torch._subclasses.fake_tensor")  # it logs a traceback for each refusal
    wrong, compared = [], set()
    for op in entries.BOUND:
        if (
            torch.float32 not in op.supported_dtypes("cpu") or op.name == "linalg.cross"
        ):  # in C, that is cross
            continue
        for case in cases_in_each_mix(op):
            with contextlib.suppress(InexpressibleError):
                ours, theirs = our_dtypes(case, True), their_dtypes(case, True)
                if theirs is None:
                    continue
                compared.add(op.name)
                if ours != theirs and (ours, theirs) != (our_dtypes(case, False), their_dtypes(case, False)):
                    wrong.append(f"{op.name}: {ours}, not {theirs}, for {case}")
    assert not wrong, "\n".join(wrong)
    assert len(compared) > 250


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_mixed_precision_training_follows_pytorch(dtype):
    """For these ops PyTorch's CPU has the same lists, so the values can be compared too."""
    torch.manual_seed(1)
    plain.manual_seed(1)
    layers = [plain.nn_linear(8, 32, True), plain.nn_relu(), plain.nn_linear(32, 4, True)]
    array = ffi.new("tensor_module *[]", layers)
    ours = lib.tensor_nn_sequential((len(layers), array))
    theirs = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 4))
    our_optimizer = plain.optim_sgd(plain.module_parameters(ours), 0.1)
    their_optimizer = torch.optim.SGD(theirs.parameters(), 0.1)
    our_scaler = plain.grad_scaler_new({"init_scale": 2.0**20, "growth_interval": 8})
    their_scaler = torch.amp.GradScaler("cpu", init_scale=2.0**20, growth_interval=8)

    scales = []
    for step in range(50):
        x = torch.randn(16, 8)
        y = x[:, :4].sin()
        with our_autocast(dtype):
            our_loss = plain.mse_loss(plain.module_forward(ours, to_library(x)), to_library(y))
        with torch.autocast("cpu", dtype):
            their_loss = nn.functional.mse_loss(theirs(x), y)
        torch.testing.assert_close(to_torch(our_loss), their_loss.detach(), rtol=2e-3, atol=0)
        plain.optim_zero_grad(our_optimizer)
        their_optimizer.zero_grad()
        plain.backward(plain.grad_scaler_scale(our_scaler, our_loss))
        their_scaler.scale(their_loss).backward()
        plain.grad_scaler_step(our_scaler, our_optimizer)
        their_scaler.step(their_optimizer)
        plain.grad_scaler_update(our_scaler)
        their_scaler.update()
        assert plain.grad_scaler_get_scale(our_scaler) == their_scaler.get_scale(), f"step {step}"
        scales.append(their_scaler.get_scale())
    assert (min(scales) < 2.0**20) == (dtype == torch.float16), "only float16 overflows"
    state = {name: to_torch(tensor) for name, tensor in by_name(plain.module_state_dict(ours)).items()}
    torch.testing.assert_close(state, dict(theirs.state_dict()), rtol=0, atol=1e-3)
