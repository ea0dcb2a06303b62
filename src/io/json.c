/* JSON as RFC 8259 defines it. */
#include "io/json.h"

/* ---- Unicode ---- */

#define TENSOR_HIGH_SURROGATES 0xd800u
#define TENSOR_LOW_SURROGATES 0xdc00u
#define TENSOR_SURROGATES_END 0xe000u
#define TENSOR_LAST_CODE_POINT 0x10ffffu

/* The first code point that needs 1, 2, 3 and 4 bytes of UTF-8, and the mark on the first of those bytes. */
static const uint32_t tensor_utf8_starts[4] = {0, 0x80, 0x800, 0x10000};
static const uint8_t tensor_utf8_marks[4] = {0, 0xc0, 0xe0, 0xf0};

static bool tensor_is_character(uint32_t code) {
    return code < TENSOR_HIGH_SURROGATES || (code >= TENSOR_SURROGATES_END && code <= TENSOR_LAST_CODE_POINT);
}

bool tensor_is_utf8(const char *text, size_t length) {
    const uint8_t *end = (const uint8_t *)text + length;
    for (const uint8_t *at = (const uint8_t *)text; at < end;) {
        uint32_t code = *at++;
        if (code < 0x80) continue;
        int more = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
        if (more == 0 || end - at < more) return false;
        code -= tensor_utf8_marks[more];
        for (int i = 0; i < more; i++, at++) {
            if ((*at & 0xc0) != 0x80) return false;
            code = code << 6 | (*at & 0x3fu);
        }
        if (code < tensor_utf8_starts[more] || !tensor_is_character(code)) return false;
    }
    return true;
}

static char *tensor_encode_utf8(char *to, uint32_t code) {
    int more =
        (code >= tensor_utf8_starts[1]) + (code >= tensor_utf8_starts[2]) + (code >= tensor_utf8_starts[3]);
    *to++ = (char)(tensor_utf8_marks[more] | code >> 6 * more);
    while (more-- > 0)
        *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return to;
}

/* ---- Strings ---- */

static bool tensor_json_expected(const tensor_json *json, const char *what) {
    return tensor_source_refuse(json->source, "expected %s at byte %" PRId64 " of the JSON header", what,
                                tensor_cursor_position(&json->cursor));
}

/* Reads \uXXXX. */
static bool tensor_json_code_unit(tensor_cursor *cursor, uint32_t *unit) {
    char digits[5] = {0};
    if (cursor->end - cursor->at < 6 || memcmp(cursor->at, "\\u", 2) != 0) return false;
    memcpy(digits, cursor->at + 2, 4);
    if (strspn(digits, "0123456789abcdefABCDEF") != 4) return false;
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    cursor->at += 6;
    return true;
}

/* The cursor is at a backslash. */
static bool tensor_json_escape(tensor_cursor *cursor, uint32_t *code) {
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    if (cursor->end - cursor->at < 2) return false;
    const char *letter = (const char *)memchr(letters, cursor->at[1], sizeof letters - 1);
    if (letter) {
        *code = (uint32_t)meanings[letter - letters];
        cursor->at += 2;
        return true;
    }
    if (!tensor_json_code_unit(cursor, code)) return false;
    if (tensor_is_character(*code)) return true;
    uint32_t low = 0;
    if (*code >= TENSOR_LOW_SURROGATES || !tensor_json_code_unit(cursor, &low) ||
        low < TENSOR_LOW_SURROGATES || low >= TENSOR_SURROGATES_END)
        return false;
    *code = 0x10000 + ((*code - TENSOR_HIGH_SURROGATES) << 10) + (low - TENSOR_LOW_SURROGATES);
    return true;
}

bool tensor_json_read_string(tensor_json *json, tensor_json_string *string) {
    tensor_cursor *cursor = &json->cursor;
    if (!tensor_cursor_take(cursor, "\"")) return tensor_json_expected(json, "a string");
    char *to = (char *)cursor->at; /* never overtakes the cursor: an escape is longer than its meaning */
    string->text = to;
    for (char next; (next = tensor_cursor_peek(cursor)) != '"';) {
        uint32_t code = 0;
        if ((uint8_t)next < ' ') return tensor_json_expected(json, "a closing quote");
        if (next != '\\')
            *to++ = *cursor->at++;
        else if (tensor_json_escape(cursor, &code))
            to = tensor_encode_utf8(to, code);
        else
            return tensor_json_expected(json, "an escape that stands for a character");
    }
    cursor->at++;
    *to = '\0';
    string->length = (size_t)(to - string->text);
    return tensor_is_utf8(string->text, string->length) ||
           tensor_json_expected(json, "UTF-8 in the string that ends");
}

void tensor_json_write_string(tensor_text *text, const char *string, size_t length) {
    tensor_text_add(text, "\"");
    for (const char *end = string + length; string < end; string++) {
        char piece[sizeof "\\u0000"] = {'\\', *string, '\0'};
        bool is_control = (uint8_t)*string < ' ';
        if (is_control) (void)snprintf(piece, sizeof piece, "\\u%04x", (uint8_t)*string);
        tensor_text_add(text, is_control || *string == '"' || *string == '\\' ? piece : piece + 1);
    }
    tensor_text_add(text, "\"");
}

/* ---- Numbers ---- */

bool tensor_json_read_count(tensor_json *json, int64_t *count) {
    uint64_t value = 0;
    if (!tensor_cursor_take_digits(&json->cursor, INT64_MAX, &value))
        return tensor_json_expected(json, "a whole number from 0 to 2^63 - 1");
    *count = (int64_t)value;
    return true;
}

/* Passes the next character if it is one of these. */
static bool tensor_json_take_any(tensor_cursor *cursor, const char *characters) {
    char next = tensor_cursor_peek(cursor);
    bool found = next && strchr(characters, next);
    cursor->at += found;
    return found;
}

static bool tensor_json_skip_digits(tensor_cursor *cursor) {
    const char *first = cursor->at;
    while (tensor_cursor_at_digit(cursor))
        cursor->at++;
    return cursor->at != first;
}

static bool tensor_json_skip_number(tensor_cursor *cursor) {
    tensor_json_take_any(cursor, "-");
    if (!tensor_json_skip_digits(cursor)) return false;
    if (tensor_json_take_any(cursor, ".") && !tensor_json_skip_digits(cursor)) return false;
    if (!tensor_json_take_any(cursor, "eE")) return true;
    tensor_json_take_any(cursor, "+-");
    return tensor_json_skip_digits(cursor);
}

/* ---- Containers ---- */

static bool tensor_json_read_items(tensor_json *json, bool has_keys, tensor_json_item_fn *item,
                                   void *context) {
    tensor_cursor *cursor = &json->cursor;
    const char *close = has_keys ? "}" : "]";
    if (!tensor_cursor_take(cursor, has_keys ? "{" : "["))
        return tensor_json_expected(json, has_keys ? "an object" : "an array");
    if (json->depth == TENSOR_JSON_MAX_DEPTH)
        return tensor_source_refuse(json->source, "the JSON header nests more than %d deep",
                                    TENSOR_JSON_MAX_DEPTH);
    if (tensor_cursor_take(cursor, close)) return true;
    json->depth++;
    do {
        tensor_json_string key = {NULL, 0};
        if (has_keys && !tensor_json_read_string(json, &key)) return false;
        if (has_keys && !tensor_cursor_take(cursor, ":")) return tensor_json_expected(json, "a colon");
        if (!item(json, has_keys ? &key : NULL, context)) return false;
    } while (tensor_cursor_take(cursor, ","));
    json->depth--;
    return tensor_cursor_take(cursor, close) ||
           tensor_json_expected(json, has_keys ? "a comma or }" : "a comma or ]");
}

bool tensor_json_read_object(tensor_json *json, tensor_json_item_fn *item, void *context) {
    return tensor_json_read_items(json, true, item, context);
}

bool tensor_json_read_array(tensor_json *json, tensor_json_item_fn *item, void *context) {
    return tensor_json_read_items(json, false, item, context);
}

static bool tensor_json_skip_item(tensor_json *json, const tensor_json_string *key, void *context) {
    (void)key;
    (void)context;
    return tensor_json_skip(json);
}

bool tensor_json_skip(tensor_json *json) {
    tensor_cursor *cursor = &json->cursor;
    tensor_json_string ignored;
    tensor_cursor_skip_space(cursor);
    switch (tensor_cursor_peek(cursor)) {
    case '{': return tensor_json_read_object(json, tensor_json_skip_item, NULL);
    case '[': return tensor_json_read_array(json, tensor_json_skip_item, NULL);
    case '"': return tensor_json_read_string(json, &ignored);
    default:
        return tensor_cursor_take(cursor, "true") || tensor_cursor_take(cursor, "false") ||
               tensor_cursor_take(cursor, "null") || tensor_json_skip_number(cursor) ||
               tensor_json_expected(json, "a value");
    }
}

bool tensor_json_finish(tensor_json *json) {
    return tensor_cursor_finish(&json->cursor) || tensor_json_expected(json, "only spaces");
}
