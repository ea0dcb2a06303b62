/* Formulas on vectors: activations and their gradients. Each belongs to a row of core/kernels/map.h. */

TENSOR_FORMULA(relu)(tensor_vector x) {
    return tensor_v_max(tensor_v_splat(0), x);
}

TENSOR_FORMULA(leaky_relu)(tensor_vector x, tensor_vector slope) {
    return tensor_v_select(tensor_v_gt(x, tensor_v_splat(0)), x, x * slope);
}

TENSOR_FORMULA(threshold)(tensor_vector x, tensor_vector threshold, tensor_vector value) {
    return tensor_v_select(tensor_v_le(x, threshold), value, x);
}

/* Serves selu and celu too. */
TENSOR_FORMULA(elu)(tensor_vector x, tensor_vector slope, tensor_vector depth, tensor_vector rate) {
    return tensor_v_select(tensor_v_gt(x, tensor_v_splat(0)), x * slope, tensor_v_expm1(x * rate) * depth);
}

TENSOR_FORMULA(gelu)(tensor_vector x) {
    return x * tensor_v_normal_cdf(x);
}

/* (1 + tanh(u)) / 2 is sigmoid(2u), which costs less and does not cancel. */
TENSOR_FORMULA(gelu_tanh_gate)(tensor_vector x) {
    tensor_vector cubic = tensor_v_splat((tensor_lane)TENSOR_GELU_CUBIC);
    return tensor_v_sigmoid(x * tensor_v_fma(x * x, cubic, tensor_v_splat((tensor_lane)TENSOR_GELU_LINEAR)));
}

TENSOR_FORMULA(gelu_tanh)(tensor_vector x) {
    return x * TENSOR_FORMULA_NAME(gelu_tanh_gate)(x);
}

TENSOR_FORMULA(silu)(tensor_vector x) {
    return x * tensor_v_sigmoid(x);
}

TENSOR_FORMULA(glu)(tensor_vector x, tensor_vector gate) {
    return x * tensor_v_sigmoid(gate);
}

/* tanh(log(1 + e)) is n / (n + 2) for n = e (e + 2). From x = 20 on that is 1 even in float64. */
TENSOR_FORMULA(mish)(tensor_vector x) {
    tensor_vector e = tensor_v_exp(tensor_v_min(x, tensor_v_splat(20)));
    tensor_vector n = e * (e + tensor_v_splat(2));
    return x * (n / (n + tensor_v_splat(2)));
}

TENSOR_FORMULA(softplus)(tensor_vector x, tensor_vector beta, tensor_vector threshold) {
    return tensor_v_select(tensor_v_gt(x * beta, threshold), x,
                           tensor_v_log1p(tensor_v_exp(x * beta)) / beta);
}

TENSOR_FORMULA(logsigmoid)(tensor_vector x) {
    return tensor_v_min(tensor_v_splat(0), x) - tensor_v_log1p(tensor_v_exp(-tensor_v_abs(x)));
}

TENSOR_FORMULA(hardsigmoid)(tensor_vector x) {
    tensor_vector six = tensor_v_splat(6);
    return tensor_v_min(six, tensor_v_max(tensor_v_splat(0), x + tensor_v_splat(3))) / six;
}

TENSOR_FORMULA(hardswish)(tensor_vector x) {
    return x * TENSOR_FORMULA_NAME(hardsigmoid)(x);
}

/* hardshrink pulls by 0, and softshrink by lambd. */
TENSOR_FORMULA(shrink)(tensor_vector x, tensor_vector lambd, tensor_vector pull) {
    return tensor_v_select(tensor_v_le(tensor_v_abs(x), lambd), tensor_v_splat(0),
                           x - tensor_v_copysign(pull, x));
}

/* A bound of NaN is no bound. */
TENSOR_FORMULA(pass_between)(tensor_vector grad, tensor_vector x, tensor_vector low, tensor_vector high) {
    return tensor_v_select(tensor_v_or(tensor_v_le(x, low), tensor_v_ge(x, high)), tensor_v_splat(0), grad);
}

TENSOR_FORMULA(sigmoid_gradient)(tensor_vector grad, tensor_vector result) {
    return grad * (tensor_v_splat(1) - result) * result;
}

TENSOR_FORMULA(tanh_gradient)(tensor_vector grad, tensor_vector result) {
    return grad * tensor_v_fma(-result, result, tensor_v_splat(1));
}

TENSOR_FORMULA(gelu_gradient)(tensor_vector grad, tensor_vector x) {
    tensor_vector density =
        tensor_v_exp(x * x * tensor_v_splat(-0.5f)) * tensor_v_splat((tensor_lane)TENSOR_NORMAL_PEAK);
    return grad * tensor_v_fma(x, density, tensor_v_normal_cdf(x));
}

TENSOR_FORMULA(gelu_tanh_gradient)(tensor_vector grad, tensor_vector x) {
    tensor_vector gate = TENSOR_FORMULA_NAME(gelu_tanh_gate)(x);
    tensor_vector rate = tensor_v_fma(x * x, tensor_v_splat((tensor_lane)(3 * TENSOR_GELU_CUBIC)),
                                      tensor_v_splat((tensor_lane)TENSOR_GELU_LINEAR));
    return grad * tensor_v_fma(x * gate * (tensor_v_splat(1) - gate), rate, gate);
}

TENSOR_FORMULA(silu_gradient)(tensor_vector grad, tensor_vector x) {
    tensor_vector gate = tensor_v_sigmoid(x);
    return grad * gate * tensor_v_fma(x, tensor_v_splat(1) - gate, tensor_v_splat(1));
}
