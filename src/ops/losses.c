/* The first and last steps of every loss. The losses themselves are in ops/loss/. */
#include "ops/losses.h"
#include "ops/api/copy.h"
#include "ops/autocast.h"

bool tensor_begin_loss_of_any(tensor_loss *loss, tensor_list operands, tensor_loss_reduction reduction) {
    if (!tensor_all_valid(operands) ||
        !TENSOR_REQUIRE(reduction != TENSOR_REDUCTION_BATCHMEAN, TENSOR_ERROR_ARGUMENT,
                        "TENSOR_REDUCTION_BATCHMEAN is only for tensor_kl_div_with") ||
        !TENSOR_REQUIRE((unsigned)reduction <= TENSOR_REDUCTION_NONE, TENSOR_ERROR_ARGUMENT,
                        "%d is no tensor_loss_reduction", (int)reduction))
        return false;
    loss->reduction = reduction;
    loss->dtype = tensor_common_dtype(operands);
    if (!(loss->dtype & TENSOR_FLOATS)) loss->dtype = tensor_get_default_dtype();
    if (loss->dtype & TENSOR_HALVES && tensor_autocast_here()) loss->dtype = TENSOR_FLOAT32;
    return true;
}

bool tensor_begin_loss(tensor_loss *loss, tensor_list operands, tensor_loss_reduction reduction) {
    return tensor_begin_loss_of_any(loss, operands, reduction) &&
           tensor_check_dtype_in(tensor_common_dtype(operands), TENSOR_FLOATS, "the input");
}

tensor_t *tensor_loss_operand(const tensor_loss *loss, const tensor_t *t) {
    return tensor_to(t, tensor_compute_dtype(loss->dtype));
}

tensor_t *tensor_loss_difference(const tensor_loss *loss, const tensor_t *a, const tensor_t *b) {
    return tensor_sub(tensor_loss_operand(loss, a), tensor_loss_operand(loss, b));
}

tensor_t *tensor_finish_loss(const tensor_loss *loss, const tensor_t *losses) {
    if (loss->reduction == TENSOR_REDUCTION_MEAN) losses = tensor_mean(losses);
    if (loss->reduction == TENSOR_REDUCTION_SUM) losses = tensor_sum(losses);
    return tensor_to(losses, loss->dtype);
}

tensor_t *tensor_finish_weighted_loss(const tensor_loss *loss, const tensor_t *losses,
                                      const tensor_t *weights) {
    if (loss->reduction != TENSOR_REDUCTION_MEAN) return tensor_finish_loss(loss, losses);
    return tensor_to(tensor_div(tensor_sum(losses), tensor_sum(weights)), loss->dtype);
}

bool tensor_check_like_input(const tensor_t *t, const char *what, const tensor_t *input) {
    return !t || TENSOR_REQUIRE(tensor_dims_equal(&tensor_array_of(t)->shape, &tensor_array_of(input)->shape),
                                TENSOR_ERROR_SHAPE, "%s is %s, but must have the input's shape, %s", what,
                                tensor_shape_text(t), tensor_shape_text(input));
}

bool tensor_check_equal_ranks(const tensor_t *a, const tensor_t *b, const tensor_t *c) {
    return TENSOR_REQUIRE(tensor_dim(a) == tensor_dim(b) && tensor_dim(a) == tensor_dim(c),
                          TENSOR_ERROR_SHAPE, "%s, %s and %s must have equally many dimensions",
                          tensor_shape_text(a), tensor_shape_text(b), tensor_shape_text(c));
}

bool tensor_check_everywhere(const tensor_t *truths, const char *message) {
    bool holds = false;
    return tensor_read(tensor_all(truths), &holds, 1, TENSOR_BOOL) &&
           TENSOR_REQUIRE(holds, TENSOR_ERROR_ARGUMENT, "%s", message);
}
