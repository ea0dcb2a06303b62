/* Counting, handles and scopes. A thread's scoped handles form one list, sorted by the depth of their scope,
 * so opening a scope is an increment and nothing about a scope can fail. */
#include "base/object.h"
#include "base/call.h"

/* ---- Counting ---- */

static const tensor_kind tensor_scratch_kind = {"scratch block", NULL};

bool tensor_counted_try_hold(tensor_counted *counted) {
    size_t references = TENSOR_ATOMIC_LOAD(&counted->references);
    while (references > 0)
        if (TENSOR_ATOMIC_REPLACE(&counted->references, &references, references + 1)) return true;
    return false;
}

TENSOR_INLINE void tensor_counted_free(tensor_counted *counted) {
    if (counted->has_handles) {
        tensor_count_objects(-1);
        tensor_debug_death((tensor_object *)counted);
    }
#ifdef TENSOR_DEBUG
    if (counted->has_handles && counted->kind != &tensor_scratch_kind) {
        tensor_debug_deallocate(counted, counted->bytes);
        return;
    }
#endif
    tensor_deallocate(counted, counted->bytes);
}

/* What a destructor lets go of is queued, and the outermost destruction works the queue off. */
void tensor_counted_destroy(tensor_counted *counted) {
    tensor_thread *thread = &tensor_this_thread;
    if (thread->destroying) {
        counted->next_dying = thread->dying;
        thread->dying = counted;
        return;
    }
    thread->destroying = true;
    for (;;) {
        if (counted->kind->destroy) counted->kind->destroy(counted);
        tensor_counted_free(counted);
        counted = thread->dying;
        if (!counted) break;
        thread->dying = counted->next_dying;
    }
    thread->destroying = false;
}

/* ---- Handles ---- */

#ifdef TENSOR_DEBUG
static tensor_handle tensor_none_handle = {NULL, TENSOR_DEPTH_BORROWED, NULL, NULL, NULL, NULL};
#else
static tensor_handle tensor_none_handle = {NULL, TENSOR_DEPTH_BORROWED, NULL, NULL};
#endif

tensor_t *tensor_none(void) {
    return (tensor_t *)&tensor_none_handle;
}

static bool tensor_is_scoped(const tensor_handle *handle) {
    return handle->depth != TENSOR_DEPTH_KEPT && handle->depth != TENSOR_DEPTH_BORROWED;
}

static void tensor_take_from_scope(tensor_thread *thread, tensor_handle *handle) {
    if (handle->older) handle->older->newer = handle->newer;
    *(handle->newer ? &handle->newer->older : &thread->newest) = handle->older;
    handle->depth = TENSOR_DEPTH_KEPT;
}

void *tensor_object_new(const tensor_kind *kind, size_t bytes) {
    tensor_object *object = (tensor_object *)tensor_object_new_raw(kind, bytes);
    if (object) memset(object + 1, 0, bytes - sizeof *object);
    return object;
}

void *tensor_hold(const void *handle) {
    tensor_object *object = handle ? ((const tensor_handle *)handle)->object : NULL;
    if (!object) return (void *)handle;
    tensor_counted_hold(&object->counted);
    return &object->borrowed;
}

void tensor_drop(void *held) {
    if (held) tensor_counted_drop((tensor_counted *)((tensor_handle *)held)->object);
}

void *tensor_ref(const void *handle) {
    if (tensor_debug_refuses(handle, __func__)) return NULL;
    tensor_object *object = handle ? ((const tensor_handle *)handle)->object : NULL;
    if (!object) return (void *)handle;
    tensor_handle *fresh = (tensor_handle *)tensor_allocate(sizeof *fresh);
    if (!fresh) return NULL;
    fresh->object = object;
    tensor_counted_hold(&object->counted);
    tensor_attach(&tensor_this_thread, fresh);
    return fresh;
}

void *tensor_keep(void *handle) {
    tensor_handle *self = (tensor_handle *)handle;
    if (!self || tensor_debug_refuses(self, __func__)) return NULL;
    if (self->depth == TENSOR_DEPTH_BORROWED && self->object) self = (tensor_handle *)tensor_ref(self);
    if (self && tensor_is_scoped(self)) tensor_take_from_scope(&tensor_this_thread, self);
    return self;
}

void tensor_release(void *handle) {
    tensor_handle *self = (tensor_handle *)handle;
    if (!self || tensor_debug_refuses(self, __func__) || self->depth == TENSOR_DEPTH_BORROWED) return;
    if (self->depth != TENSOR_DEPTH_KEPT) tensor_take_from_scope(&tensor_this_thread, self);
    tensor_object *object = self->object;
    tensor_debug_end_handle(self);
    if (self != &object->first) tensor_debug_deallocate(self, sizeof *self);
    tensor_counted_drop(&object->counted);
}

bool tensor_is_same(const void *a, const void *b) {
    if (tensor_debug_refuses(a, __func__) || tensor_debug_refuses(b, __func__)) return false;
    return a && b && ((const tensor_handle *)a)->object == ((const tensor_handle *)b)->object;
}

void tensor_raise_wrong_kind(const void *handle, const tensor_kind *kind) {
    if (!handle) {
        tensor_raise_null(kind->name);
        return;
    }
    if (tensor_debug_refuses(handle, __func__)) return;
    const tensor_object *object = ((const tensor_handle *)handle)->object;
    tensor_raise(TENSOR_ERROR_ARGUMENT, "expected a %s, but got %s%s", kind->name, object ? "a " : "",
                 object ? object->counted.kind->name : "TENSOR_NONE");
}

void *tensor_scratch(int64_t count, size_t item_bytes) {
    const size_t header =
        (sizeof(tensor_object) + TENSOR_CACHE_LINE - 1) / TENSOR_CACHE_LINE * TENSOR_CACHE_LINE;
    int64_t bytes = 0;
    bool fits = count >= 0 && tensor_multiply_sizes(count, (int64_t)item_bytes, &bytes) &&
                (uint64_t)bytes <= SIZE_MAX - header;
    char *block =
        (char *)tensor_object_new_raw(&tensor_scratch_kind, fits ? header + (size_t)bytes : SIZE_MAX);
    return block ? block + header : NULL;
}

/* ---- Scopes ---- */

tensor_scope tensor_scope_begin(void) {
    tensor_scope scope = {++tensor_this_thread.depth};
    return scope;
}

static void tensor_close_scopes(tensor_thread *thread, size_t depth) {
    while (thread->newest && thread->newest->depth >= depth)
        tensor_release(thread->newest);
    thread->depth = depth - 1;
}

static TENSOR_NO_INLINE void *tensor_close_scopes_around(tensor_thread *thread, size_t depth,
                                                         tensor_handle *result) {
    bool moves = result && tensor_is_scoped(result) && result->depth >= depth;
    if (moves) tensor_take_from_scope(thread, result);
    tensor_close_scopes(thread, depth);
    if (moves) tensor_attach(thread, result);
    return result;
}

void *tensor_scope_return(tensor_scope scope, void *handle) {
    tensor_thread *thread = &tensor_this_thread;
    if (tensor_debug_refuses(handle, __func__)) handle = NULL;
    if (scope.mark > 0 && scope.mark <= thread->depth)
        tensor_close_scopes_around(thread, scope.mark, (tensor_handle *)handle);
    return handle;
}

void tensor_scope_end(tensor_scope scope) {
    tensor_thread *thread = &tensor_this_thread;
    if (scope.mark > 0 && scope.mark <= thread->depth) tensor_close_scopes(thread, scope.mark);
}

/* ---- Frames ---- */

void *tensor_leave(void *result) {
    tensor_thread *thread = &tensor_this_thread;
    size_t depth = thread->depth;
    if (thread->call.depth == depth) {
        thread->call.name = NULL;
        tensor_restore_float_mode(thread->call.float_mode);
    }
    tensor_handle *newest = thread->newest;
    /* Most calls leave nothing behind, or only their result. */
    if (newest && newest->depth >= depth) {
        if (newest != result || newest->depth > depth || (newest->older && newest->older->depth == depth))
            return tensor_close_scopes_around(thread, depth, (tensor_handle *)result);
        newest->depth = depth - 1;
        if (newest->depth == TENSOR_DEPTH_KEPT) thread->newest = NULL;
    }
    thread->depth = depth - 1;
    return result;
}

void tensor_leave_with(tensor_t *const *results, size_t count) {
    tensor_thread *thread = &tensor_this_thread;
    tensor_handle *moving = NULL;
    for (size_t index = 0; index < count; index++) {
        tensor_handle *handle = (tensor_handle *)results[index];
        if (!handle || handle->depth != thread->depth) continue;
        tensor_take_from_scope(thread, handle);
        handle->older = moving;
        moving = handle;
    }
    tensor_leave(NULL);
    while (moving) {
        tensor_handle *next = moving->older;
        tensor_attach(thread, moving);
        moving = next;
    }
}

bool tensor_leave_into(tensor_t **results, tensor_t *const *made, size_t count) {
    if (!made ||
        !TENSOR_REQUIRE(results || count == 0, TENSOR_ERROR_ARGUMENT, "the array for the results is NULL"))
        return tensor_leave_bool(false);
    for (size_t index = 0; index < count; index++)
        results[index] = made[index];
    tensor_leave_with(results, count);
    return true;
}

tensor_callback tensor_callback_begin(void) {
    tensor_thread *thread = &tensor_this_thread;
    tensor_callback callback = {thread->call, tensor_scope_begin(), thread->error_count};
    thread->call.name = NULL;
    return callback;
}

void *tensor_callback_end(tensor_callback callback, const void *result, const char *what) {
    tensor_thread *thread = &tensor_this_thread;
    thread->call = callback.suspended;
    if (!result && thread->error_count != callback.error_count && thread->status != TENSOR_OK)
        thread->call.failed = true;
    else if (!result)
        tensor_raise(TENSOR_ERROR_USER, "%s failed without saying why: report the cause with tensor_fail",
                     what);
    return tensor_scope_return(callback.scope, tensor_ref(result));
}
