/* Products that sum over chosen axes. Each lays its operands out as matrices and multiplies those. */
#include "ops/api/arithmetic.h"
#include "ops/api/product.h"
#include "ops/api/views.h"
#include "ops/autocast.h"
#include "ops/output.h"
#include "ops/product/multiply.h"

/* `t` as a matrix. Its `summed` axes, broadcast to `sizes`, make the rows or else the columns, and the sizes
 * of the other axes are appended to `kept`. */
static tensor_t *tensor_unfold_for_sum(const tensor_t *t, const tensor_dims *summed, const tensor_dims *sizes,
                                       bool as_rows, tensor_dims *kept) {
    tensor_dims shape = tensor_shape(t);
    tensor_dims order = *summed;
    tensor_axes is_summed = 0;
    for (int i = 0; i < summed->count; i++) {
        is_summed |= (tensor_axes)1 << summed->at[i];
        shape.at[summed->at[i]] = sizes->at[i];
    }
    for (int axis = 0; axis < shape.count; axis++) {
        if (is_summed >> axis & 1) continue;
        if (!tensor_dims_insert(kept, kept->count, shape.at[axis])) return NULL;
        order.at[order.count++] = axis;
    }
    tensor_t *matrix = tensor_as_matrix(tensor_permute(tensor_expand(t, shape), order), summed->count);
    return as_rows ? matrix : tensor_mT(matrix);
}

static bool tensor_wrap_summed_axes(tensor_dims *dims, const tensor_t *t) {
    tensor_axes axes;
    return tensor_wrap_axes(dims, tensor_dim(t), &axes) &&
           TENSOR_REQUIRE(dims->count <= tensor_dim(t), TENSOR_ERROR_INDEX,
                          "a 0-dim tensor has no axis to sum over");
}

static tensor_t *tensor_contract_axes(const tensor_t *a, const tensor_t *b, tensor_dims a_dims,
                                      tensor_dims b_dims) {
    if (!tensor_all_valid(TENSOR_LIST(a, b)) || !tensor_check_dims(&a_dims) || !tensor_check_dims(&b_dims))
        return NULL;
    if (a_dims.count != b_dims.count)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "the axes %s and %s must pair up",
                           tensor_dims_text(&a_dims), tensor_dims_text(&b_dims));
    if (!tensor_wrap_summed_axes(&a_dims, a) || !tensor_wrap_summed_axes(&b_dims, b)) return NULL;

    tensor_dims sizes = a_dims;
    for (int i = 0; i < sizes.count; i++) {
        int64_t left = tensor_size(a, (int)a_dims.at[i]), right = tensor_size(b, (int)b_dims.at[i]);
        if (left != right && left != 1 && right != 1)
            return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                               "cannot sum axis %d of %s with axis %d of %s: %" PRId64 " must equal %" PRId64,
                               (int)a_dims.at[i], tensor_shape_text(a), (int)b_dims.at[i],
                               tensor_shape_text(b), left, right);
        sizes.at[i] = left == 1 ? right : left;
    }
    tensor_dims shape = TENSOR_ZEROED;
    tensor_t *left = tensor_unfold_for_sum(a, &a_dims, &sizes, false, &shape);
    tensor_t *right = tensor_unfold_for_sum(b, &b_dims, &sizes, true, &shape);
    return tensor_view(tensor_mm(left, right), shape);
}

static tensor_t *tensor_contract_adjacent(const tensor_t *a, const tensor_t *b, int count) {
    if (!tensor_all_valid(TENSOR_LIST(a, b))) return NULL;
    if (count < 0 || count > tensor_dim(a) || count > tensor_dim(b))
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "cannot sum over %d axes of %s and %s", count,
                           tensor_shape_text(a), tensor_shape_text(b));
    tensor_dims last = {count, {0}}, first = {count, {0}};
    for (int i = 0; i < count; i++) {
        last.at[i] = i - count;
        first.at[i] = i;
    }
    return tensor_contract_axes(a, b, last, first);
}

static tensor_t *tensor_contract_last(const tensor_t *a, const tensor_t *b) {
    if (!tensor_all_valid(TENSOR_LIST(a, b))) return NULL;
    if (tensor_dim(a) == 0 || tensor_dim(b) == 0) return tensor_mul(a, b);
    if (tensor_size(a, -1) != tensor_size(b, -1))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the last sizes of %s and %s must be equal",
                           tensor_shape_text(a), tensor_shape_text(b));
    return tensor_contract_axes(a, b, TENSOR_DIMS(-1), TENSOR_DIMS(-1));
}

static bool tensor_check_bilinear(const tensor_t *input1, const tensor_t *input2, const tensor_t *weight,
                                  const tensor_t *bias) {
    bool has_bias = bias != TENSOR_NONE;
    if (!tensor_all_valid(TENSOR_LIST(input1, input2, weight, has_bias ? bias : weight))) return false;
    tensor_dims first = tensor_shape(input1), second = tensor_shape(input2), sizes = tensor_shape(weight);
    bool fits = sizes.count == 3 && first.count > 0 && second.count > 0 &&
                first.at[--first.count] == sizes.at[1] && second.at[--second.count] == sizes.at[2] &&
                tensor_dims_equal(&first, &second);
    if (!fits)
        return TENSOR_REFUSE(
            TENSOR_ERROR_SHAPE,
            "needs inputs [..., in1] and [..., in2] and a weight [out, in1, in2], not %s, %s and %s",
            tensor_shape_text(input1), tensor_shape_text(input2), tensor_shape_text(weight));
    if (has_bias && (tensor_dim(bias) != 1 || tensor_size(bias, 0) != sizes.at[0]))
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "the bias must be [%" PRId64 "] for the weight %s, not %s",
                             sizes.at[0], tensor_shape_text(weight), tensor_shape_text(bias));
    return tensor_check_same_dtype(input1, "the first input", weight, "the weight") &&
           tensor_check_same_dtype(input2, "the second input", weight, "the weight") &&
           (!has_bias || tensor_check_same_dtype(bias, "the bias", weight, "the weight"));
}

static tensor_t *tensor_bilinear_form(const tensor_t *input1, const tensor_t *input2, const tensor_t *weight,
                                      const tensor_t *bias) {
    input1 = tensor_matched(tensor_matched(tensor_matched(input1, input2), weight), bias);
    input2 = tensor_matched(input2, input1);
    weight = tensor_matched(weight, input1);
    bias = tensor_matched(bias, input1);
    if (!tensor_check_bilinear(input1, input2, weight, bias)) return NULL;
    tensor_dims shape = tensor_shape(input1);
    int batch_axes = shape.count - 1;
    shape.at[batch_axes] = tensor_size(weight, 0);
    /* [out, batch, in2], and then [batch, out, 1]. */
    tensor_t *half_way = tensor_matmul(tensor_as_matrix(input1, batch_axes), weight);
    tensor_t *forms = tensor_matmul(tensor_transpose(half_way, 0, 1),
                                    tensor_unsqueeze(tensor_as_matrix(input2, batch_axes), 2));
    tensor_t *result = tensor_view(forms, shape);
    return bias == TENSOR_NONE ? result : tensor_add(result, bias);
}

tensor_t *tensor_inner(const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_contract_last(tensor_matched(a, b), tensor_matched(b, a)));
}

tensor_t *tensor_inner_out(tensor_t *out, const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_deliver(out, tensor_contract_last(a, b)));
}

tensor_t *tensor_tensordot(const tensor_t *a, const tensor_t *b, int count) {
    return TENSOR_CALL(tensor_contract_adjacent(tensor_matched(a, b), tensor_matched(b, a), count));
}

tensor_t *tensor_tensordot_out(tensor_t *out, const tensor_t *a, const tensor_t *b, int count) {
    return TENSOR_CALL(tensor_deliver(out, tensor_contract_adjacent(a, b, count)));
}

tensor_t *tensor_tensordot_dims(const tensor_t *a, const tensor_t *b, tensor_dims a_dims,
                                tensor_dims b_dims) {
    return TENSOR_CALL(tensor_contract_axes(tensor_matched(a, b), tensor_matched(b, a), a_dims, b_dims));
}

tensor_t *tensor_tensordot_dims_out(tensor_t *out, const tensor_t *a, const tensor_t *b, tensor_dims a_dims,
                                    tensor_dims b_dims) {
    return TENSOR_CALL(tensor_deliver(out, tensor_contract_axes(a, b, a_dims, b_dims)));
}

tensor_t *tensor_bilinear(const tensor_t *input1, const tensor_t *input2, const tensor_t *weight,
                          const tensor_t *bias) {
    return TENSOR_CALL(tensor_bilinear_form(input1, input2, weight, bias));
}
