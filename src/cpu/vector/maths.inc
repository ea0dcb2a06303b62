/* The elementary functions for one type and instruction set. Those in the files below need a fused fma. */

/* Horner's rule. A long polynomial runs as two chains, of its odd and its even terms, which halves the wait.
 */
TENSOR_INLINE tensor_vector tensor_v_polynomial(tensor_vector x, const tensor_lane *terms, int count) {
    int top = count - 1;
    tensor_vector sum = tensor_v_splat(terms[top]);
    if (count > 4) {
        tensor_vector square = x * x, other = tensor_v_splat(terms[--top]);
        TENSOR_UNROLL(16)
        for (; top >= 2; top -= 2) {
            sum = tensor_v_fma(sum, square, tensor_v_splat(terms[top - 1]));
            other = tensor_v_fma(other, square, tensor_v_splat(terms[top - 2]));
        }
        sum = tensor_v_fma(sum, x, other);
    }
    TENSOR_UNROLL(16)
    for (; top > 0; top--)
        sum = tensor_v_fma(sum, x, tensor_v_splat(terms[top - 1]));
    return sum;
}

#if TENSOR_LANES == 1
#include "cpu/vector/libm.inc"
#else
/* A number in twice the precision: the sum of the two. */
typedef struct {
    tensor_vector high, low;
} tensor_vector_pair;

/* `a` is the larger, or at least a multiple of the last place of `b`. */
TENSOR_INLINE tensor_vector_pair tensor_v_sum_exactly(tensor_vector a, tensor_vector b) {
    tensor_vector_pair sum = {a + b, b - (a + b - a)};
    return sum;
}

TENSOR_INLINE tensor_vector_pair tensor_v_multiply_exactly(tensor_vector a, tensor_vector b) {
    tensor_vector_pair product = {a * b, tensor_v_fma(a, b, -(a * b))};
    return product;
}

#include "cpu/vector/exponentials.inc"
#include "cpu/vector/logarithms.inc"
#include "cpu/vector/trigonometry.inc"
#endif

#if TENSOR_VECTOR_BITS == 512 && TENSOR_LANE_BITS == 32
#include "cpu/vector/pieces.inc"
#else
TENSOR_OUTLINED tensor_vector tensor_v_tanh(tensor_vector x) {
    tensor_vector one = tensor_v_splat(1), size = tensor_v_abs(x), square = x * x;
    tensor_vector inner = tensor_v_fma(size * square, TENSOR_POLYNOMIAL(tanh, square), size);
    tensor_vector_mask is_inner = tensor_v_lt(size, tensor_v_splat(0.625f));
    if (TENSOR_LANES == 1 && tensor_v_all(is_inner)) return tensor_v_copysign(inner, x);
    tensor_vector outer = one - tensor_v_splat(2) / (tensor_v_exp(size + size) + one);
    return tensor_v_copysign(tensor_v_select(is_inner, inner, outer), x);
}

#if TENSOR_LANE_BITS == 32 && TENSOR_LANES > 1
TENSOR_INLINE tensor_vector tensor_v_normal_cdf(tensor_vector x) {
    tensor_vector half = tensor_v_splat(0.5f);
    /* The tail beyond |x| is a power of two. From the bound on, it vanishes beside a half. */
    tensor_vector size = tensor_v_min(tensor_v_splat(5.7f), tensor_v_abs(x));
    tensor_vector exponent = TENSOR_POLYNOMIAL(normal_tail, size), rounder = tensor_v_splat(TENSOR_ROUNDER);
    tensor_vector rounded = exponent + rounder;
    tensor_vector minus_power = tensor_v_from_bits((tensor_v_to_bits(rounded) << TENSOR_FRACTION_BITS) +
                                                   tensor_v_to_bits(tensor_v_splat(-1)));
    tensor_vector inner =
        tensor_v_fma(TENSOR_POLYNOMIAL(exp2, exponent - (rounded - rounder)), minus_power, half);
    return half + tensor_v_copysign(inner, x);
}
#else
#include "cpu/vector/normal.inc"
#endif
#endif

#include "cpu/vector/sigmoid.inc"
