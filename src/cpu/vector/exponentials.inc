/* exp and its kin. x is split into n log(2) + r, with |r| <= log(2) / 2, so exp(x) = 2^n exp(r).
 */

/* A NaN passes. */
TENSOR_INLINE tensor_vector tensor_v_clamp_exponent(tensor_vector x) {
    tensor_vector bound = tensor_v_splat(TENSOR_EXP_BOUND);
    return tensor_v_min(bound, tensor_v_max(-bound, x));
}

/* exp(r) - 1 */
TENSOR_INLINE tensor_vector tensor_v_exp_excess(tensor_vector r) {
    return tensor_v_fma(r * r, TENSOR_POLYNOMIAL(exp, r), r);
}

/* exp(x) is 2^floor(n) (power + power * excess). `steps` ends in the bits of n + bias. */
typedef struct {
    tensor_vector n, power, excess;
    tensor_vector_bits steps;
} tensor_exp_terms;

/* `step_bits`, which n has after its point, is 0 or TENSOR_EXP_STEP_BITS. Then a table has the powers, which
 * shortens the polynomial and the wait for it. */
TENSOR_INLINE tensor_exp_terms tensor_v_exp_terms(tensor_vector x, tensor_lane bias, int step_bits) {
    tensor_vector rounder = tensor_v_splat(TENSOR_ROUNDER / (tensor_lane)(1 << step_bits) + bias);
    tensor_vector rounded = tensor_v_fma(x, TENSOR_HIGH_PART(TENSOR_LOG2_E), rounder), n = rounded - rounder;
    tensor_vector r =
        tensor_v_fma(n, -TENSOR_LOW_PART(TENSOR_LN2), tensor_v_fma(n, -TENSOR_HIGH_PART(TENSOR_LN2), x));
#if TENSOR_VECTOR_BITS == 512
    r = tensor_v_limit(r, 0.5f); /* so that an x too large for the split needs no clamp, and n decides */
#endif
    tensor_exp_terms terms = {n, tensor_v_splat(1), r, tensor_v_to_bits(rounded)};
#if TENSOR_EXP_STEP_BITS
    if (step_bits) {
        terms.power =
            tensor_v_look_up(TENSOR_LANES > 8 ? tensor_exp_powers32 : tensor_exp_powers8, terms.steps);
        terms.excess =
            tensor_v_fma(r * r, TENSOR_POLYNOMIAL_OF(tensor_exp_step_terms[TENSOR_LANES > 8], r), r);
        return terms;
    }
#endif
    terms.excess = tensor_v_exp_excess(r);
    return terms;
}

#if TENSOR_VECTOR_BITS == 512
TENSOR_INLINE tensor_vector tensor_v_exp_in_steps(tensor_vector x, int step_bits) {
    tensor_exp_terms terms = tensor_v_exp_terms(x, 0, step_bits);
    return tensor_v_scale(tensor_v_fma(terms.power, terms.excess, terms.power), terms.n);
}

TENSOR_INLINE tensor_vector tensor_v_exp(tensor_vector x) {
    return tensor_v_exp_in_steps(x, TENSOR_EXP_STEP_BITS);
}
#else
/* exp(x) 2^bias, which must be a normal number. */
TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_v_exp_biased)(tensor_vector x, tensor_lane bias,
                                                             int step_bits) {
    tensor_exp_terms terms = tensor_v_exp_terms(x, bias, step_bits);
    tensor_vector_bits exponent = terms.steps >> step_bits << TENSOR_FRACTION_BITS;
    tensor_vector scaled = tensor_v_from_bits(tensor_v_to_bits(terms.power) + exponent);
    return tensor_v_fma(scaled, terms.excess, scaled);
}

/* For an x that is not positive. It has no branch, since a softmax often meets -inf. */
TENSOR_INLINE tensor_vector tensor_v_exp_in_steps(tensor_vector x, int step_bits) {
    x = tensor_v_max(tensor_v_splat(-TENSOR_EXP_BOUND), x);
    return TENSOR_NAME(tensor_v_exp_biased)(x, 64, step_bits) * tensor_v_splat(0x1p-64f);
}

TENSOR_OUTLINED tensor_vector TENSOR_NAME(tensor_v_exp_of_any)(tensor_vector x) {
    tensor_exp_terms terms = tensor_v_exp_terms(tensor_v_clamp_exponent(x), 0, TENSOR_EXP_STEP_BITS);
    return tensor_v_scale(tensor_v_fma(terms.power, terms.excess, terms.power), tensor_v_floor(terms.n));
}

TENSOR_INLINE tensor_vector tensor_v_exp(tensor_vector x) {
    tensor_vector_mask is_normal = tensor_v_lt(tensor_v_abs(x), tensor_v_splat(TENSOR_BY_LANE(86, 707)));
    if (!TENSOR_LIKELY(tensor_v_all(is_normal))) return TENSOR_NAME(tensor_v_exp_of_any)(x);
    return TENSOR_NAME(tensor_v_exp_biased)(x, 0, TENSOR_EXP_STEP_BITS);
}
#endif

TENSOR_INLINE tensor_vector tensor_v_exp_of_negative(tensor_vector x) {
    return tensor_v_exp_in_steps(x, 0);
}

TENSOR_INLINE tensor_vector tensor_v_exp_for_softmax(tensor_vector x) {
    return tensor_v_exp_in_steps(x, TENSOR_EXP_STEP_BITS);
}

TENSOR_OUTLINED tensor_vector tensor_v_exp2(tensor_vector x) {
    tensor_vector bound = tensor_v_splat(TENSOR_BY_LANE(152, 1080));
    x = tensor_v_min(bound, tensor_v_max(-bound, x));
    tensor_vector n = tensor_v_round(x);
    return tensor_v_scale(tensor_v_splat(1) + tensor_v_exp_excess((x - n) * TENSOR_HIGH_PART(TENSOR_LN2)), n);
}

/* Gives exp(r) - 1 as a pair, and n, for an x in range plus a tiny `extra`. */
TENSOR_INLINE tensor_vector_pair tensor_v_exp_parts(tensor_vector x, tensor_vector extra, tensor_vector *n) {
    *n = tensor_v_round(x * TENSOR_HIGH_PART(TENSOR_LOG2_E));
    tensor_vector high = tensor_v_fma(*n, -TENSOR_HIGH_PART(TENSOR_LN2), x);
    tensor_vector low = tensor_v_fma(*n, -TENSOR_LOW_PART(TENSOR_LN2), extra);
    tensor_vector r = high + low;
    tensor_vector_pair parts = {high, tensor_v_fma(r * r, TENSOR_POLYNOMIAL(exp, r), low)};
    return parts;
}

TENSOR_OUTLINED tensor_vector tensor_v_expm1(tensor_vector x) {
    /* Below -40 the result is -1. */
    tensor_vector n, one = tensor_v_splat(1),
                     bounded = tensor_v_max(tensor_v_splat(-40), tensor_v_clamp_exponent(x));
    tensor_vector_pair parts = tensor_v_exp_parts(bounded, tensor_v_splat(0), &n);
    tensor_vector scaled = one - tensor_v_scale(one, -n) + parts.high + parts.low;
    return tensor_v_copysign(tensor_v_scale(scaled, n), x);
}

TENSOR_OUTLINED tensor_vector tensor_v_erf(tensor_vector x) {
    tensor_vector one = tensor_v_splat(1), size = tensor_v_abs(x);
    tensor_vector inner = tensor_v_fma(size, TENSOR_POLYNOMIAL(erf, x * x), size);
    /* Where the tail's polynomial ends, erf has reached 1. */
    tensor_vector beyond = tensor_v_min(tensor_v_splat(TENSOR_BY_LANE(3, 5)), size - one);
    tensor_vector outer = one - tensor_v_exp_of_negative(TENSOR_POLYNOMIAL(erf_tail, beyond));
    return tensor_v_copysign(tensor_v_select(tensor_v_lt(size, one), inner, outer), x);
}

#if TENSOR_LANE_BITS == 64
/* For float32, and so only to its precision: (2^k (1 + f))^y, and erfc on the right of zero. */
TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_v_short_pow)(tensor_vector f, tensor_vector k,
                                                            tensor_vector y) {
    tensor_vector s = f / (tensor_v_splat(2) + f);
    tensor_vector exponent =
        tensor_v_clamp_exponent(y * tensor_v_fma(s, TENSOR_POLYNOMIAL(short_log2, s * s), k));
    tensor_vector n = tensor_v_round(exponent), r = exponent - n;
    return tensor_v_scale(tensor_v_fma(r, TENSOR_POLYNOMIAL(short_exp2, r), tensor_v_splat(1)), n);
}

TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_v_short_erfc)(tensor_vector size) {
    tensor_vector two = tensor_v_splat(2), t = two / (two + size);
    return tensor_v_exp_of_negative(-size * size) * (t * TENSOR_POLYNOMIAL(short_erfc, t));
}
#endif
