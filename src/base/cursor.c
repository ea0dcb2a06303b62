/* Reading text one token at a time. */
#include "base/cursor.h"

void tensor_cursor_skip_space(tensor_cursor *cursor) {
    for (; cursor->at < cursor->end; cursor->at++) {
        char next = *cursor->at;
        if (next != ' ' && next != '\t' && next != '\n' && next != '\r') return;
    }
}

bool tensor_cursor_take(tensor_cursor *cursor, const char *token) {
    tensor_cursor_skip_space(cursor);
    const char *at = cursor->at;
    for (; *token; token++, at++)
        if (at == cursor->end || *at != *token) return false;
    cursor->at = at;
    return true;
}

bool tensor_cursor_take_digits(tensor_cursor *cursor, uint64_t highest, uint64_t *value) {
    tensor_cursor_skip_space(cursor);
    if (!tensor_cursor_at_digit(cursor)) return false;
    tensor_cursor ahead = *cursor;
    uint64_t total = 0;
    for (; tensor_cursor_at_digit(&ahead); ahead.at++) {
        uint64_t digit = (uint64_t)(*ahead.at - '0');
        if (digit > highest || total > (highest - digit) / 10) return false;
        total = total * 10 + digit;
    }
    *cursor = ahead;
    *value = total;
    return true;
}

bool tensor_cursor_finish(tensor_cursor *cursor) {
    tensor_cursor_skip_space(cursor);
    return cursor->at == cursor->end;
}
