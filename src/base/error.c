/* Each thread's pending error, and the handler that hears all of them. */
#include "base/error.h"
#include "base/thread_state.h"

typedef struct {
    void (*function)(tensor_status, const char *message, void *user);
    void *user;
} tensor_error_handler;

/* Guarded by TENSOR_LOCK_MEMORY, the innermost lock: an error may be raised while any other is held. */
static tensor_error_handler tensor_current_handler;

void tensor_set_error_handler(void (*handler)(tensor_status, const char *message, void *user), void *user) {
    tensor_lock(TENSOR_LOCK_MEMORY);
    tensor_current_handler.function = handler;
    tensor_current_handler.user = user;
    tensor_unlock(TENSOR_LOCK_MEMORY);
}

static void tensor_tell_handler(tensor_status status, const char *message) {
    static TENSOR_THREAD_LOCAL bool inside; /* so that a handler's own failures do not recurse */
    tensor_lock(TENSOR_LOCK_MEMORY);
    tensor_error_handler handler = tensor_current_handler;
    tensor_unlock(TENSOR_LOCK_MEMORY);
    if (!handler.function || inside) return;
    inside = true;
    handler.function(status, message, handler.user);
    inside = false;
}

/* False if the call in progress has failed already. */
static bool tensor_count_failure(tensor_thread *thread) {
    if (thread->call.name && thread->call.failed) return false;
    thread->call.failed = true;
    thread->error_count++;
    return true;
}

void tensor_raise(tensor_status status, const char *format, ...) {
    tensor_thread *thread = &tensor_this_thread;
    if (!tensor_count_failure(thread)) return;

    char message[sizeof thread->message];
    int length = thread->call.name ? snprintf(message, sizeof message / 4, "%s: ", thread->call.name) : 0;
    size_t used = (size_t)tensor_lesser(length, sizeof message / 4 - 1);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message + used, sizeof message - used, format, arguments);
    va_end(arguments);

    if (thread->status == TENSOR_OK) {
        thread->status = status;
        memcpy(thread->message, message, strlen(message) + 1);
    }
    tensor_tell_handler(status, message);
}

void tensor_raise_null(const char *kind) {
    if (tensor_this_thread.status == TENSOR_OK)
        tensor_raise(TENSOR_ERROR_ARGUMENT, "the %s is NULL, which stands for an earlier call that failed%s",
                     kind, strcmp(kind, "tensor") == 0 ? "; leave an optional one out with TENSOR_NONE" : "");
    else
        tensor_count_failure(&tensor_this_thread);
}

char *tensor_phrase_buffer(void) {
    static TENSOR_THREAD_LOCAL char buffers[4][TENSOR_PHRASE_BYTES];
    static TENSOR_THREAD_LOCAL unsigned turn;
    return buffers[turn++ % TENSOR_COUNT_OF(buffers)];
}

void *tensor_fail(tensor_status status, const char *message) {
    tensor_raise(status == TENSOR_OK ? TENSOR_ERROR_USER : status, "%s", message ? message : "failed");
    return NULL;
}

const char *tensor_error(void) {
    return tensor_this_thread.status == TENSOR_OK ? NULL : tensor_this_thread.message;
}

tensor_status tensor_error_status(void) {
    return tensor_this_thread.status;
}

void tensor_clear_error(void) {
    tensor_this_thread.status = TENSOR_OK;
}

uint64_t tensor_error_count(void) {
    return tensor_this_thread.error_count;
}
