/* ---- Errors: never abort, never print ------------------------------------------------------------------
 *
 * A failed call returns NULL, false, -1 or NaN, and changes none of its arguments. A call given a NULL
 * object fails too, so a chain needs one check. Each thread keeps its first error until it is cleared; a
 * pending error has no effect on later calls. */
#ifndef TENSOR_BASE_API_ERRORS_H
#define TENSOR_BASE_API_ERRORS_H

#include "base/api/linkage.h"

typedef enum {
    TENSOR_OK,
    TENSOR_ERROR_ARGUMENT,
    TENSOR_ERROR_SHAPE,
    TENSOR_ERROR_DTYPE,
    TENSOR_ERROR_INDEX,
    TENSOR_ERROR_DEVICE,
    TENSOR_ERROR_AUTOGRAD,
    TENSOR_ERROR_MEMORY,
    TENSOR_ERROR_IO,
    TENSOR_ERROR_FORMAT,
    TENSOR_ERROR_USER
} tensor_status;

/* NULL when there is none. The text lasts until the error is cleared. */
TENSOR_API const char *tensor_error(void);
TENSOR_API tensor_status tensor_error_status(void);
TENSOR_API void tensor_clear_error(void);
/* This thread's failed calls; only grows. */
TENSOR_API uint64_t tensor_error_count(void);
/* For callbacks: reports an error of the caller's own, and returns NULL. */
TENSOR_API void *tensor_fail(tensor_status status, const char *message);
/* One handler serves all threads; NULL removes it. It hears each error as it happens, on the failing thread,
 * but not the NULL that then travels down a chain. It must return. */
TENSOR_API void tensor_set_error_handler(void (*handler)(tensor_status, const char *message, void *user),
                                         void *user);

#endif
