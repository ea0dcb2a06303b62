/* Products that sum over nothing, or almost: they are elementwise ops on broadcast views. */
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/elements.h"
#include "ops/api/join.h"
#include "ops/api/product.h"
#include "ops/api/views.h"
#include "ops/autocast.h"
#include "ops/output.h"

static tensor_t *tensor_outer_product(const tensor_t *a, const tensor_t *b) {
    if (!tensor_all_valid(TENSOR_LIST(a, b))) return NULL;
    if (tensor_dim(a) != 1 || tensor_dim(b) != 1)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "multiplies two vectors, not %s by %s; tensor_ravel makes one",
                           tensor_shape_text(a), tensor_shape_text(b));
    return tensor_mul(tensor_unsqueeze(a, 1), b);
}

/* factor * t, in `dtype`. */
static tensor_t *tensor_addr_term(const tensor_t *t, double factor, tensor_dtype dtype) {
    tensor_t *term = tensor_to(t, dtype);
    if (factor == 1) return term;
    if (dtype & TENSOR_FLOATS) return tensor_mul(term, tensor_scalar(factor));
    if (factor != trunc(factor))
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                           "beta and alpha must be whole numbers for %s tensors; cast them with tensor_float",
                           tensor_dtype_name(dtype));
    return tensor_mul(term, dtype == TENSOR_BOOL
                                ? tensor_scalar_bool(factor != 0)
                                : tensor_scalar_int(tensor_saturate(factor, INT64_MIN, INT64_MAX)));
}

static tensor_t *tensor_add_outer_product(const tensor_t *t, const tensor_t *a, const tensor_t *b,
                                          double beta, double alpha) {
    if (!tensor_all_valid(TENSOR_LIST(t, a, b))) return NULL;
    tensor_dtype dtype =
        tensor_promote(tensor_dtype_of(t), tensor_promote(tensor_dtype_of(a), tensor_dtype_of(b)));
    tensor_dtype wide = dtype & TENSOR_HALVES ? (tensor_dtype)TENSOR_FLOAT32 : dtype;
    tensor_t *product = tensor_outer_product(tensor_addr_term(a, alpha, wide), b);
    if (!product || !tensor_check_expands(&tensor_array_of(t)->shape, &tensor_array_of(product)->shape))
        return NULL;
    /* Zeros that still lead back to `t`, whose gradient is then zero and not missing. */
    tensor_t *addend = beta == 0 ? tensor_zero_(tensor_clone(t)) : tensor_addr_term(t, beta, wide);
    return tensor_to(tensor_add(product, addend), dtype);
}

static tensor_t *tensor_add_outer_product_in_place(tensor_t *t, const tensor_t *a, const tensor_t *b,
                                                   double beta, double alpha) {
    /* The vectors are saved for the backward pass, and may be views of `t`. */
    return tensor_assign(
        t, tensor_add_outer_product(t, tensor_apart_from(t, a), tensor_apart_from(t, b), beta, alpha));
}

/* Each axis of the result is an axis of `a` followed by one of `b`. Those of size 1 are left out on the way,
 * which keeps the count within TENSOR_MAX_DIMS. */
static tensor_t *tensor_kronecker_product(const tensor_t *a, const tensor_t *b) {
    if (!tensor_all_valid(TENSOR_LIST(a, b))) return NULL;
    const tensor_dims shapes[2] = {tensor_shape(a), tensor_shape(b)};
    tensor_dims spread[2] = {{0, {0}}, {0, {0}}};
    tensor_dims shape = shapes[shapes[1].count > shapes[0].count];
    for (int axis = 0; axis < shape.count; axis++) {
        shape.at[axis] = 1;
        for (int side = 0; side < 2; side++) {
            int own_axis = axis - (shape.count - shapes[side].count);
            int64_t size = own_axis < 0 ? 1 : shapes[side].at[own_axis];
            if (size == 1) continue;
            if (!tensor_multiply_sizes(shape.at[axis], size, &shape.at[axis]))
                return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the product of %s and %s is too large",
                                   tensor_shape_text(a), tensor_shape_text(b));
            if (!tensor_dims_insert(&spread[side], spread[side].count, size) ||
                !tensor_dims_insert(&spread[!side], spread[!side].count, 1))
                return NULL;
        }
    }
    tensor_t *products = tensor_mul(tensor_reshape(a, spread[0]), tensor_reshape(b, spread[1]));
    return tensor_view(tensor_contiguous(products), shape);
}

static tensor_t *tensor_cross_product(const tensor_t *a, const tensor_t *b, int dim) {
    if (!tensor_all_valid(TENSOR_LIST(a, b)) || !tensor_wrap_dim(&dim, tensor_dim(a))) return NULL;
    if (tensor_dim(a) != tensor_dim(b) || tensor_dim(a) == 0 || tensor_size(a, dim) != 3 ||
        tensor_size(b, dim) != 3)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "%s and %s must have equally many dimensions, and size 3 along axis %d",
                           tensor_shape_text(a), tensor_shape_text(b), dim);
    tensor_dims shape = tensor_shape(a);
    if (!tensor_broadcast_shape(&shape, &tensor_array_of(b)->shape) ||
        !tensor_check_peer_dtypes(a, "the first factor", b, "the second factor") ||
        !tensor_check_dtype_in(tensor_dtype_of(a), TENSOR_NUMBERS, "the first factor"))
        return NULL;
    tensor_t *components[3];
    for (int i = 0; i < 3; i++) {
        int next = (i + 1) % 3, last = (i + 2) % 3;
        components[i] = tensor_sub(tensor_mul(tensor_select(a, dim, next), tensor_select(b, dim, last)),
                                   tensor_mul(tensor_select(a, dim, last), tensor_select(b, dim, next)));
    }
    return tensor_contiguous(tensor_stack(TENSOR_LIST(components[0], components[1], components[2]), dim));
}

static tensor_t *tensor_cross_first_triple(const tensor_t *a, const tensor_t *b) {
    if (!tensor_valid(a)) return NULL;
    for (int axis = 0; axis < tensor_dim(a); axis++)
        if (tensor_size(a, axis) == 3) return tensor_cross_product(a, b, axis);
    return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "%s has no axis of size 3", tensor_shape_text(a));
}

tensor_t *tensor_outer(const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_outer_product(a, b));
}

tensor_t *tensor_outer_out(tensor_t *out, const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_deliver(out, tensor_outer_product(a, b)));
}

tensor_t *tensor_addr(const tensor_t *t, const tensor_t *a, const tensor_t *b, double beta, double alpha) {
    return TENSOR_CALL(
        tensor_add_outer_product(tensor_lowered(t), tensor_lowered(a), tensor_lowered(b), beta, alpha));
}

tensor_t *tensor_addr_out(tensor_t *out, const tensor_t *t, const tensor_t *a, const tensor_t *b, double beta,
                          double alpha) {
    return TENSOR_CALL(tensor_deliver(out, tensor_add_outer_product(t, a, b, beta, alpha)));
}

tensor_t *tensor_addr_(tensor_t *t, const tensor_t *a, const tensor_t *b, double beta, double alpha) {
    return TENSOR_CALL(tensor_add_outer_product_in_place(t, a, b, beta, alpha));
}

tensor_t *tensor_kron(const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_kronecker_product(a, b));
}

tensor_t *tensor_kron_out(tensor_t *out, const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_deliver(out, tensor_kronecker_product(a, b)));
}

tensor_t *tensor_cross(const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_cross_first_triple(tensor_matched(a, b), tensor_matched(b, a)));
}

tensor_t *tensor_cross_out(tensor_t *out, const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_deliver(out, tensor_cross_first_triple(a, b)));
}

tensor_t *tensor_cross_dim(const tensor_t *a, const tensor_t *b, int dim) {
    return TENSOR_CALL(tensor_cross_product(tensor_matched(a, b), tensor_matched(b, a), dim));
}

tensor_t *tensor_cross_dim_out(tensor_t *out, const tensor_t *a, const tensor_t *b, int dim) {
    return TENSOR_CALL(tensor_deliver(out, tensor_cross_product(a, b, dim)));
}
