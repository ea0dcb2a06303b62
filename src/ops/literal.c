/* Tensors from Python's text for a number or nested lists of them. */
#include "base/cursor.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/creation.h"

/* Beyond this, an exponent gives zero or infinity whatever digits stand before it in a text that fits in
 * memory. */
#define TENSOR_LITERAL_EXPONENT_LIMIT (INT64_MAX / 4)
/* For "e", an int64 and the NUL. */
#define TENSOR_LITERAL_EXPONENT_BYTES 24

typedef struct {
    tensor_cursor cursor;
    tensor_dims shape;   /* a size is -1 until the first list at that depth ends */
    bool knows_depth;    /* a number or an empty list has been seen, so shape.count is final */
    tensor_dtype kinds;  /* a set: bool, int64 for ints and float64 for floats */
    int64_t first_large; /* where the first int that overflows int64 is, or -1 */
    tensor_number *values;
    int64_t count;
    char *digits; /* room for any one number of the text */
} tensor_literal_reader;

static bool tensor_literal_expected(const tensor_literal_reader *reader, const char *what) {
    const tensor_cursor *cursor = &reader->cursor;
    if (cursor->at == cursor->end)
        return TENSOR_REFUSE(TENSOR_ERROR_FORMAT, "expected %s at position %" PRId64 ", where the text ends",
                             what, tensor_cursor_position(cursor));
    return TENSOR_REFUSE(TENSOR_ERROR_FORMAT, "expected %s at position %" PRId64 ", but found \"%.16s\"",
                         what, tensor_cursor_position(cursor), cursor->at);
}

/* Reads digits with an optional point and exponent. strtod would want the locale's decimal point, so it is
 * given none: 1.25e1 reaches it as 125e-1. */
static bool tensor_literal_decimal(tensor_literal_reader *reader, double *value, bool *is_whole) {
    tensor_cursor cursor = reader->cursor;
    char *end = reader->digits;
    int64_t exponent = 0;
    while (tensor_cursor_at_digit(&cursor))
        *end++ = *cursor.at++;
    *is_whole = tensor_cursor_peek(&cursor) != '.';
    if (!*is_whole)
        for (cursor.at++; tensor_cursor_at_digit(&cursor); exponent--)
            *end++ = *cursor.at++;
    if (end == reader->digits) return tensor_literal_expected(reader, "a number");

    reader->cursor = cursor;
    if (*cursor.at == 'e' || *cursor.at == 'E') {
        reader->cursor.at = ++cursor.at;
        if (*cursor.at == '-' || *cursor.at == '+') cursor.at++;
        if (!tensor_cursor_at_digit(&cursor)) return tensor_literal_expected(reader, "an exponent");
        char *after = NULL;
        int64_t written = strtoll(reader->cursor.at, &after, 10);
        exponent += tensor_greater(-TENSOR_LITERAL_EXPONENT_LIMIT,
                                   tensor_lesser(written, TENSOR_LITERAL_EXPONENT_LIMIT));
        reader->cursor.at = after;
        *is_whole = false;
    }
    snprintf(end, TENSOR_LITERAL_EXPONENT_BYTES, "e%" PRId64, exponent);
    *value = strtod(reader->digits, NULL);
    return true;
}

static bool tensor_literal_add(tensor_literal_reader *reader, tensor_number number, tensor_dtype kind) {
    reader->values[reader->count++] = number;
    reader->kinds |= kind;
    return true;
}

static bool tensor_literal_number(tensor_literal_reader *reader) {
    tensor_cursor *cursor = &reader->cursor;
    if (tensor_cursor_take(cursor, "True"))
        return tensor_literal_add(reader, tensor_int_number(1), TENSOR_BOOL);
    if (tensor_cursor_take(cursor, "False"))
        return tensor_literal_add(reader, tensor_int_number(0), TENSOR_BOOL);

    int64_t position = tensor_cursor_position(cursor);
    bool is_negative = tensor_cursor_take(cursor, "-");
    if (!is_negative) tensor_cursor_take(cursor, "+");
    tensor_cursor digits = *cursor;
    double real = INFINITY;
    bool is_whole = false;
    if (tensor_cursor_take(cursor, "nan"))
        real = fabs((double)NAN); /* some compilers make it from 0 / 0, which is negative on x86 */
    else if (!tensor_cursor_take(cursor, "inf") && !tensor_literal_decimal(reader, &real, &is_whole))
        return false;

    tensor_number number = tensor_float_number(is_negative ? -real : real);
    uint64_t whole = 0;
    if (!is_whole) return tensor_literal_add(reader, number, TENSOR_FLOAT64);
    if (tensor_cursor_take_digits(&digits, (uint64_t)INT64_MAX + is_negative, &whole))
        number = tensor_int_number((int64_t)(is_negative ? 0 - whole : whole));
    else if (reader->first_large < 0)
        reader->first_large = position;
    return tensor_literal_add(reader, number, TENSOR_INT64);
}

static bool tensor_literal_item(tensor_literal_reader *reader, int depth);

/* The opening bracket has been read, at `position`. */
static bool tensor_literal_list(tensor_literal_reader *reader, int depth, int64_t position) {
    tensor_cursor *cursor = &reader->cursor;
    int64_t length = 0;
    while (!tensor_cursor_take(cursor, "]")) {
        if (!tensor_literal_item(reader, depth + 1)) return false;
        length++;
        if (!tensor_cursor_take(cursor, ",") && tensor_cursor_peek(cursor) != ']')
            return tensor_literal_expected(reader, "a comma or ]");
    }
    reader->knows_depth = true;
    int64_t *size = &reader->shape.at[depth];
    if (*size < 0) *size = length;
    return TENSOR_REQUIRE(*size == length, TENSOR_ERROR_SHAPE,
                          "the list at position %" PRId64 " has length %" PRId64
                          ", but those before it in dimension %d have length %" PRId64,
                          position, length, depth, *size);
}

static bool tensor_literal_item(tensor_literal_reader *reader, int depth) {
    tensor_cursor *cursor = &reader->cursor;
    tensor_cursor_skip_space(cursor);
    int64_t position = tensor_cursor_position(cursor);
    if (!reader->knows_depth && tensor_cursor_peek(cursor) == '[') {
        if (depth == TENSOR_MAX_DIMS)
            return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                                 "the list at position %" PRId64 " is nested more than %d deep", position,
                                 TENSOR_MAX_DIMS);
        reader->shape.at[reader->shape.count++] = -1;
    }
    if (depth == reader->shape.count) {
        reader->knows_depth = true;
        return tensor_literal_number(reader);
    }
    if (!tensor_cursor_take(cursor, "[")) return tensor_literal_expected(reader, "a list");
    return tensor_literal_list(reader, depth, position);
}

static tensor_t *tensor_literal_store(const tensor_literal_reader *reader, tensor_options options) {
    tensor_dtype inferred = TENSOR_DEFAULT;
    if (reader->kinds && !(reader->kinds & TENSOR_FLOAT64))
        inferred = reader->kinds == TENSOR_BOOL ? TENSOR_BOOL : TENSOR_INT64;
    if (!tensor_resolve_options(&options, inferred)) return NULL;
    tensor_dtype dtype = options & TENSOR_DTYPE_BITS;
    bool is_integer = dtype & TENSOR_INTEGERS;
    if (is_integer && reader->first_large >= 0)
        return TENSOR_FAIL(TENSOR_ERROR_DTYPE,
                           "the integer at position %" PRId64 " overflows int64; ask for a floating dtype",
                           reader->first_large);

    tensor_t *t = tensor_new(&reader->shape, dtype | TENSOR_CPU);
    if (!t) return NULL;
    for (int64_t i = 0; i < reader->count; i++) {
        if (is_integer && !tensor_check_number_fits(reader->values[i], dtype)) return NULL;
        tensor_store_number(tensor_array_of(t)->data + i * tensor_dtype_bytes(dtype), dtype,
                            reader->values[i]);
    }
    return tensor_apply_flags(tensor_to(t, options & (TENSOR_DEVICE_BITS | TENSOR_PINNED)), options);
}

static tensor_t *tensor_parse_literal(const char *text, tensor_options options) {
    if (!text) return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "the text is NULL");
    size_t length = strlen(text);
    int64_t commas = 0;
    for (size_t i = 0; i < length; i++)
        commas += text[i] == ',';

    tensor_literal_reader reader = TENSOR_ZEROED;
    reader.cursor = tensor_cursor_over(text, length);
    reader.first_large = -1;
    reader.values = (tensor_number *)tensor_scratch(commas + 1, sizeof(tensor_number));
    reader.digits = (char *)tensor_scratch((int64_t)length + TENSOR_LITERAL_EXPONENT_BYTES, 1);
    if (!reader.values || !reader.digits || !tensor_literal_item(&reader, 0)) return NULL;
    if (!tensor_cursor_finish(&reader.cursor) && !tensor_literal_expected(&reader, "the end of the text"))
        return NULL;
    return tensor_literal_store(&reader, options);
}

tensor_t *tensor_literal(const char *text, tensor_options options) {
    return TENSOR_CALL(tensor_parse_literal(text, options));
}

tensor_t *tensor_new_tensor(const tensor_t *t, const char *literal) {
    return TENSOR_CALL(tensor_valid(t) ? tensor_parse_literal(literal, tensor_options_of(t)) : NULL);
}
