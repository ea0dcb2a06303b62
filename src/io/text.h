/* Text that grows as it is written. Its memory belongs to the innermost scope. */
#ifndef TENSOR_IO_TEXT_H
#define TENSOR_IO_TEXT_H

#include "base/platform.h"
#include "core/api/types.h"

/* Starts as TENSOR_ZEROED. Once memory has run out, writes do nothing, so one check at the end is enough. */
typedef struct {
    char *data; /* with no NUL at its end */
    size_t length, capacity;
    bool failed;
} tensor_text;

TENSOR_PRIVATE void tensor_text_add_bytes(tensor_text *text, const char *bytes, size_t count);
TENSOR_PRIVATE void tensor_text_add(tensor_text *text, const char *string);
/* Nothing if `count` is not positive. */
TENSOR_PRIVATE void tensor_text_repeat(tensor_text *text, char character, int64_t count);
TENSOR_PRIVATE void tensor_text_add_integer(tensor_text *text, int64_t value);
/* Ends it with a NUL. NULL if memory ran out. */
TENSOR_PRIVATE const char *tensor_text_finish(tensor_text *text);

/* The ends of the calls that print. `finished` is NULL after an error, which the second then shows. */
TENSOR_PRIVATE int tensor_text_to_buffer(char *buffer, size_t size, const char *finished);
#ifndef TENSOR_NO_STDIO
TENSOR_PRIVATE bool tensor_text_to_stdout(const char *finished);
#endif

/* For a message or a header, in a phrase buffer: "()", "(2,)", "(2, 3)". */
TENSOR_PRIVATE const char *tensor_tuple_repr(const tensor_dims *values);

/* snprintf writes the locale's decimal point, which may take several bytes. This makes it a dot. */
TENSOR_PRIVATE void tensor_restore_decimal_point(char *number);

#endif
