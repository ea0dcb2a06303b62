"""Optimizers, schedules, clipping and loss scaling beside PyTorch's, over many steps."""

import itertools
import math

import pytest
import torch
from calls import plain
from exchange import to_library, to_torch
from library import LibraryError, ffi, lib
from module_db.sides import by_name
from torch.optim import lr_scheduler

SHAPES = [(37,), (3, 5), (), (2, 3)]
TOLERANCES = {torch.float32: {"rtol": 1e-4, "atol": 1e-5}, torch.float64: {"rtol": 1e-10, "atol": 1e-12}}


def dictionary(tensors):
    result = plain.dict_new()
    for number, tensor in enumerate(tensors):
        plain.dict_set(result, str(number), tensor)
    return result


class Twins:
    """The same parameters and optimizer on both sides. With `second`, the last two form a group."""

    def __init__(self, method="SGD", settings=None, second=None, dtype=torch.float64):
        torch.manual_seed(3)
        self.their_tensors = [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in SHAPES]
        self.our_tensors = [to_library(tensor) for tensor in self.their_tensors]
        cut = len(SHAPES) if second is None else 2
        self.theirs = getattr(torch.optim, method)(self.their_tensors[:cut], 0.05, **(settings or {}))
        self.ours = getattr(plain, "optim_" + method.lower())(dictionary(self.our_tensors[:cut]), 0.05)
        for name, value in spelled_out(settings or {}).items():
            plain.optim_set(self.ours, name, value)
        if second is not None:
            self.theirs.add_param_group({"params": self.their_tensors[cut:], **second})
            group = plain.optim_add_param_group(self.ours, dictionary(self.our_tensors[cut:]))
            for name, value in spelled_out(second).items():
                plain.optim_group_set(self.ours, group, name, value)

    def pairs(self):
        return zip(self.our_tensors, self.their_tensors, strict=True)

    def draw_gradients(self, step, size=1.0):
        """The last parameter has one only at every third step."""
        for ours, theirs in self.pairs():
            absent = theirs is self.their_tensors[-1] and step % 3 != 2
            theirs.grad = None if absent else torch.randn_like(theirs) * size
            plain.set_grad(ours, None if absent else to_library(theirs.grad))

    def assert_same(self):
        for ours, theirs in self.pairs():
            torch.testing.assert_close(to_torch(ours), theirs.detach(), **TOLERANCES[theirs.dtype])

    def assert_same_gradients(self):
        for ours, theirs in self.pairs():
            if theirs.grad is not None:
                torch.testing.assert_close(to_torch(plain.grad(ours)), theirs.grad, equal_nan=True)

    def assert_same_rates(self, epoch):
        ours = [
            plain.optim_group_get(self.ours, group, "lr") for group in range(len(self.theirs.param_groups))
        ]
        theirs = [group["lr"] for group in self.theirs.param_groups]
        assert ours == pytest.approx(theirs, rel=1e-9, abs=1e-15), f"epoch {epoch}"


def spelled_out(settings):
    betas = dict(zip(("beta1", "beta2"), settings.get("betas", ()), strict=False))
    return {name: value for name, value in settings.items() if name != "betas"} | betas


def combinations(method, **choices):
    """Each setting at its default and at the value given."""
    for taken in itertools.product([False, True], repeat=len(choices)):
        yield method, dict(itertools.compress(choices.items(), taken))


OPTIMIZERS = [
    *combinations("SGD", momentum=0.9, dampening=0.3, weight_decay=0.1, maximize=True),
    ("SGD", {"momentum": 0.8, "nesterov": True}),
    ("SGD", {"momentum": 0.8, "nesterov": True, "weight_decay": 0.1, "maximize": True}),
    *combinations("Adam", amsgrad=True, weight_decay=0.1, maximize=True, betas=(0.3, 0.8)),
    *combinations("AdamW", amsgrad=True, weight_decay=0.1, maximize=True, eps=1e-2),
    *combinations("RMSprop", momentum=0.7, centered=True, weight_decay=0.1, maximize=True),
    ("RMSprop", {"alpha": 0.8, "eps": 1e-2, "centered": True}),
]


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
@pytest.mark.parametrize(("method", "settings"), OPTIMIZERS, ids=str)
def test_steps_and_state(method, settings, dtype):
    twins = Twins(method, settings, {"lr": 0.01, "weight_decay": 0.02}, dtype)
    for step in range(30):
        twins.draw_gradients(step, 1 / (1 + step % 10))
        plain.optim_step(twins.ours)
        twins.theirs.step()
    twins.assert_same()
    twins.assert_same_gradients()

    ours, theirs = by_name(plain.optim_state_dict(twins.ours)), twins.theirs.state_dict()
    moments = {f"state.{n}.{key}": t for n, slot in theirs["state"].items() for key, t in slot.items()}
    assert {name for name in ours if name.startswith("state.") and "step" not in name} <= moments.keys()
    for name, tensor in moments.items():
        torch.testing.assert_close(to_torch(ours[name]), tensor, check_dtype=False, **TOLERANCES[dtype])
    for number, group in enumerate(theirs["param_groups"]):
        prefix = f"param_groups.{number}."
        saved = {name.removeprefix(prefix): plain.item(t) for name, t in ours.items() if prefix in name}
        assert saved.pop("count") == len(group["params"])
        assert saved.items() <= spelled_out(group).items()


def test_momentum_switched_on_later_starts_undampened():
    twins = Twins("SGD", {"dampening": 0.5})
    for step, momentum in enumerate([0, 0, 0.9, 0.9, 0, 0.5, 0.5]):
        twins.theirs.param_groups[0]["momentum"] = momentum
        plain.optim_set(twins.ours, "momentum", momentum)
        twins.draw_gradients(step)
        plain.optim_step(twins.ours)
        twins.theirs.step()
        twins.assert_same()


def warm_up_then_decay(epoch):
    return min(epoch / 4, (1 + epoch) ** -0.5)


@ffi.callback("double(int64_t, void *)")
def warm_up_then_decay_in_c(epoch, _user):
    return warm_up_then_decay(epoch)


def make_schedulers(twins, name, *args):
    if name == "LambdaLR":
        ours = lib.tensor_optim_lambda_lr(twins.ours, warm_up_then_decay_in_c, ffi.NULL, ffi.NULL)
        return ours, lr_scheduler.LambdaLR(twins.theirs, warm_up_then_decay)
    stem = "".join("_" + letter.lower() if letter.isupper() else letter for letter in name[:-2])
    return getattr(plain, f"optim{stem}_lr")(twins.ours, *args), getattr(lr_scheduler, name)(
        twins.theirs, *args
    )


def follow(twins, schedulers, set_by_hand_at=None):
    twins.theirs.step()  # PyTorch warns of a schedule that steps first
    for epoch in range(45):
        twins.assert_same_rates(epoch)
        if epoch == set_by_hand_at:
            twins.theirs.param_groups[1]["lr"] = 0.2
            plain.optim_group_set(twins.ours, 1, "lr", 0.2)
        for ours, theirs in schedulers:
            assert plain.scheduler_last_epoch(ours) == theirs.last_epoch
            plain.scheduler_step(ours)
            theirs.step()


SCHEDULES = [
    ("StepLR", 7, 0.5),
    ("MultiStepLR", [9, 0, 4, 9], 0.3),
    ("ExponentialLR", 0.9),
    ("LinearLR", 0.01, 1.0, 6),
    ("LinearLR", 1.0, 0.0, 20),
    ("ConstantLR", 0.25, 5),
    ("CosineAnnealingLR", 13, 0.001),
    ("CosineAnnealingLR", 1, 0.0),
    ("LambdaLR",),
]


@pytest.mark.parametrize("set_by_hand_at", [None, 3])
@pytest.mark.parametrize("schedule", SCHEDULES, ids=str)
def test_schedule(schedule, set_by_hand_at):
    twins = Twins(second={"lr": 0.7})
    follow(twins, [make_schedulers(twins, *schedule)], set_by_hand_at)


@pytest.mark.parametrize("schedule", SCHEDULES, ids=str)
def test_schedules_compound(schedule):
    twins = Twins(second={"lr": 0.7})
    follow(twins, [make_schedulers(twins, *schedule), make_schedulers(twins, "StepLR", 4, 0.8)])


@pytest.mark.parametrize("milestones", [[6, 25], [0, 9], [5, 5]], ids=str)
@pytest.mark.parametrize("schedule", SCHEDULES, ids=str)
def test_sequence(schedule, milestones):
    twins = Twins(second={"lr": 0.7})
    parts = [("LinearLR", 0.1, 1.0, 6), schedule, ("CosineAnnealingLR", 11, 0.002)]
    our_parts, their_parts = zip(*[make_schedulers(twins, *part) for part in parts], strict=True)
    ours = lib.tensor_optim_sequential_lr(twins.ours, list(our_parts), len(parts), milestones)
    follow(twins, [(ours, lr_scheduler.SequentialLR(twins.theirs, list(their_parts), milestones))])


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
@pytest.mark.parametrize("order", [2, 1, 0.5, 3.5, 0, -1, math.inf, -math.inf])
def test_clipping_by_norm(order, dtype):
    twins = Twins(dtype=dtype)
    for step, limit in enumerate([1e6, 1.5, 1e-3]):
        twins.draw_gradients(step)
        theirs = torch.nn.utils.clip_grad_norm_(twins.their_tensors, limit, order)
        options = ffi.new("tensor_clip_grad_norm_options *", {"norm_type": (True, order)})
        ours = lib.tensor_clip_grad_norm_with_(dictionary(twins.our_tensors), limit, options)
        assert plain.item(ours) == pytest.approx(theirs.item(), rel=1e-5)
        twins.assert_same_gradients()


def test_clipping_by_value():
    twins = Twins()
    twins.draw_gradients(0)
    torch.nn.utils.clip_grad_value_(twins.their_tensors, 0.4)
    plain.clip_grad_value_(dictionary(twins.our_tensors), 0.4)
    twins.assert_same_gradients()


@pytest.mark.parametrize("clips", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"init_scale": 1000.1, "growth_factor": 1.7, "backoff_factor": 0.3, "growth_interval": 3},
        {"init_scale": 2.0**126, "growth_interval": 1},
    ],
    ids=str,
)
def test_scaler(options, clips):
    twins = Twins("Adam", dtype=torch.float32)
    ours, theirs = plain.grad_scaler_new(options), torch.amp.GradScaler("cpu", **options)
    poisons = {4: math.inf, 5: math.nan, 13: -math.inf}
    for step in range(25):
        plain.optim_zero_grad(twins.ours)
        twins.theirs.zero_grad()
        slope = torch.randn(SHAPES[0]) / 16
        slope[step] = poisons.get(step, 0)
        our_loss = plain.sum(plain.mul(twins.our_tensors[0], to_library(slope)))
        plain.backward(plain.grad_scaler_scale(ours, our_loss))
        theirs.scale((twins.their_tensors[0] * slope).sum()).backward()
        if clips:
            plain.grad_scaler_unscale(ours, twins.ours)
            theirs.unscale_(twins.theirs)
            plain.clip_grad_value_(dictionary(twins.our_tensors), 0.05)
            torch.nn.utils.clip_grad_value_(twins.their_tensors, 0.05)
        plain.grad_scaler_step(ours, twins.ours)
        theirs.step(twins.theirs)
        plain.grad_scaler_update(ours)
        theirs.update()
        assert plain.grad_scaler_get_scale(ours) == theirs.get_scale(), f"step {step}"
        twins.assert_same_gradients()
        twins.assert_same()
    with pytest.raises(LibraryError, match="call tensor_grad_scaler_step first"):
        plain.grad_scaler_update(ours)
