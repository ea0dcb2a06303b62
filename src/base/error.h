/* Raising errors. The name of the public call in progress (see base/call.h) goes before each message. */
#ifndef TENSOR_BASE_ERROR_H
#define TENSOR_BASE_ERROR_H

#include "base/api/errors.h"
#include "base/api/lifetime.h"
#include "base/platform.h"

/* A public call reports only its first error, so what follows from that error may fail freely. */
TENSOR_PRIVATE TENSOR_COLD void tensor_raise(tensor_status status, const char *format, ...)
    TENSOR_FORMAT(2, 3);
/* Fails because an object was NULL. The error that made it so, if still pending, stays the one reported. */
TENSOR_PRIVATE TENSOR_COLD void tensor_raise_null(const char *kind);

/* Raises, and is a NULL tensor:  return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "cannot ..."); */
#define TENSOR_FAIL(...) (tensor_raise(__VA_ARGS__), (tensor_t *)NULL)
/* Raises, and is false. */
#define TENSOR_REFUSE(...) (tensor_raise(__VA_ARGS__), false)
/* Is true, or raises and is false:  if (!TENSOR_REQUIRE(n > 0, TENSOR_ERROR_ARGUMENT, "...")) return NULL; */
#define TENSOR_REQUIRE(condition, ...) (TENSOR_LIKELY(condition) || TENSOR_REFUSE(__VA_ARGS__))

/* A buffer for one piece of a message. Four take turns. */
#define TENSOR_PHRASE_BYTES 360
TENSOR_PRIVATE char *tensor_phrase_buffer(void);

#endif
