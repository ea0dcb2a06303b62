/* As much JSON as a safetensors header needs: any of it can be checked and passed over, and its objects,
 * arrays, strings and counts can be read. */
#ifndef TENSOR_IO_JSON_H
#define TENSOR_IO_JSON_H

#include "base/cursor.h"
#include "io/source.h"
#include "io/text.h"

/* The depth at which the reference implementation stops too. */
#define TENSOR_JSON_MAX_DEPTH 128

/* Strings are decoded where they stand, so the text must be writable. Every call raises when it fails. */
typedef struct {
    tensor_cursor cursor;
    const tensor_source *source; /* for errors */
    int depth;
} tensor_json;

/* A decoded string. A NUL follows it, and it may hold others. */
typedef struct {
    const char *text;
    size_t length;
} tensor_json_string;

/* Reads one value. `key` is NULL in an array. */
typedef bool tensor_json_item_fn(tensor_json *json, const tensor_json_string *key, void *context);

TENSOR_PRIVATE bool tensor_json_read_object(tensor_json *json, tensor_json_item_fn *item, void *context);
TENSOR_PRIVATE bool tensor_json_read_array(tensor_json *json, tensor_json_item_fn *item, void *context);
TENSOR_PRIVATE bool tensor_json_read_string(tensor_json *json, tensor_json_string *string);
/* A whole number that is not negative. */
TENSOR_PRIVATE bool tensor_json_read_count(tensor_json *json, int64_t *count);
TENSOR_PRIVATE bool tensor_json_skip(tensor_json *json);
/* Only white space is left. */
TENSOR_PRIVATE bool tensor_json_finish(tensor_json *json);

TENSOR_HELPER bool tensor_json_string_is(const tensor_json_string *string, const char *word) {
    return string->length == strlen(word) && memcmp(string->text, word, string->length) == 0;
}

/* Does not raise. */
TENSOR_PRIVATE bool tensor_is_utf8(const char *text, size_t length);
/* Adds a string of UTF-8, in quotes. */
TENSOR_PRIVATE void tensor_json_write_string(tensor_text *text, const char *string, size_t length);

#endif
