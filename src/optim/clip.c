/* Gradient clipping. */
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/elements.h"
#include "ops/api/join.h"
#include "ops/api/reductions.h"
#include "optim/optim.h"

/* PyTorch adds this to the norm before it divides. */
#define TENSOR_CLIP_EPSILON 1e-6

static tensor_t *tensor_clip_gradients(const tensor_dict *parameters, double max_norm) {
    const tensor_table *tensors = tensor_trainable_tensors(parameters);
    if (!tensors || !TENSOR_REQUIRE(max_norm >= 0, TENSOR_ERROR_ARGUMENT,
                                    "max_norm must be at least 0, not %g", max_norm))
        return NULL;
    tensor_t **grads = (tensor_t **)tensor_scratch(2 * (int64_t)tensors->count, sizeof *grads);
    if (!grads) return NULL;
    tensor_t **norms = grads + tensors->count;

    size_t count = 0;
    for (size_t i = 0; i < tensors->count; i++) {
        tensor_t *grad = tensor_grad((tensor_t *)tensors->entries[i].value);
        if (!grad) return NULL;
        if (grad == TENSOR_NONE) continue;
        grads[count] = grad;
        /* The norm of a float16 gradient may well overflow float16. */
        tensor_reduce_options wide = {tensor_compute_dtype(tensor_dtype_of(grad))};
        norms[count++] =
            tensor_to(tensor_norm_with(grad, 2, TENSOR_NO_DIMS, false, &wide), tensor_device_of(grads[0]));
    }
    if (count == 0) return tensor_new_number(tensor_int_number(0), TENSOR_FLOAT32);

    tensor_list parts = {count, norms};
    tensor_t *total = tensor_norm(tensor_stack(parts, 0), 2);
    tensor_t *ratio =
        tensor_div(tensor_scalar(max_norm), tensor_add(total, tensor_scalar(TENSOR_CLIP_EPSILON)));
    tensor_t *factor = tensor_clamp_max(ratio, tensor_scalar(1));
    /* Everything is allocated before the first gradient changes. */
    tensor_t **factors = norms;
    for (size_t i = 0; i < count; i++) {
        factors[i] = tensor_to(factor, tensor_device_of(grads[i]));
        if (!factors[i]) return NULL;
    }
    for (size_t i = 0; i < count; i++)
        if (!tensor_mul_(grads[i], factors[i])) return NULL;
    return total;
}

tensor_t *tensor_clip_grad_norm_(const tensor_dict *parameters, double max_norm) {
    bool was_enabled = tensor_set_grad_enabled(false);
    tensor_t *total = TENSOR_CALL(tensor_clip_gradients(parameters, max_norm));
    tensor_set_grad_enabled(was_enabled);
    return total;
}
