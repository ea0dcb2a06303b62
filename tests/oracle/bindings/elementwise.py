"""Arithmetic, mathematical functions, comparisons and activations."""

from binding import bind, derive
from calls import InexpressibleError

derive("add sub rsub mul div floor_divide remainder fmod gcd lcm pow float_power")
derive("neg positive abs sign reciprocal square maximum minimum fmax fmin clamp_min clamp_max lerp")
derive("clamp", min=None, max=None)
derive("addcmul addcdiv", value=1)
derive("true_divide", "div")
derive("sgn", "sign")
derive("max.binary", "maximum")
derive("min.binary", "minimum")

derive("sqrt rsqrt exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2 xlogy")
derive("sin cos tan asin acos atan atan2 hypot sinc deg2rad rad2deg sinh cosh tanh asinh acosh atanh")
derive(
    "erf erfc erfinv sigmoid logit floor ceil trunc frac round copysign nextafter ldexp heaviside nan_to_num"
)

derive("eq ne lt le gt ge equal isnan isinf isfinite isposinf isneginf signbit")
derive("isclose allclose", rtol=1e-5, atol=1e-8, equal_nan=False)
derive("logical_not logical_and logical_or logical_xor")
derive("bitwise_not bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift")
bind("where", lambda c, t, condition, other: c.where(condition, t, other), ordered=True)

derive("F.relu F.relu6 F.prelu F.threshold F.selu F.silu F.mish F.softplus F.logsigmoid F.softsign")
derive("F.hardsigmoid F.hardswish F.tanhshrink")
derive("F.leaky_relu", negative_slope=0.01)
derive("F.elu F.celu", alpha=1)
derive("F.hardtanh", min_val=-1, max_val=1)
derive("F.hardshrink F.softshrink", lambd=0.5)
derive("F.glu", dim=-1)


@bind("F.gelu")
def gelu(c, t, approximate="none"):
    if approximate not in ("none", "tanh"):
        raise InexpressibleError("a mode that a bool cannot hold")
    return c.gelu(t) if approximate == "none" else c.gelu_with(t, {"approximate_tanh": True})
