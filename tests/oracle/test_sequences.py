"""What PyTorch's own samples of attention and recurrent layers leave out: lengths that take many blocks,
options that no sample sets, and training."""

import pytest
import torch
from calls import plain
from exchange import to_library, to_torch
from library import ffi
from module_db.sides import by_name
from torch import nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel


@pytest.fixture(autouse=True)
def _float64():
    torch.set_default_dtype(torch.float64)
    plain.set_default_dtype(torch.float64)
    seed(3)
    yield
    torch.set_default_dtype(torch.float32)
    plain.set_default_dtype(torch.float32)


def seed(value):
    torch.manual_seed(value)
    plain.manual_seed(value)


def assert_same_results(ours, theirs, our_leaves, their_leaves, orders=1):
    """The results, the generators afterwards, and that many orders of gradients."""
    torch.testing.assert_close(to_torch(plain.rand([3], None)), torch.rand(3))
    torch.testing.assert_close([to_torch(t) for t in ours], list(theirs))
    for order in range(1, orders + 1):
        weights = [torch.randn_like(result) for result in theirs]
        theirs = torch.autograd.grad(theirs, their_leaves, weights, create_graph=order < orders)
        ours = plain.autograd_grad(
            ours, our_leaves, [*map(to_library, weights)], {"create_graph": order < orders}
        )
        torch.testing.assert_close([to_torch(t) for t in ours], list(theirs))


def blind_in_places(shape):
    mask = torch.rand(shape) > 0.3
    mask[..., ::7, :] = False
    return mask


# The shapes of the query and key, what makes the mask, and keywords.
ATTENTION = {
    "by heads": ((3, 5, 150, 4), (3, 5, 190, 4), None, {}),
    "by rows": ((2, 700, 4), (2, 600, 4), None, {"scale": 0.3}),
    "causal": ((2, 3, 300, 4), (2, 3, 300, 4), None, {"is_causal": True}),
    "causal with more keys": ((2, 200, 4), (2, 330, 4), None, {"is_causal": True}),
    "causal with fewer keys": ((2, 400, 4), (2, 130, 4), None, {"is_causal": True}),
    "dropout by heads": ((3, 5, 150, 4), (3, 5, 190, 4), None, {"dropout_p": 0.2}),
    "causal dropout by rows": ((2, 600, 4), (2, 600, 4), None, {"dropout_p": 0.4, "is_causal": True}),
    "shared keys": ((3, 2, 300, 4), (1, 500, 4), None, {}),
    "grouped": ((2, 6, 200, 4), (2, 2, 300, 4), lambda: torch.randn(6, 1, 300), {"enable_gqa": True}),
    "grouped in one block": ((2, 4, 3, 4), (2, 2, 5, 4), None, {"enable_gqa": True, "dropout_p": 0.5}),
    "bool mask": ((2, 2, 600, 4), (2, 2, 500, 4), lambda: blind_in_places((2, 1, 600, 500)), {}),
    "bool mask in one block": ((9, 4), (5, 4), lambda: blind_in_places((9, 5)), {}),
    "learnt mask": ((2, 600, 4), (2, 500, 4), lambda: torch.randn(600, 500, requires_grad=True), {}),
}


@pytest.mark.parametrize("orders", [1, 2])
@pytest.mark.parametrize("name", ATTENTION)
def test_scaled_dot_product_attention(name, orders):
    query_shape, key_shape, make_mask, given = ATTENTION[name]
    shapes = (query_shape, key_shape, (*key_shape[:-1], 3))
    theirs = [*(torch.randn(shape, requires_grad=True) for shape in shapes), make_mask and make_mask()]
    ours = [None if tensor is None else to_library(tensor) for tensor in theirs]
    seed(5)
    with sdpa_kernel(SDPBackend.MATH):  # the one that has second derivatives
        expected = functional.scaled_dot_product_attention(*theirs, **given)
    options = {name: given.get(name) for name in ("scale", "enable_gqa")}
    found = plain.scaled_dot_product_attention_with(
        *ours, given.get("dropout_p", 0), given.get("is_causal", False), options
    )
    leaves = [[t for t in side if t is not None and t.requires_grad] for side in (ours, theirs)]
    assert_same_results([found], [expected], *leaves, orders)


def leaves_of(ours, theirs, our_inputs, their_inputs):
    parameters = by_name(plain.module_parameters(ours))
    assert list(parameters) == [name for name, _ in theirs.named_parameters()]
    return [*our_inputs, *parameters.values()], [*their_inputs, *theirs.parameters()]


@pytest.mark.parametrize("need_weights", [False, True])
@pytest.mark.parametrize("add_bias_kv", [False, True])
@pytest.mark.parametrize("batch_first", [False, True])
def test_causal_cross_attention_with_padding_and_dropout(batch_first, add_bias_kv, need_weights):
    options = {"kdim": 5, "vdim": 3, "dropout": 0.3, "batch_first": batch_first, "add_bias_kv": add_bias_kv}
    ours, theirs = plain.nn_multihead_attention(6, 2, options), nn.MultiheadAttention(6, 2, **options)
    shapes = [(3, n, width) if batch_first else (n, 3, width) for n, width in [(4, 6), (7, 5), (7, 3)]]
    inputs = [torch.randn(shape, requires_grad=True) for shape in shapes]
    padding, future = torch.arange(7) >= torch.tensor([[7], [2], [5]]), torch.ones(4, 7, dtype=bool).triu(1)
    our_inputs = [*map(to_library, inputs)]
    seed(5)
    expected = theirs(*inputs, padding, need_weights, future, average_attn_weights=False)
    call = {"no_average_attn_weights": True, "is_causal": True}
    found = plain.nn_multihead_attention_forward(
        ours, *our_inputs, to_library(padding), need_weights, None, call
    )
    count = 1 + need_weights
    assert found[count:] == expected[count:]
    assert_same_results(found[:count], expected[:count], *leaves_of(ours, theirs, our_inputs, inputs))


@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("kind", ["RNN", "GRU", "LSTM"])
def test_recurrent_layer_with_dropout(kind, batch_first):
    options = {"num_layers": 3, "dropout": 0.3, "bidirectional": True, "batch_first": batch_first}
    ours, theirs = getattr(plain, "nn_" + kind.lower())(4, 5, options), getattr(nn, kind)(4, 5, **options)
    x = torch.randn(6, 3, 4, requires_grad=True)
    our_x = to_library(x)
    seed(5)
    found, expected = plain.module_forward(ours, our_x), theirs(x)[0]
    assert_same_results([found], [expected], *leaves_of(ours, theirs, [our_x], [x]), orders=2)


def test_summaries_start_as_pytorchs_repr():
    options = {"num_layers": 2, "batch_first": True, "dropout": 0.5, "bidirectional": True, "proj_size": 2}
    for ours, theirs in [
        (plain.nn_lstm(3, 4, options | {"no_bias": True}), nn.LSTM(3, 4, bias=False, **options)),
        (plain.nn_gru(3, 4, None), nn.GRU(3, 4)),
        (plain.nn_rnn_cell(3, 4, False, "relu"), nn.RNNCell(3, 4, False, "relu")),
    ]:
        text = ffi.new("char[]", 500)
        plain.module_snprint(text, len(text), ours)
        assert ffi.string(text).decode().startswith(repr(theirs))


SYMBOLS, WIDTH, LENGTH = 13, 16, 12


@pytest.mark.parametrize(("norm_first", "activation"), [(False, "relu"), (True, "gelu")])
def test_transformer_follows_pytorchs_loss(norm_first, activation):
    """A language model in float32, with dropout, learns to count in steps of any size."""
    torch.set_default_dtype(torch.float32)
    plain.set_default_dtype(torch.float32)
    options = {"dim_feedforward": 32, "batch_first": True, "norm_first": norm_first, "activation": activation}
    theirs = nn.ModuleDict(
        {
            "embedding": nn.Embedding(SYMBOLS, WIDTH),
            "encoder": nn.TransformerEncoder(
                nn.TransformerEncoderLayer(WIDTH, 4, **options), 2, nn.LayerNorm(WIDTH), False
            ),
            "head": nn.Linear(WIDTH, SYMBOLS),
        }
    )
    embedding = plain.nn_embedding(SYMBOLS, WIDTH, None)
    encoder = plain.nn_transformer_encoder(plain.nn_transformer_encoder_layer(WIDTH, 4, options), 2)
    plain.module_add_module(encoder, "norm", plain.nn_layer_norm(WIDTH, None))
    head = plain.nn_linear(WIDTH, SYMBOLS, True)
    ours = plain.module_new("Model", ffi.NULL, ffi.NULL, ffi.NULL)
    for name, child in zip(theirs, (embedding, encoder, head), strict=True):
        plain.module_add_module(ours, name, child)
    assert list(by_name(plain.module_state_dict(ours))) == list(theirs.state_dict())
    our_optimizer = plain.optim_adamw(plain.module_parameters(ours), 0.01)
    their_optimizer = torch.optim.AdamW(theirs.parameters(), 0.01)

    data, future = torch.Generator(), nn.Transformer.generate_square_subsequent_mask(LENGTH)
    losses = []
    for _ in range(50):
        starts = torch.randint(SYMBOLS, (16, 1), generator=data)
        text = (starts + torch.randint(1, 3, (16, 1), generator=data) * torch.arange(LENGTH + 1)) % SYMBOLS
        x, y = text[:, :-1], text[:, 1:].flatten()
        logits = theirs["head"](theirs["encoder"](theirs["embedding"](x), future, is_causal=True))
        their_loss = functional.cross_entropy(logits.flatten(0, 1), y)
        their_optimizer.zero_grad()
        their_loss.backward()
        their_optimizer.step()

        embedded = plain.module_forward(embedding, to_library(x))
        encoded = plain.nn_transformer_encoder_forward(encoder, embedded, None, None, True)
        our_loss = plain.cross_entropy(
            plain.flatten(plain.module_forward(head, encoded), 0, 1), to_library(y)
        )
        plain.optim_zero_grad(our_optimizer)
        plain.backward(our_loss)
        plain.optim_step(our_optimizer)
        losses.append(their_loss.item())
        assert plain.item(our_loss) == pytest.approx(losses[-1], abs=1e-3), f"step {len(losses)}"
    assert losses[-1] < losses[0] / 2
