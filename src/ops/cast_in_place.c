/* Narrows a tensor's elements from the front, each run into room that the runs before it have left. */
#include "ops/cast_in_place.h"
#include "base/shrink.h"
#include "core/backend.h"

/* A smaller result most likely finds a block in the cache. */
#define TENSOR_IN_PLACE_BYTES ((size_t)256 << 10)
/* The first run has no such room, and goes by way of the stack. */
#define TENSOR_OPENING_RUN 256

bool tensor_can_cast_in_place(const tensor_t *t, tensor_dtype dtype) {
    const tensor_body *body = tensor_body_of(t);
    const tensor_storage *storage = body->storage;
    int bytes = tensor_dtype_bytes(body->array.dtype);
    return storage->device == TENSOR_CPU && !storage->is_foreign && !storage->is_pinned &&
           storage->bytes >= TENSOR_IN_PLACE_BYTES && tensor_dtype_bytes(dtype) < bytes &&
           TENSOR_ATOMIC_LOAD(&storage->counted.references) == 1 && tensor_array_is_dense(&body->array) &&
           (size_t)body->numel * (size_t)bytes == storage->bytes && !body->history.base &&
           tensor_can_shrink();
}

static void tensor_cast_run(void *to, tensor_dtype dtype, char *from, tensor_dtype before, int64_t count) {
    tensor_array target = {(char *)to, dtype, TENSOR_CPU, {1, {count}}, {1, {1}}};
    tensor_array source = {from, before, TENSOR_CPU, target.shape, target.strides};
    const tensor_array *arrays[2] = {&target, &source};
    tensor_copy_task task;
    tensor_plan_build(&task.plan, &target.shape, arrays, 2, TENSOR_MEMORY_ORDER);
    tensor_backend_of(TENSOR_CPU)->copy(&task); /* which on the CPU needs no memory */
}

void tensor_cast_in_place(tensor_t *t, tensor_dtype dtype) {
    tensor_body *body = tensor_body_of(t);
    tensor_storage *storage = body->storage;
    const tensor_dtype before = body->array.dtype;
    if (before == dtype) return;
    const int64_t narrow = tensor_dtype_bytes(dtype), wide = tensor_dtype_bytes(before);

    double opening[TENSOR_OPENING_RUN];
    tensor_cast_run(opening, dtype, storage->data, before, TENSOR_OPENING_RUN);
    memcpy(storage->data, opening, (size_t)(TENSOR_OPENING_RUN * narrow));
    for (int64_t done = TENSOR_OPENING_RUN; done < body->numel; done *= 2)
        tensor_cast_run(storage->data + done * narrow, dtype, storage->data + done * wide, before,
                        tensor_lesser(done, body->numel - done));

    size_t bytes = (size_t)(body->numel * narrow);
    tensor_count_host_bytes(-(ptrdiff_t)(storage->bytes - bytes));
    body->array.data = storage->data = (char *)tensor_shrink(storage->data, bytes);
    body->array.dtype = dtype;
    storage->bytes = bytes;
}
