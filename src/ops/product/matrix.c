/* The public matrix products. Each admits certain ranks, and is otherwise the general product. */
#include "ops/api/product.h"
#include "ops/api/views.h"
#include "ops/autocast.h"
#include "ops/product/multiply.h"

typedef enum {
    TENSOR_PRODUCT_MATMUL,
    TENSOR_PRODUCT_DOT,
    TENSOR_PRODUCT_MV,
    TENSOR_PRODUCT_MM,
    TENSOR_PRODUCT_BMM,
    TENSOR_PRODUCT_SUMMED_BMM
} tensor_product_kind;

typedef enum { TENSOR_PRODUCT_NEW, TENSOR_PRODUCT_IN_PLACE, TENSOR_PRODUCT_OUT } tensor_product_form;

static tensor_t *tensor_product_in_form(tensor_product_form form, tensor_t *out,
                                        const tensor_matrix_product *product) {
    if (form == TENSOR_PRODUCT_NEW) return tensor_product_new(product);
    return form == TENSOR_PRODUCT_OUT ? tensor_product_into(out, product)
                                      : tensor_product_in_place(out, product);
}

static bool tensor_check_factor_ranks(tensor_product_kind kind, const tensor_t *a, const tensor_t *b) {
    static const struct {
        int a_axes, b_axes;
        const char *shapes;
    } rules[] = {{0, 0, NULL},
                 {1, 1, "[k] by [k]"},
                 {2, 1, "[m, k] by [k]"},
                 {2, 2, "[m, k] by [k, n]"},
                 {3, 3, "[batch, m, k] by [batch, k, n]"},
                 {3, 3, "[batch, m, k] by [batch, k, n]"}};
    const tensor_dims *left = &tensor_array_of(a)->shape;
    const tensor_dims *right = &tensor_array_of(b)->shape;
    bool fits = left->count == rules[kind].a_axes && right->count == rules[kind].b_axes &&
                (left->count < 3 || left->at[0] == right->at[0]);
    return TENSOR_REQUIRE(fits, TENSOR_ERROR_SHAPE,
                          "multiplies %s, not %s by %s; tensor_matmul takes any ranks and broadcasts",
                          rules[kind].shapes, tensor_dims_text(left), tensor_dims_text(right));
}

/* A sum of products is one product: of the matrices of `a` side by side, and those of `b` stacked. */
static bool tensor_join_batches(tensor_matrix_product *product) {
    if (tensor_size(product->a, 2) != tensor_size(product->b, 1))
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "cannot multiply %s by %s: %" PRId64 " must equal %" PRId64,
                             tensor_shape_text(product->a), tensor_shape_text(product->b),
                             tensor_size(product->a, 2), tensor_size(product->b, 1));
    product->a = tensor_as_matrix(tensor_transpose(product->a, 0, 1), 1);
    product->b = tensor_as_matrix(product->b, 2);
    return product->a && product->b;
}

static tensor_t *tensor_plain_product(tensor_product_kind kind, tensor_product_form form, tensor_t *out,
                                      const tensor_t *a, const tensor_t *b) {
    if (!tensor_all_valid(TENSOR_LIST(a, b))) return NULL;
    if (kind != TENSOR_PRODUCT_MATMUL && !tensor_check_factor_ranks(kind, a, b)) return NULL;
    tensor_matrix_product product = {a, b, NULL, 0, 1, false};
    return tensor_product_in_form(form, out, &product);
}

static tensor_t *tensor_added_product(tensor_product_kind kind, tensor_product_form form, tensor_t *out,
                                      const tensor_t *t, const tensor_t *a, const tensor_t *b, double beta,
                                      double alpha) {
    if (!tensor_all_valid(TENSOR_LIST(t, a, b)) || !tensor_check_factor_ranks(kind, a, b)) return NULL;
    tensor_matrix_product product = {a, b, t, beta, alpha, false};
    if (kind == TENSOR_PRODUCT_SUMMED_BMM && !tensor_join_batches(&product)) return NULL;
    return tensor_product_in_form(form, out, &product);
}

static tensor_t *tensor_linear_product(tensor_product_form form, tensor_t *out, const tensor_t *input,
                                       const tensor_t *weight, const tensor_t *bias) {
    bool has_bias = bias != TENSOR_NONE;
    if (!tensor_all_valid(TENSOR_LIST(input, weight, has_bias ? bias : weight))) return NULL;
    if (tensor_array_of(weight)->shape.count > 2)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the weight must be [out, in] or [in], not %s",
                           tensor_shape_text(weight));
    tensor_matrix_product product = {input, weight, has_bias ? bias : NULL, has_bias ? 1.0 : 0.0, 1, true};
    return tensor_product_in_form(form, out, &product);
}

tensor_t *tensor_matmul(const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_plain_product(TENSOR_PRODUCT_MATMUL, TENSOR_PRODUCT_NEW, NULL,
                                            tensor_lowered(a), tensor_lowered(b)));
}

tensor_t *tensor_matmul_out(tensor_t *out, const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_plain_product(TENSOR_PRODUCT_MATMUL, TENSOR_PRODUCT_OUT, out, a, b));
}

tensor_t *tensor_dot(const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_plain_product(TENSOR_PRODUCT_DOT, TENSOR_PRODUCT_NEW, NULL,
                                            tensor_matched(a, b), tensor_matched(b, a)));
}

tensor_t *tensor_dot_out(tensor_t *out, const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_plain_product(TENSOR_PRODUCT_DOT, TENSOR_PRODUCT_OUT, out, a, b));
}

tensor_t *tensor_vdot(const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_plain_product(TENSOR_PRODUCT_DOT, TENSOR_PRODUCT_NEW, NULL,
                                            tensor_matched(a, b), tensor_matched(b, a)));
}

tensor_t *tensor_vdot_out(tensor_t *out, const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_plain_product(TENSOR_PRODUCT_DOT, TENSOR_PRODUCT_OUT, out, a, b));
}

tensor_t *tensor_mv(const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_plain_product(TENSOR_PRODUCT_MV, TENSOR_PRODUCT_NEW, NULL, tensor_lowered(a),
                                            tensor_lowered(b)));
}

tensor_t *tensor_mv_out(tensor_t *out, const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_plain_product(TENSOR_PRODUCT_MV, TENSOR_PRODUCT_OUT, out, a, b));
}

tensor_t *tensor_mm(const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_plain_product(TENSOR_PRODUCT_MM, TENSOR_PRODUCT_NEW, NULL, tensor_lowered(a),
                                            tensor_lowered(b)));
}

tensor_t *tensor_mm_out(tensor_t *out, const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_plain_product(TENSOR_PRODUCT_MM, TENSOR_PRODUCT_OUT, out, a, b));
}

tensor_t *tensor_bmm(const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_plain_product(TENSOR_PRODUCT_BMM, TENSOR_PRODUCT_NEW, NULL, tensor_lowered(a),
                                            tensor_lowered(b)));
}

tensor_t *tensor_bmm_out(tensor_t *out, const tensor_t *a, const tensor_t *b) {
    return TENSOR_CALL(tensor_plain_product(TENSOR_PRODUCT_BMM, TENSOR_PRODUCT_OUT, out, a, b));
}

tensor_t *tensor_addmm(const tensor_t *t, const tensor_t *a, const tensor_t *b, double beta, double alpha) {
    return TENSOR_CALL(tensor_added_product(TENSOR_PRODUCT_MM, TENSOR_PRODUCT_NEW, NULL, tensor_lowered(t),
                                            tensor_lowered(a), tensor_lowered(b), beta, alpha));
}

tensor_t *tensor_addmm_(tensor_t *t, const tensor_t *a, const tensor_t *b, double beta, double alpha) {
    return TENSOR_CALL(
        tensor_added_product(TENSOR_PRODUCT_MM, TENSOR_PRODUCT_IN_PLACE, t, t, a, b, beta, alpha));
}

tensor_t *tensor_addmm_out(tensor_t *out, const tensor_t *t, const tensor_t *a, const tensor_t *b,
                           double beta, double alpha) {
    return TENSOR_CALL(
        tensor_added_product(TENSOR_PRODUCT_MM, TENSOR_PRODUCT_OUT, out, t, a, b, beta, alpha));
}

tensor_t *tensor_addmv(const tensor_t *t, const tensor_t *a, const tensor_t *b, double beta, double alpha) {
    return TENSOR_CALL(tensor_added_product(TENSOR_PRODUCT_MV, TENSOR_PRODUCT_NEW, NULL, tensor_lowered(t),
                                            tensor_lowered(a), tensor_lowered(b), beta, alpha));
}

tensor_t *tensor_addmv_(tensor_t *t, const tensor_t *a, const tensor_t *b, double beta, double alpha) {
    return TENSOR_CALL(
        tensor_added_product(TENSOR_PRODUCT_MV, TENSOR_PRODUCT_IN_PLACE, t, t, a, b, beta, alpha));
}

tensor_t *tensor_addmv_out(tensor_t *out, const tensor_t *t, const tensor_t *a, const tensor_t *b,
                           double beta, double alpha) {
    return TENSOR_CALL(
        tensor_added_product(TENSOR_PRODUCT_MV, TENSOR_PRODUCT_OUT, out, t, a, b, beta, alpha));
}

tensor_t *tensor_baddbmm(const tensor_t *t, const tensor_t *a, const tensor_t *b, double beta, double alpha) {
    return TENSOR_CALL(tensor_added_product(TENSOR_PRODUCT_BMM, TENSOR_PRODUCT_NEW, NULL, tensor_lowered(t),
                                            tensor_lowered(a), tensor_lowered(b), beta, alpha));
}

tensor_t *tensor_baddbmm_(tensor_t *t, const tensor_t *a, const tensor_t *b, double beta, double alpha) {
    return TENSOR_CALL(
        tensor_added_product(TENSOR_PRODUCT_BMM, TENSOR_PRODUCT_IN_PLACE, t, t, a, b, beta, alpha));
}

tensor_t *tensor_baddbmm_out(tensor_t *out, const tensor_t *t, const tensor_t *a, const tensor_t *b,
                             double beta, double alpha) {
    return TENSOR_CALL(
        tensor_added_product(TENSOR_PRODUCT_BMM, TENSOR_PRODUCT_OUT, out, t, a, b, beta, alpha));
}

tensor_t *tensor_addbmm(const tensor_t *t, const tensor_t *a, const tensor_t *b, double beta, double alpha) {
    return TENSOR_CALL(tensor_added_product(TENSOR_PRODUCT_SUMMED_BMM, TENSOR_PRODUCT_NEW, NULL,
                                            tensor_lowered(t), tensor_lowered(a), tensor_lowered(b), beta,
                                            alpha));
}

tensor_t *tensor_addbmm_(tensor_t *t, const tensor_t *a, const tensor_t *b, double beta, double alpha) {
    return TENSOR_CALL(
        tensor_added_product(TENSOR_PRODUCT_SUMMED_BMM, TENSOR_PRODUCT_IN_PLACE, t, t, a, b, beta, alpha));
}

tensor_t *tensor_addbmm_out(tensor_t *out, const tensor_t *t, const tensor_t *a, const tensor_t *b,
                            double beta, double alpha) {
    return TENSOR_CALL(
        tensor_added_product(TENSOR_PRODUCT_SUMMED_BMM, TENSOR_PRODUCT_OUT, out, t, a, b, beta, alpha));
}

tensor_t *tensor_linear(const tensor_t *input, const tensor_t *weight, const tensor_t *bias) {
    return TENSOR_CALL(tensor_linear_product(TENSOR_PRODUCT_NEW, NULL, tensor_lowered(input),
                                             tensor_lowered(weight), tensor_lowered(bias)));
}

tensor_t *tensor_linear_out(tensor_t *out, const tensor_t *input, const tensor_t *weight,
                            const tensor_t *bias) {
    return TENSOR_CALL(tensor_linear_product(TENSOR_PRODUCT_OUT, out, input, weight, bias));
}
