"""Attention and transformer layers."""

from calls import plain

from module_db.binding import bind
from module_db.sides import load_state


def _attend(module, query, key, value, key_padding_mask=None, need_weights=True, attn_mask=None):
    return plain.nn_multihead_attention_forward(
        module, query, key, value, key_padding_mask, need_weights, attn_mask, None
    )


def _encode_once(layer, src, src_mask=None, src_key_padding_mask=None):
    return plain.nn_transformer_encoder_layer_forward(layer, src, src_mask, src_key_padding_mask, False)


def _encode(encoder, src, mask=None, src_key_padding_mask=None):
    return plain.nn_transformer_encoder_forward(encoder, src, mask, src_key_padding_mask, False)


def _activation_name(activation) -> str:
    return getattr(activation, "__name__", activation)


def _encoder(layer, num_layers):
    """The sample holds PyTorch's layer, of which this first makes a twin."""
    options = {
        "dim_feedforward": layer.linear1.out_features,
        "dropout": layer.dropout.p,
        "activation": _activation_name(layer.activation),
        "layer_norm_eps": layer.norm1.eps,
        "batch_first": layer.self_attn.batch_first,
        "norm_first": layer.norm_first,
        "no_bias": layer.linear1.bias is None,
    }
    twin = plain.nn_transformer_encoder_layer(layer.self_attn.embed_dim, layer.self_attn.num_heads, options)
    load_state(plain.module_to(twin, layer.linear1.weight.dtype), layer.state_dict())
    return plain.nn_transformer_encoder(twin, num_layers)


bind("MultiheadAttention", forward=_attend)
bind(
    "TransformerEncoderLayer",
    adapt=lambda given: given | {"activation": _activation_name(given["activation"])},
    forward=_encode_once,
)
bind("TransformerEncoder", construct=_encoder, forward=_encode)
