/* The frame around a public call. It names the call for errors and for the graph, and opens a scope, so the
 * code inside returns wherever it likes and releases nothing:
 *
 *     tensor_t *tensor_square(const tensor_t *t) {
 *         return TENSOR_CALL(tensor_mul(t, t));
 *     }
 *
 * Calls nest, and the outermost name is the one that the user reads. A result that was made inside moves to
 * the caller's scope. An argument passes through as it is, which suits name_ and name_out; any other call
 * that would return its argument returns tensor_same(argument). */
#ifndef TENSOR_BASE_CALL_H
#define TENSOR_BASE_CALL_H

#include "base/object.h"
#include "base/thread_state.h"

TENSOR_INLINE void tensor_enter(const char *name) {
    tensor_thread *thread = &tensor_this_thread;
    thread->depth++;
    if (thread->call.name) return;
    thread->call.name = name;
    thread->call.depth = thread->depth;
    thread->call.failed = false;
#ifdef TENSOR_FAST_MATH
    thread->call.float_mode = tensor_keep_subnormals();
#endif
}

/* Ends the innermost frame. `result` is a handle or NULL. */
TENSOR_PRIVATE void *tensor_leave(void *result);
/* The same for several results, each a handle or NULL. */
TENSOR_PRIVATE void tensor_leave_with(tensor_t *const *results, size_t count);

/* The same for results that go to the user's array, which is left alone if `made` is NULL: a failure. */
TENSOR_PRIVATE bool tensor_leave_into(tensor_t **results, tensor_t *const *made, size_t count);

TENSOR_HELPER bool tensor_leave_bool(bool result) {
    tensor_leave(NULL);
    return result;
}

TENSOR_HELPER int64_t tensor_leave_int(int64_t result) {
    tensor_leave(NULL);
    return result;
}

TENSOR_HELPER double tensor_leave_double(double result) {
    tensor_leave(NULL);
    return result;
}

#define TENSOR_CALL_AS(type, expression) (tensor_enter(__func__), (type *)tensor_leave(expression))
#define TENSOR_CALL(expression) TENSOR_CALL_AS(tensor_t, expression)
#define TENSOR_CALL_BOOL(expression) (tensor_enter(__func__), tensor_leave_bool(expression))
#define TENSOR_CALL_INT(expression) (tensor_enter(__func__), tensor_leave_int(expression))
#define TENSOR_CALL_DOUBLE(expression) (tensor_enter(__func__), tensor_leave_double(expression))

TENSOR_HELPER tensor_t *tensor_same(const tensor_t *t) {
    return (tensor_t *)tensor_ref(t);
}

/* The frame around a user's callback: a scope of its own, in which calls go by their own names. */
typedef struct {
    tensor_call suspended;
    tensor_scope scope;
    uint64_t error_count;
} tensor_callback;

TENSOR_PRIVATE tensor_callback tensor_callback_begin(void);
/* Ends its scope and gives a fresh handle to `result`. If that is NULL the call fails: with the callback's
 * own error, or else with one that names `what`. A callback without a result passes TENSOR_NONE or NULL. */
TENSOR_PRIVATE void *tensor_callback_end(tensor_callback callback, const void *result, const char *what);

#endif
