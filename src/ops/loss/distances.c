/* Distances between vectors, and the losses that learn embeddings by them. */
#include "autograd/api/mode.h"
#include "ops/api/copy.h"
#include "ops/api/views.h"
#include "ops/elementwise/map.h"
#include "ops/losses.h"

/* PyTorch's cosine_embedding_loss adds this to each squared norm. */
#define TENSOR_COSINE_EPSILON 1e-12

/* The floor is hidden from autograd, as in PyTorch. */
static tensor_t *tensor_unit_vectors(const tensor_t *t, int dim, double eps) {
    tensor_t *norms = tensor_clone(tensor_norm_dim(t, 2, TENSOR_DIMS(dim), true));
    return tensor_clamp_min_(tensor_detach(norms), tensor_scalar(eps)) ? tensor_div(t, norms) : NULL;
}

static tensor_t *tensor_cosines(const tensor_t *x1, const tensor_t *x2, int dim, double eps) {
    tensor_loss loss;
    tensor_t *both[2];
    if (!tensor_begin_loss(&loss, TENSOR_LIST(x1, x2), TENSOR_REDUCTION_NONE) ||
        !tensor_broadcast_tensors(TENSOR_LIST(tensor_loss_operand(&loss, x1), tensor_loss_operand(&loss, x2)),
                                  both))
        return NULL;
    tensor_t *products =
        tensor_mul(tensor_unit_vectors(both[0], dim, eps), tensor_unit_vectors(both[1], dim, eps));
    return tensor_finish_loss(&loss, tensor_sum_dim(products, TENSOR_DIMS(dim), false));
}

tensor_t *tensor_cosine_similarity(const tensor_t *x1, const tensor_t *x2, int dim, double eps) {
    return TENSOR_CALL(tensor_cosines(x1, x2, dim, eps));
}

static tensor_t *tensor_distances(const tensor_loss *loss, const tensor_t *x1, const tensor_t *x2, double p,
                                  double eps, bool keepdim) {
    return tensor_norm_dim(tensor_plus_number(tensor_loss_difference(loss, x1, x2), eps), p, TENSOR_DIMS(-1),
                           keepdim);
}

tensor_t *tensor_pairwise_distance(const tensor_t *x1, const tensor_t *x2, double p, double eps,
                                   bool keepdim) {
    tensor_loss loss;
    return TENSOR_CALL(tensor_begin_loss_of_any(&loss, TENSOR_LIST(x1, x2), TENSOR_REDUCTION_NONE)
                           ? tensor_finish_loss(&loss, tensor_distances(&loss, x1, x2, p, eps, keepdim))
                           : NULL);
}

static tensor_t *tensor_row_products(const tensor_t *a, const tensor_t *b) {
    return tensor_sum_dim(tensor_mul(a, b), TENSOR_DIMS(-1), false);
}

static tensor_t *tensor_cosine_embedding(const tensor_t *input1, const tensor_t *input2,
                                         const tensor_t *target,
                                         const tensor_cosine_embedding_loss_options *options) {
    tensor_loss loss;
    if (!tensor_begin_loss_of_any(&loss, TENSOR_LIST(input1, input2), TENSOR_LOSS_REDUCTION(options)) ||
        !tensor_valid(target))
        return NULL;
    if (tensor_dim(target) > 1 || tensor_dim(input1) != tensor_dim(target) + 1 ||
        tensor_dim(input2) != tensor_dim(input1))
        return TENSOR_FAIL(
            TENSOR_ERROR_SHAPE,
            "needs inputs [batch, width] and a target [batch], or one sample of each, not %s, %s and %s",
            tensor_shape_text(input1), tensor_shape_text(input2), tensor_shape_text(target));
    const tensor_t *a = tensor_loss_operand(&loss, input1), *b = tensor_loss_operand(&loss, input2);
    tensor_t *squares = tensor_mul(tensor_plus_number(tensor_row_products(a, a), TENSOR_COSINE_EPSILON),
                                   tensor_plus_number(tensor_row_products(b, b), TENSOR_COSINE_EPSILON));
    tensor_t *cosines = tensor_div(tensor_row_products(a, b), tensor_sqrt(squares));
    tensor_t *excess = tensor_hinge(tensor_plus_number(cosines, options ? -options->margin : 0));
    return tensor_finish_loss(
        &loss,
        tensor_add(tensor_only_where(tensor_eq(target, tensor_scalar_int(1)), tensor_one_minus(cosines)),
                   tensor_only_where(tensor_eq(target, tensor_scalar_int(-1)), excess)));
}

tensor_t *tensor_cosine_embedding_loss(const tensor_t *input1, const tensor_t *input2,
                                       const tensor_t *target) {
    return TENSOR_CALL(tensor_cosine_embedding(input1, input2, target, NULL));
}

tensor_t *tensor_cosine_embedding_loss_with(const tensor_t *input1, const tensor_t *input2,
                                            const tensor_t *target,
                                            const tensor_cosine_embedding_loss_options *options) {
    return TENSOR_CALL(tensor_cosine_embedding(input1, input2, target, options));
}

static tensor_t *tensor_triplet_margin(const tensor_t *anchor, const tensor_t *positive,
                                       const tensor_t *negative,
                                       const tensor_triplet_margin_loss_options *options) {
    double margin = TENSOR_OPTION_OR(options, margin, 1), p = TENSOR_OPTION_OR(options, p, 2);
    double eps = TENSOR_OPTION_OR(options, eps, 1e-6);
    tensor_loss loss;
    if (!tensor_begin_loss_of_any(&loss, TENSOR_LIST(anchor, positive, negative),
                                  TENSOR_LOSS_REDUCTION(options)) ||
        !tensor_check_equal_ranks(anchor, positive, negative) ||
        !TENSOR_REQUIRE(margin > 0, TENSOR_ERROR_ARGUMENT, "margin must be above 0, not %g", margin))
        return NULL;
    tensor_t *to_positive = tensor_distances(&loss, anchor, positive, p, eps, false);
    tensor_t *to_negative = tensor_distances(&loss, anchor, negative, p, eps, false);
    if (options && options->swap)
        to_negative = tensor_minimum(to_negative, tensor_distances(&loss, positive, negative, p, eps, false));
    return tensor_finish_loss(&loss,
                              tensor_hinge(tensor_sub(tensor_plus_number(to_positive, margin), to_negative)));
}

tensor_t *tensor_triplet_margin_loss(const tensor_t *anchor, const tensor_t *positive,
                                     const tensor_t *negative) {
    return TENSOR_CALL(tensor_triplet_margin(anchor, positive, negative, NULL));
}

tensor_t *tensor_triplet_margin_loss_with(const tensor_t *anchor, const tensor_t *positive,
                                          const tensor_t *negative,
                                          const tensor_triplet_margin_loss_options *options) {
    return TENSOR_CALL(tensor_triplet_margin(anchor, positive, negative, options));
}
