/* What the derivatives of elementwise ops share. */
#include "ops/elementwise/map.h"

#include "ops/api/copy.h"
#include "ops/output.h"

tensor_t *tensor_saved_input(const tensor_step *step, int index) {
    tensor_t *input = tensor_saved(step, index);
    if (!input) return NULL;
    const tensor_array *array = tensor_array_of(input);
    tensor_dtype dtype = tensor_array_of(step->grad)->dtype;
    /* Even a float64 scalar needs remaking: arithmetic among scalars gives the default dtype. */
    if (tensor_body_of(input)->is_scalar)
        return tensor_new_number(tensor_load_number(array->data, array->dtype), dtype);
    return array->dtype == dtype ? input : tensor_to(input, dtype);
}

tensor_t *tensor_saved_result(const tensor_step *step) {
    return tensor_saved(step, step->input_count);
}

tensor_t *tensor_plus_number(const tensor_t *t, double addend) {
    return tensor_add(t, tensor_scalar(addend));
}

tensor_t *tensor_times_number(const tensor_t *t, double factor) {
    return tensor_mul(t, tensor_scalar(factor));
}

tensor_t *tensor_one_minus(const tensor_t *t) {
    return tensor_sub(tensor_scalar(1), t);
}

tensor_t *tensor_only_where(const tensor_t *condition, const tensor_t *t) {
    return tensor_where(condition, t, tensor_scalar(0));
}

tensor_t *tensor_except_where(const tensor_t *condition, const tensor_t *t) {
    return tensor_where(condition, tensor_scalar(0), t);
}

tensor_t *tensor_flat_backward(const tensor_step *step, int input) {
    const tensor_edge *edge = &step->inputs[input];
    return tensor_fill_new(tensor_new(&edge->shape, edge->dtype | edge->device), tensor_int_number(0));
}
