/* TENSOR_DEBUG: the list of live objects, and the notes that released handles leave behind. */
#include "base/debug.h"
#include "base/api/runtime.h"
#include "base/call.h"

#ifdef TENSOR_DEBUG

/* Released objects and handles whose memory is not yet reused: hundreds of training steps, in about 64 MiB.
 */
#define TENSOR_QUARANTINE_BLOCKS ((size_t)1 << 17)

typedef struct {
    void *block;
    size_t bytes;
} tensor_quarantined;

/* Guarded by TENSOR_LOCK_MEMORY. */
static struct {
    tensor_object *oldest, *newest;
    tensor_quarantined quarantine[TENSOR_QUARANTINE_BLOCKS]; /* a ring */
    size_t turn;
} tensor_watch;

void tensor_debug_birth(tensor_object *object) {
    const char *call = tensor_this_thread.call.name;
    object->maker = call ? call : "the library";
    object->newer = NULL;
    tensor_lock(TENSOR_LOCK_MEMORY);
    object->older = tensor_watch.newest;
    *(object->older ? &object->older->newer : &tensor_watch.oldest) = object;
    tensor_watch.newest = object;
    tensor_unlock(TENSOR_LOCK_MEMORY);
}

void tensor_debug_death(tensor_object *object) {
    tensor_debug_end_handle(&object->borrowed);
    tensor_lock(TENSOR_LOCK_MEMORY);
    *(object->older ? &object->older->newer : &tensor_watch.oldest) = object->newer;
    *(object->newer ? &object->newer->older : &tensor_watch.newest) = object->older;
    tensor_unlock(TENSOR_LOCK_MEMORY);
}

void tensor_debug_end_handle(tensor_handle *handle) {
    handle->maker = handle->object->maker;
    handle->kind = handle->object->counted.kind;
    handle->object = NULL;
    handle->depth = TENSOR_DEPTH_BORROWED;
}

bool tensor_debug_refuses(const void *handle, const char *call) {
    const tensor_handle *self = (const tensor_handle *)handle;
    if (!self || self->object || handle == TENSOR_NONE) return false;
    tensor_enter(call);
    tensor_raise(TENSOR_ERROR_ARGUMENT,
                 "the %s that %s made has been released: to use it beyond its scope, call tensor_keep or "
                 "tensor_scope_return",
                 self->kind->name, self->maker);
    return tensor_leave_bool(true);
}

void tensor_debug_deallocate(void *block, size_t bytes) {
    tensor_quarantined fresh = {block, bytes};
    tensor_lock(TENSOR_LOCK_MEMORY);
    tensor_quarantined *place = &tensor_watch.quarantine[tensor_watch.turn++ % TENSOR_QUARANTINE_BLOCKS];
    tensor_quarantined oldest = *place;
    *place = fresh;
    tensor_unlock(TENSOR_LOCK_MEMORY);
    tensor_deallocate(oldest.block, oldest.bytes);
}

void tensor_debug_empty_quarantine(void) {
    for (size_t turn = 0; turn < TENSOR_QUARANTINE_BLOCKS; turn++)
        tensor_debug_deallocate(NULL, 0);
}

/* Marks `first` and all newer objects of its kind and maker, and counts them. */
static uint64_t tensor_mark_alike(tensor_object *first) {
    uint64_t count = 0;
    for (tensor_object *object = first; object; object = object->newer) {
        if (object->counted.kind != first->counted.kind || strcmp(object->maker, first->maker) != 0) continue;
        object->is_listed = true;
        count++;
    }
    return count;
}

int tensor_snprint_live_objects(char *buffer, size_t size) {
    size_t length = 0;
    if (buffer && size > 0) *buffer = '\0';
    tensor_lock(TENSOR_LOCK_MEMORY);
    for (tensor_object *object = tensor_watch.oldest; object; object = object->newer)
        object->is_listed = false;
    for (tensor_object *object = tensor_watch.oldest; object; object = object->newer) {
        if (object->is_listed) continue;
        size_t room = buffer && length < size ? size - length : 0;
        length += (size_t)snprintf(room ? buffer + length : NULL, room, "%s from %s: %" PRIu64 "\n",
                                   object->counted.kind->name, object->maker, tensor_mark_alike(object));
    }
    tensor_unlock(TENSOR_LOCK_MEMORY);
    return (int)length;
}

#else

int tensor_snprint_live_objects(char *buffer, size_t size) {
    uint64_t count = tensor_live_objects();
    if (!buffer) size = 0;
    if (count == 0) return snprintf(buffer, size, "%s", "");
    return snprintf(buffer, size, "objects from calls that TENSOR_DEBUG would name: %" PRIu64 "\n", count);
}

#endif
