/* Reading text one token at a time, whatever the locale. The text need not end in a NUL. */
#ifndef TENSOR_BASE_CURSOR_H
#define TENSOR_BASE_CURSOR_H

#include "base/platform.h"

typedef struct {
    const char *start, *at, *end;
} tensor_cursor;

TENSOR_INLINE tensor_cursor tensor_cursor_over(const char *text, size_t length) {
    tensor_cursor cursor = {text, text, text + length};
    return cursor;
}

/* The next character, or NUL at the end. */
TENSOR_INLINE char tensor_cursor_peek(const tensor_cursor *cursor) {
    if (cursor->at == cursor->end) return '\0';
    return *cursor->at;
}

TENSOR_INLINE bool tensor_cursor_at_digit(const tensor_cursor *cursor) {
    return tensor_cursor_peek(cursor) >= '0' && tensor_cursor_peek(cursor) <= '9';
}

/* Counts from 0. */
TENSOR_INLINE int64_t tensor_cursor_position(const tensor_cursor *cursor) {
    return cursor->at - cursor->start;
}

TENSOR_PRIVATE void tensor_cursor_skip_space(tensor_cursor *cursor);
/* Passes white space, and then `token` if that comes next. */
TENSOR_PRIVATE bool tensor_cursor_take(tensor_cursor *cursor, const char *token);
/* Passes white space, and then a run of digits if one comes next and its value is at most `highest`. */
TENSOR_PRIVATE bool tensor_cursor_take_digits(tensor_cursor *cursor, uint64_t highest, uint64_t *value);
/* Passes white space, and tells whether that was the last of the text. */
TENSOR_PRIVATE bool tensor_cursor_finish(tensor_cursor *cursor);

#endif
