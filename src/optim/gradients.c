/* Gathering, measuring and scaling the gradients of many parameters. */
#include "optim/gradients.h"
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/join.h"
#include "ops/output.h"

static bool tensor_check_gradient_writable(const tensor_t *grad) {
    return TENSOR_REQUIRE(!tensor_body_of(grad)->storage->is_read_only, TENSOR_ERROR_ARGUMENT,
                          "a gradient's memory is read-only: give tensor_set_grad a tensor_clone") &&
           tensor_check_distinct_elements(grad);
}

bool tensor_gather_gradients(const tensor_table *parameters, tensor_list *grads) {
    tensor_t **found =
        parameters ? (tensor_t **)tensor_scratch((int64_t)parameters->count, sizeof *found) : NULL;
    grads->at = found;
    grads->count = 0;
    for (size_t i = 0; found && i < parameters->count; i++) {
        tensor_t *grad = tensor_grad((tensor_t *)parameters->entries[i].value);
        if (grad == TENSOR_NONE) continue;
        if (!grad || !tensor_check_gradient_writable(grad)) return false;
        if (tensor_body_of(grad)->numel > 0) found[grads->count++] = grad;
    }
    return found != NULL;
}

tensor_t *tensor_measure_gradients(tensor_list grads, tensor_gradient_measure_fn *measure, double parameter) {
    tensor_t **measures = (tensor_t **)tensor_scratch((int64_t)grads.count, sizeof *measures);
    if (!measures) return NULL;
    for (size_t i = 0; i < grads.count; i++)
        measures[i] = tensor_to(measure(grads.at[i], parameter), tensor_array_of(grads.at[0])->device);
    tensor_list parts = {grads.count, measures};
    return tensor_stack(parts, 0);
}

bool tensor_scale_gradients(tensor_list grads, const tensor_t *factor) {
    const tensor_t **factors = (const tensor_t **)tensor_scratch((int64_t)grads.count, sizeof *factors);
    if (!factor || !factors) return false;
    for (size_t i = 0; i < grads.count; i++) {
        const tensor_array *grad = tensor_array_of(grads.at[i]);
        /* A number on the CPU goes with anything. Elsewhere tensor_mul_ would cast it, too late. */
        bool is_number = tensor_array_of(factor)->device == TENSOR_CPU;
        factors[i] = is_number ? factor : tensor_to(factor, grad->dtype | grad->device);
        if (!factors[i]) return false;
    }
    for (size_t i = 0; i < grads.count; i++)
        if (!tensor_mul_(grads.at[i], factors[i])) return false;
    return true;
}
