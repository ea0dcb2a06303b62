/* Casts, copies and fills. */
#include "ops/api/copy.h"
#include "autograd/graph.h"
#include "core/plan.h"
#include "ops/output.h"
#include "ops/record.h"
#include "ops/transfer.h"

static bool tensor_copy_between(const tensor_t *target, const tensor_t *source, bool non_blocking) {
    if (tensor_array_of(target)->device == tensor_array_of(source)->device)
        return tensor_copy_elements(target, source);
    return tensor_copy_across_devices(target, source, non_blocking);
}

/* Fills a tensor that was just made with the values of `t`. */
static tensor_t *tensor_copied(tensor_t *result, const tensor_t *t, bool non_blocking) {
    if (!result || !tensor_copy_between(result, t, non_blocking)) return NULL;
    return tensor_record(result, tensor_same_gradient, TENSOR_LIST(t), TENSOR_NO_TENSORS, TENSOR_NO_STATE);
}

static tensor_t *tensor_converted_with(const tensor_t *t, tensor_options options, bool non_blocking) {
    if (!tensor_valid(t) || !tensor_resolve_options(&options, tensor_options_of(t))) return NULL;
    const tensor_body *body = tensor_body_of(t);
    if (non_blocking && options & TENSOR_CPU && body->array.device != TENSOR_CPU) options |= TENSOR_PINNED;
    bool needs_pinning = options & TENSOR_PINNED && !body->storage->is_pinned && tensor_cuda_is_available();
    bool is_unchanged = (options & (TENSOR_DTYPE_BITS | TENSOR_DEVICE_BITS)) == tensor_options_of(t);
    /* A scalar that is given a dtype becomes an ordinary tensor of it. */
    bool is_same = is_unchanged && !needs_pinning && !body->is_scalar;
    tensor_t *result = is_same ? tensor_same(t) : tensor_copied(tensor_new_like(t, options), t, non_blocking);
    if (!result || !(options & TENSOR_REQUIRES_GRAD) || tensor_requires_grad(result)) return result;
    return tensor_requires_grad_(tensor_detach(result), true);
}

static tensor_t *tensor_converted(const tensor_t *t, tensor_options options) {
    return tensor_converted_with(t, options, false);
}

tensor_t *tensor_to_with(const tensor_t *t, tensor_options options, const tensor_copy_options *copy) {
    return TENSOR_CALL(tensor_converted_with(t, options, copy && copy->non_blocking));
}

tensor_t *tensor_to(const tensor_t *t, tensor_options options) {
    return TENSOR_CALL(tensor_converted(t, options));
}

tensor_t *tensor_type_as(const tensor_t *t, const tensor_t *other) {
    return TENSOR_CALL(tensor_valid(other) ? tensor_converted(t, tensor_options_of(other)) : NULL);
}

tensor_t *tensor_bool(const tensor_t *t) {
    return TENSOR_CALL(tensor_converted(t, TENSOR_BOOL));
}

tensor_t *tensor_byte(const tensor_t *t) {
    return TENSOR_CALL(tensor_converted(t, TENSOR_UINT8));
}

tensor_t *tensor_char(const tensor_t *t) {
    return TENSOR_CALL(tensor_converted(t, TENSOR_INT8));
}

tensor_t *tensor_short(const tensor_t *t) {
    return TENSOR_CALL(tensor_converted(t, TENSOR_INT16));
}

tensor_t *tensor_int(const tensor_t *t) {
    return TENSOR_CALL(tensor_converted(t, TENSOR_INT32));
}

tensor_t *tensor_long(const tensor_t *t) {
    return TENSOR_CALL(tensor_converted(t, TENSOR_INT64));
}

tensor_t *tensor_half(const tensor_t *t) {
    return TENSOR_CALL(tensor_converted(t, TENSOR_FLOAT16));
}

tensor_t *tensor_bfloat16(const tensor_t *t) {
    return TENSOR_CALL(tensor_converted(t, TENSOR_BFLOAT16));
}

tensor_t *tensor_float(const tensor_t *t) {
    return TENSOR_CALL(tensor_converted(t, TENSOR_FLOAT32));
}

tensor_t *tensor_double(const tensor_t *t) {
    return TENSOR_CALL(tensor_converted(t, TENSOR_FLOAT64));
}

tensor_t *tensor_cpu(const tensor_t *t) {
    return TENSOR_CALL(tensor_converted(t, TENSOR_CPU));
}

tensor_t *tensor_cuda(const tensor_t *t) {
    return TENSOR_CALL(tensor_converted(t, TENSOR_CUDA));
}

tensor_t *tensor_pin_memory(const tensor_t *t) {
    return TENSOR_CALL(tensor_converted(t, TENSOR_PINNED));
}

bool tensor_is_pinned(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    return body && body->storage->is_pinned;
}

tensor_t *tensor_clone(const tensor_t *t) {
    return TENSOR_CALL(tensor_valid(t) ? tensor_copied(tensor_new_like(t, tensor_options_of(t)), t, false)
                                       : NULL);
}

static tensor_t *tensor_made_contiguous(const tensor_t *t) {
    if (!tensor_valid(t)) return NULL;
    if (tensor_body_of(t)->is_contiguous) return tensor_same(t);
    return tensor_copied(tensor_new(&tensor_array_of(t)->shape, tensor_options_of(t)), t, false);
}

tensor_t *tensor_contiguous(const tensor_t *t) {
    return TENSOR_CALL(tensor_made_contiguous(t));
}

static tensor_t *tensor_overwrite_backward(const tensor_step *step, int input) {
    if (input == 1) return (tensor_t *)step->grad;
    return tensor_fill_new(tensor_new_like(step->grad, tensor_options_of(step->grad)), tensor_int_number(0));
}

static bool tensor_copy_safely(const tensor_t *target, const tensor_t *source, bool non_blocking) {
    const tensor_array *to = tensor_array_of(target);
    const tensor_array *from = tensor_array_of(source);
    if (!tensor_arrays_may_overlap(to, from)) return tensor_copy_between(target, source, non_blocking);
    if (to->dtype == from->dtype && !tensor_write_disturbs(to, from)) return true;
    const tensor_t *apart = tensor_new_like(source, tensor_options_of(source));
    return apart && tensor_copy_elements(apart, source) && tensor_copy_elements(target, apart);
}

static tensor_t *tensor_overwrite(tensor_t *t, const tensor_t *source, bool non_blocking) {
    /* The old value's gradient is zero. A view need not say so: its base's node does. */
    const tensor_t *old = tensor_base_of(tensor_body_of(t)) ? TENSOR_NONE : t;
    tensor_write write;
    if (!tensor_begin_write(&write, t, tensor_overwrite_backward, TENSOR_LIST(old, source), TENSOR_NO_TENSORS,
                            TENSOR_NO_STATE))
        return NULL;
    return tensor_end_write(&write, tensor_copy_safely(t, source, non_blocking));
}

static tensor_t *tensor_copy_into(tensor_t *t, const tensor_t *source, bool non_blocking) {
    if (!tensor_valid(t) || !tensor_valid(source) || !tensor_check_distinct_elements(t) ||
        !tensor_check_expands(&tensor_array_of(source)->shape, &tensor_array_of(t)->shape))
        return NULL;
    return tensor_overwrite(t, source, non_blocking);
}

tensor_t *tensor_copy_(tensor_t *t, const tensor_t *source) {
    return TENSOR_CALL(tensor_copy_into(t, source, false));
}

tensor_t *tensor_copy_with_(tensor_t *t, const tensor_t *source, const tensor_copy_options *copy) {
    return TENSOR_CALL(tensor_copy_into(t, source, copy && copy->non_blocking));
}

static tensor_t *tensor_fill_with(tensor_t *t, tensor_number value) {
    if (!tensor_valid(t) || !tensor_check_number_fits(value, tensor_array_of(t)->dtype)) return NULL;
    const tensor_t *element = tensor_new_number(value, tensor_array_of(t)->dtype);
    return element ? tensor_overwrite(t, element, false) : NULL;
}

tensor_t *tensor_fill_(tensor_t *t, double value) {
    return TENSOR_CALL(tensor_fill_with(t, tensor_float_number(value)));
}

tensor_t *tensor_fill_int_(tensor_t *t, int64_t value) {
    return TENSOR_CALL(tensor_fill_with(t, tensor_int_number(value)));
}

tensor_t *tensor_zero_(tensor_t *t) {
    return TENSOR_CALL(tensor_fill_with(t, tensor_int_number(0)));
}
