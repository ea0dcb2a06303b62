/* Text that grows as it is written. */
#include "io/text.h"

#include "base/object.h"
#include "core/array.h"
#include "ops/arguments.h"

/* Enough for most headers and printed tensors, so that they never move. */
#define TENSOR_TEXT_FIRST_CAPACITY 1024

/* The place for `count` more bytes, or NULL. */
static char *tensor_text_extend(tensor_text *text, size_t count) {
    if (text->failed || count == 0) return NULL;
    if (count > text->capacity - text->length) {
        int64_t needed =
            tensor_greater((int64_t)text->length + (int64_t)count, TENSOR_TEXT_FIRST_CAPACITY / 2);
        char *larger = (char *)tensor_scratch(needed, 2);
        text->failed = !larger;
        if (!larger) return NULL;
        if (text->data) memcpy(larger, text->data, text->length);
        text->data = larger;
        text->capacity = 2 * (size_t)needed;
    }
    text->length += count;
    return text->data + text->length - count;
}

void tensor_text_add_bytes(tensor_text *text, const char *bytes, size_t count) {
    char *place = tensor_text_extend(text, count);
    if (place) memcpy(place, bytes, count);
}

void tensor_text_add(tensor_text *text, const char *string) {
    tensor_text_add_bytes(text, string, strlen(string));
}

void tensor_text_repeat(tensor_text *text, char character, int64_t count) {
    char *place = count > 0 ? tensor_text_extend(text, (size_t)count) : NULL;
    if (place) memset(place, character, (size_t)count);
}

void tensor_text_add_integer(tensor_text *text, int64_t value) {
    char digits[sizeof "-9223372036854775808"];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    tensor_text_add(text, digits);
}

const char *tensor_text_finish(tensor_text *text) {
    tensor_text_add_bytes(text, "", 1);
    return text->failed ? NULL : text->data;
}

int tensor_text_to_buffer(char *buffer, size_t size, const char *finished) {
    if (!tensor_check_count(size, 1, "bytes")) return -1;
    if (!TENSOR_REQUIRE(buffer || size == 0, TENSOR_ERROR_ARGUMENT, "the buffer is NULL")) return -1;
    int length = snprintf(buffer, size, "%s", finished ? finished : "");
    return finished && TENSOR_REQUIRE(length >= 0, TENSOR_ERROR_ARGUMENT,
                                      "the text is longer than an int can count")
               ? length
               : -1;
}

#ifndef TENSOR_NO_STDIO
bool tensor_text_to_stdout(const char *finished) {
    return (finished ? puts(finished) : printf("error: %s\n", tensor_error())) >= 0;
}
#endif

void tensor_restore_decimal_point(char *number) {
    char *point = number + strspn(number, "-0123456789");
    char *after = point + strcspn(point, "0123456789e");
    if (after == point) return;
    *point = '.';
    memmove(point + 1, after, strlen(after) + 1);
}

const char *tensor_tuple_repr(const tensor_dims *values) {
    const char *list = tensor_dims_text(values);
    char *text = tensor_phrase_buffer();
    snprintf(text, TENSOR_PHRASE_BYTES, "(%.*s%s", (int)strlen(list) - 2, list + 1,
             values->count == 1 ? ",)" : ")");
    return text;
}
