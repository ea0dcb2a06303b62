"""Layers and optimizers beside PyTorch's, from the same seed."""

import itertools

import pytest
import torch
from calls import plain
from exchange import to_library, to_torch
from library import ffi, lib
from module_db.sides import by_name
from torch import nn

TOLERANCES = {torch.float32: {"rtol": 1e-4, "atol": 1e-5}, torch.float64: {"rtol": 1e-9, "atol": 1e-11}}


@pytest.fixture(autouse=True, params=TOLERANCES, ids=str)
def _default_dtype_and_seed(request):
    torch.set_default_dtype(request.param)
    plain.set_default_dtype(request.param)
    torch.manual_seed(7)
    plain.manual_seed(7)
    yield
    torch.set_default_dtype(torch.float32)
    plain.set_default_dtype(torch.float32)


def assert_close(ours, theirs, what):
    tolerance = TOLERANCES.get(theirs.dtype, {})
    torch.testing.assert_close(
        to_torch(ours), theirs.detach(), **tolerance, msg=lambda text: f"{what}: {text}"
    )


def assert_same_state(ours, theirs):
    state = by_name(plain.module_state_dict(ours))
    assert list(state) == list(theirs.state_dict())
    for name, tensor in theirs.state_dict().items():
        assert_close(state[name], tensor, name)


def assert_same_gradients(our_results, their_results, our_leaves, their_leaves):
    """Compares the results, their gradients, and the gradients of those. The first pass is the fused one."""
    for index, (ours, theirs) in enumerate(zip(our_results, their_results, strict=True)):
        assert_close(ours, theirs, f"result {index}")
    for order in (1, 2):
        weights = [torch.randn_like(result) / result.numel() ** 0.5 for result in their_results]
        total = sum((result * weight).sum() for result, weight in zip(their_results, weights, strict=True))
        expected = torch.autograd.grad(total, their_leaves, create_graph=True, materialize_grads=True)
        if not any(result.requires_grad for result in our_results):
            assert not any(grad.any() for grad in expected), "only a linear layer has constant gradients"
            return
        pairs = zip(our_results, map(to_library, weights), strict=True)
        outputs, seeds = zip(*[pair for pair in pairs if pair[0].requires_grad], strict=True)
        for create_graph in (False, True):
            options = {"retain_graph": True, "create_graph": create_graph, "allow_unused": True}
            found = plain.autograd_grad(outputs, our_leaves, seeds, options)
            found = [
                grad or plain.zeros_like(leaf, None) for grad, leaf in zip(found, our_leaves, strict=True)
            ]
            for index, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
                assert_close(ours, theirs, f"gradient {index} of order {order}")
        our_results, their_results = found, expected


def sequential(*layers):
    array = ffi.new("tensor_module *[]", layers)
    return lib.tensor_nn_sequential((len(layers), array))


LAYERS = {
    "linear": (lambda: plain.nn_linear(33, 17, True), lambda: nn.Linear(33, 17), (4, 5, 33)),
    "linear_without_bias": (lambda: plain.nn_linear(3, 2, False), lambda: nn.Linear(3, 2, bias=False), (3,)),
    "batch_norm": (lambda: plain.nn_batch_norm1d(6, None), lambda: nn.BatchNorm1d(6), (9, 6)),
    "batch_norm_of_sequences": (
        lambda: plain.nn_batch_norm1d(3, {"eps": 0.1, "momentum": 0.7, "no_affine": True}),
        lambda: nn.BatchNorm1d(3, eps=0.1, momentum=0.7, affine=False),
        (4, 3, 19),
    ),
}


@pytest.mark.parametrize("name", LAYERS)
def test_layer_in_training_and_then_in_evaluation(name):
    make_ours, make_theirs, shape = LAYERS[name]
    ours, theirs = make_ours(), make_theirs()
    for training in (True, True, False):
        x = torch.randn(shape, requires_grad=True)
        our_x = to_library(x)
        output = plain.module_forward(plain.module_train(ours, training), our_x)
        leaves = [our_x, *by_name(plain.module_parameters(ours)).values()]
        assert_same_gradients([output], [theirs.train(training)(x)], leaves, [x, *theirs.parameters()])
        assert_same_state(ours, theirs)


@pytest.mark.parametrize(
    ("layers", "hidden", "batch", "bidirectional", "batch_first"),
    [*itertools.product([1, 3], [5], [None, 3], [False, True], [False, True]), (2, 128, 17, True, False)],
)
def test_lstm(layers, hidden, batch, bidirectional, batch_first):
    options = {"num_layers": layers, "bidirectional": bidirectional, "batch_first": batch_first}
    ours = plain.nn_lstm(4, hidden, {**options, "no_bias": layers == 3})
    theirs = nn.LSTM(4, hidden, bias=layers != 3, **options)
    assert_same_state(ours, theirs)

    batch_axis = [batch] if batch else []
    x = torch.randn([*batch_axis, 9, 4] if batch_first else [9, *batch_axis, 4], requires_grad=True)
    states = [
        torch.randn(layers * (1 + bidirectional), *batch_axis, hidden, requires_grad=True) for _ in "hc"
    ]
    inputs = [to_library(tensor) for tensor in (x, *states)]
    output, final = theirs(x, states)
    leaves = [*inputs, *by_name(plain.module_parameters(ours)).values()]
    results = plain.nn_lstm_forward(ours, *inputs)
    assert_same_gradients(results, [output, *final], leaves, [x, *states, *theirs.parameters()])


OPTIMIZERS = [
    ("SGD", {}),
    ("SGD", {"momentum": 0.9, "weight_decay": 0.01}),
    ("Adam", {}),
    ("Adam", {"weight_decay": 0.1, "eps": 1e-3}),
    ("AdamW", {}),
]


@pytest.mark.parametrize(("method", "settings"), OPTIMIZERS, ids=str)
def test_training_follows_pytorch(method, settings):
    ours = sequential(
        plain.nn_embedding(11, 6, {"padding_idx": -2}),
        plain.nn_batch_norm1d(6, None),
        plain.nn_relu(),
        plain.nn_linear(6, 11, True),
    )
    theirs = nn.Sequential(
        nn.Embedding(11, 6, padding_idx=-2), nn.BatchNorm1d(6), nn.ReLU(), nn.Linear(6, 11)
    )
    parameters = plain.module_parameters(ours)
    our_optimizer = getattr(plain, "optim_" + method.lower())(parameters, 0.02)
    their_optimizer = getattr(torch.optim, method)(theirs.parameters(), 0.02, **settings)
    for name, value in settings.items():
        plain.optim_set(our_optimizer, name, value)

    for step in range(25):
        x, y = torch.randint(11, (2, 32))
        our_loss = plain.cross_entropy(plain.module_forward(ours, to_library(x)), to_library(y))
        their_loss = nn.functional.cross_entropy(theirs(x), y)
        assert_close(our_loss, their_loss, f"loss {step}")
        plain.optim_zero_grad(our_optimizer)
        their_optimizer.zero_grad()
        plain.backward(our_loss)
        their_loss.backward()
        norm = nn.utils.clip_grad_norm_(theirs.parameters(), 0.5)
        assert plain.item(lib.tensor_clip_grad_norm_(parameters, 0.5)) == pytest.approx(norm.item(), rel=1e-4)
        plain.optim_step(our_optimizer)
        their_optimizer.step()
    assert_same_state(ours, theirs)


@pytest.mark.parametrize("cast", ["half", "bfloat16", "float", "double"])
def test_cast_gives_pytorchs_state(cast):
    ours = sequential(plain.nn_lstm(3, 4, None), plain.nn_batch_norm1d(4, None))
    theirs = nn.Sequential(nn.LSTM(3, 4), nn.BatchNorm1d(4))
    state = by_name(plain.module_state_dict(getattr(plain, "module_" + cast)(ours)))
    for name, tensor in getattr(theirs, cast)().state_dict().items():
        torch.testing.assert_close(to_torch(state[name]), tensor)
