"""Attention."""

from binding import bind, derive
from calls import require
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.opinfo.core import DecorateInfo

derive("F.scaled_dot_product_attention", attn_mask=None, dropout_p=0.0, is_causal=False, seeded=True)

# These samples give scores in the thousands, so float32 results depend on the order of each sum. TestDecomp,
# where PyTorch itself compares two such orders, has a tolerance for that, which applies here too.
_entry = next(op for op in op_db if op.name.endswith("multi_head_attention_forward"))
_entry.decorators += tuple(
    DecorateInfo(info.decorators, "TestCommon") for info in _entry.decorators if info.cls_name == "TestDecomp"
)


@bind("F.multi_head_attention_forward", seeded=True)
def _multi_head(c, query, key, value, embed_dim, heads, in_weight, in_bias, bias_k, bias_v, *rest, **given):
    add_zero_attn, dropout_p, out_weight, out_bias = rest
    require(embed_dim == query.shape[-1], "an embed_dim_to_check that is wrong")
    separate = [given.pop(f"{name}_proj_weight") for name in "qkv"]
    in_weights = separate if given.pop("use_separate_proj_weight") else [in_weight]
    dropout_p = dropout_p if given.pop("training") else 0.0
    layer = (heads, in_weights, in_bias, bias_k, bias_v, add_zero_attn, dropout_p, out_weight, out_bias)
    attn_mask = given.pop("attn_mask")
    return c.multi_head_attention_forward(query, key, value, *layer, None, True, attn_mask, given)
