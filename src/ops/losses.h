/* What the losses share. Each checks, widens its operands, composes public ops, reduces and rounds once:
 *
 *     tensor_loss loss;
 *     if (!tensor_begin_loss(&loss, TENSOR_LIST(input, target), reduction)) return NULL;
 *     return tensor_finish_loss(&loss, tensor_abs(tensor_loss_difference(&loss, input, target)));
 */
#ifndef TENSOR_OPS_LOSSES_H
#define TENSOR_OPS_LOSSES_H

#include "core/body.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/elements.h"
#include "ops/api/losses.h"
#include "ops/api/reductions.h"
#include "ops/arguments.h"

typedef struct {
    tensor_loss_reduction reduction;
    tensor_dtype dtype; /* of the result */
} tensor_loss;

/* A field of options that may be NULL. */
#define TENSOR_LOSS_REDUCTION(options) ((options) ? (options)->reduction : TENSOR_REDUCTION_MEAN)

/* NULL for TENSOR_NONE. */
TENSOR_INLINE const tensor_t *tensor_given(const tensor_t *t) {
    return t == TENSOR_NONE ? NULL : t;
}

/* max(t, 0). Unlike relu's, its gradient passes at 0 itself. */
TENSOR_HELPER tensor_t *tensor_hinge(const tensor_t *t) {
    return tensor_clamp_min(t, tensor_scalar(0));
}

/* The result has the dtype that `operands` promote to, which must be floating; under autocast, float32. */
TENSOR_PRIVATE bool tensor_begin_loss(tensor_loss *loss, tensor_list operands,
                                      tensor_loss_reduction reduction);
/* The same where PyTorch takes integers too. They give the default dtype. */
TENSOR_PRIVATE bool tensor_begin_loss_of_any(tensor_loss *loss, tensor_list operands,
                                             tensor_loss_reduction reduction);
/* `t` in the dtype that the loss is computed in, and a - b in that. */
TENSOR_PRIVATE tensor_t *tensor_loss_operand(const tensor_loss *loss, const tensor_t *t);
TENSOR_PRIVATE tensor_t *tensor_loss_difference(const tensor_loss *loss, const tensor_t *a,
                                                const tensor_t *b);
/* The mean of the first divides by the count, and that of the second by the sum of the weights. */
TENSOR_PRIVATE tensor_t *tensor_finish_loss(const tensor_loss *loss, const tensor_t *losses);
TENSOR_PRIVATE tensor_t *tensor_finish_weighted_loss(const tensor_loss *loss, const tensor_t *losses,
                                                     const tensor_t *weights);

/* Raises unless `t`, which may be NULL for none, has the input's shape. `what` is "the weight". */
TENSOR_PRIVATE bool tensor_check_like_input(const tensor_t *t, const char *what, const tensor_t *input);
TENSOR_PRIVATE bool tensor_check_equal_ranks(const tensor_t *a, const tensor_t *b, const tensor_t *c);
/* Raises `message` unless all of a bool tensor is true. It waits for the device. */
TENSOR_PRIVATE bool tensor_check_everywhere(const tensor_t *truths, const char *message);

/* `weight` is NULL for none. */
TENSOR_HELPER bool tensor_check_class_weight(const tensor_t *weight, int64_t classes) {
    return !weight ||
           TENSOR_REQUIRE(tensor_dim(weight) == 1 && tensor_numel(weight) == classes, TENSOR_ERROR_SHAPE,
                          "the weight is %s, but must be [%" PRId64 "]: one for each class",
                          tensor_shape_text(weight), classes);
}

#endif
