/* Gradient clipping. Everything is allocated before the first gradient changes. */
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/elements.h"
#include "ops/api/reductions.h"
#include "ops/arguments.h"
#include "optim/gradients.h"

/* PyTorch adds this to the norm before it divides. */
#define TENSOR_CLIP_EPSILON 1e-6

/* The norm of a float16 gradient may well overflow float16. */
static tensor_t *tensor_gradient_norm(const tensor_t *grad, double order) {
    tensor_reduce_options wide = {tensor_compute_dtype(tensor_dtype_of(grad))};
    return tensor_norm_dim_with(grad, order, TENSOR_NO_DIMS, false, &wide);
}

static tensor_t *tensor_clip_by_norm(const tensor_dict *parameters, double max_norm,
                                     const tensor_clip_grad_norm_options *options) {
    double order = TENSOR_OPTION_OR(options, norm_type, 2);
    tensor_list grads;
    if (!tensor_gather_gradients(tensor_trainable_tensors(parameters), &grads) ||
        !TENSOR_REQUIRE(max_norm >= 0, TENSOR_ERROR_ARGUMENT, "max_norm must be at least 0, not %g",
                        max_norm) ||
        !TENSOR_REQUIRE(!isnan(order), TENSOR_ERROR_ARGUMENT, "norm_type is NaN"))
        return NULL;
    if (grads.count == 0) return tensor_new_number(tensor_int_number(0), TENSOR_FLOAT32);

    tensor_t *total = tensor_norm(tensor_measure_gradients(grads, tensor_gradient_norm, order), order);
    if (total && options && options->error_if_nonfinite && !isfinite(tensor_item(total)))
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                           "the norm of order %g of the gradients is %g, so they cannot be clipped", order,
                           tensor_item(total));
    tensor_t *ratio =
        tensor_div(tensor_scalar(max_norm), tensor_add(total, tensor_scalar(TENSOR_CLIP_EPSILON)));
    return tensor_scale_gradients(grads, tensor_clamp_max(ratio, tensor_scalar(1))) ? total : NULL;
}

tensor_t *tensor_clip_grad_norm_(const tensor_dict *parameters, double max_norm) {
    return TENSOR_CALL(tensor_clip_grad_norm_with_(parameters, max_norm, NULL));
}

tensor_t *tensor_clip_grad_norm_with_(const tensor_dict *parameters, double max_norm,
                                      const tensor_clip_grad_norm_options *options) {
    bool was_enabled = tensor_set_grad_enabled(false);
    tensor_t *total = TENSOR_CALL(tensor_clip_by_norm(parameters, max_norm, options));
    tensor_set_grad_enabled(was_enabled);
    return total;
}

static bool tensor_clip_by_value(const tensor_dict *parameters, double limit) {
    tensor_list grads;
    const tensor_t *low = tensor_scalar(-limit), *high = tensor_scalar(limit);
    bool going =
        low && high && tensor_gather_gradients(tensor_trainable_tensors(parameters), &grads) &&
        TENSOR_REQUIRE(limit >= 0, TENSOR_ERROR_ARGUMENT, "clip_value must be at least 0, not %g", limit);
    for (size_t i = 0; going && i < grads.count; i++)
        going = tensor_clamp_(grads.at[i], low, high) != NULL;
    return going;
}

bool tensor_clip_grad_value_(const tensor_dict *parameters, double clip_value) {
    bool was_enabled = tensor_set_grad_enabled(false);
    bool clipped = TENSOR_CALL_BOOL(tensor_clip_by_value(parameters, clip_value));
    tensor_set_grad_enabled(was_enabled);
    return clipped;
}
