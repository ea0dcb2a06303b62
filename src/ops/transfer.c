/* A backend moves only runs of bytes, so what crosses between devices is dense. Whatever casting, reordering
 * or broadcasting remains is done on the GPU. */
#include "ops/transfer.h"
#include "core/backend.h"
#include "ops/output.h"

/* A number travels as a kernel's argument, which spares a transfer. */
static bool tensor_fill_from_host(const tensor_array *target, const tensor_array *source) {
    tensor_element element;
    tensor_store_number(&element, target->dtype, tensor_load_number(source->data, source->dtype));
    tensor_dtype wide = target->dtype & TENSOR_FLOATS ? TENSOR_FLOAT64 : TENSOR_INT64;
    tensor_store_number(&element, wide, tensor_load_number(&element, target->dtype));
    tensor_array number = {(char *)&element, wide, TENSOR_CPU, {0, {0}}, {0, {0}}};
    const tensor_array *arrays[2] = {target, &number};
    tensor_map_task task;
    task.op = TENSOR_MAP_IDENTITY;
    task.dtype = target->dtype;
    task.numbers = 1u << 1;
    task.custom = NULL;
    tensor_plan_build(&task.plan, &target->shape, arrays, 2, TENSOR_MEMORY_ORDER);
    return TENSOR_LAUNCH(target->device, map[TENSOR_MAP_IDENTITY], &task);
}

/* Whether one run of bytes is the whole of both. */
static bool tensor_have_same_bytes(const tensor_array *a, const tensor_array *b) {
    if (a->dtype != b->dtype || !tensor_dims_equal(&a->shape, &b->shape)) return false;
    for (int axis = 0; axis < a->shape.count; axis++)
        if (a->shape.at[axis] > 1 && a->strides.at[axis] != b->strides.at[axis]) return false;
    return tensor_array_is_dense(a);
}

static bool tensor_move_bytes(const tensor_t *target, const tensor_t *source, bool non_blocking) {
    const tensor_array *to = tensor_array_of(target);
    const tensor_array *from = tensor_array_of(source);
    const tensor_backend *backend = tensor_backend_of(to->device == TENSOR_CPU ? from->device : to->device);
    bool is_pinned = tensor_body_of(target)->storage->is_pinned || tensor_body_of(source)->storage->is_pinned;
    size_t bytes = (size_t)tensor_body_of(source)->numel * (size_t)tensor_dtype_bytes(from->dtype);
    if (non_blocking && is_pinned && backend->queue_transfer)
        return backend->queue_transfer(to->data, to->device, from->data, from->device, bytes);
    return backend->transfer(to->data, to->device, from->data, from->device, bytes);
}

static bool tensor_copy_to_host(const tensor_t *target, const tensor_t *source, bool non_blocking) {
    const tensor_array *to = tensor_array_of(target);
    const tensor_t *leaving = tensor_new_like(target, to->dtype | tensor_array_of(source)->device);
    if (!leaving || !tensor_copy_elements(leaving, source)) return false;
    if (tensor_array_is_dense(to)) return tensor_move_bytes(target, leaving, non_blocking);
    const tensor_t *arriving = tensor_new_like(leaving, to->dtype | TENSOR_CPU);
    return arriving && tensor_move_bytes(arriving, leaving, false) && tensor_copy_elements(target, arriving);
}

static bool tensor_copy_to_accelerator(const tensor_t *target, const tensor_t *source, bool non_blocking) {
    const tensor_array *from = tensor_array_of(source);
    if (!tensor_array_is_dense(from)) {
        const tensor_t *dense = tensor_new_like(source, from->dtype | from->device);
        return dense && tensor_copy_elements(dense, source) &&
               tensor_copy_across_devices(target, dense, false);
    }
    const tensor_t *arriving = tensor_new_like(source, from->dtype | tensor_array_of(target)->device);
    return arriving && tensor_move_bytes(arriving, source, non_blocking) &&
           tensor_copy_elements(target, arriving);
}

bool tensor_copy_across_devices(const tensor_t *target, const tensor_t *source, bool non_blocking) {
    const tensor_array *to = tensor_array_of(target);
    const tensor_array *from = tensor_array_of(source);
    if (tensor_body_of(target)->numel == 0) return true;
    if (from->device == TENSOR_CPU && from->shape.count == 0 && !tensor_body_of(source)->storage->is_pinned)
        return tensor_fill_from_host(to, from);
    if (tensor_have_same_bytes(to, from)) return tensor_move_bytes(target, source, non_blocking);
    if (to->device == TENSOR_CPU) return tensor_copy_to_host(target, source, non_blocking);
    return tensor_copy_to_accelerator(target, source, non_blocking);
}
