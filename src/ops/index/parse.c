/* Reads the text of a subscript:
 *
 *     subscript = [item {"," item} [","]]
 *     item      = "None" | "..." | "@" | number | [number] ":" [number] [":" [number]]
 *     number    = {"+" | "-"} (digits | "@") */
#include "ops/index/parse.h"
#include "ops/api/elements.h"

typedef struct {
    const char *text, *at;
    tensor_list tensors;
    size_t used; /* of the tensors */
} tensor_subscript_reader;

static TENSOR_COLD bool tensor_refuse_subscript(const tensor_subscript_reader *reader, const char *problem) {
    if (!*reader->at)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "subscript \"%.200s\", at its end: %s", reader->text,
                             problem);
    return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "subscript \"%.200s\", at \"%.12s\" (character %d): %s",
                         reader->text, reader->at, (int)(reader->at - reader->text) + 1, problem);
}

/* The next character that is not a space. */
static char tensor_subscript_peek(tensor_subscript_reader *reader) {
    while (*reader->at == ' ' || *reader->at == '\t' || *reader->at == '\n')
        reader->at++;
    return *reader->at;
}

static bool tensor_subscript_accept(tensor_subscript_reader *reader, const char *word) {
    if (tensor_subscript_peek(reader) != *word || strncmp(reader->at, word, strlen(word)) != 0) return false;
    reader->at += strlen(word);
    return true;
}

/* The tensor for the @ that is next, without moving on. */
static const tensor_t *tensor_subscript_argument(const tensor_subscript_reader *reader) {
    if (reader->used >= reader->tensors.count) {
        tensor_refuse_subscript(reader, "no tensor is left for this @; tensor_index_by takes one for each");
        return NULL;
    }
    const tensor_t *t = reader->tensors.at[reader->used];
    return tensor_valid(t) ? t : NULL;
}

/* uint8 is PyTorch's old dtype for masks. */
static bool tensor_is_subscript_mask(const tensor_t *t) {
    return (tensor_dtype_of(t) & (TENSOR_BOOL | TENSOR_UINT8)) != 0;
}

static bool tensor_is_subscript_integer(const tensor_t *t) {
    return tensor_dim(t) == 0 && !tensor_is_subscript_mask(t) && !tensor_is_floating_point(t);
}

static bool tensor_subscript_unsigned(tensor_subscript_reader *reader, int64_t *value) {
    if (*reader->at == '@') {
        const tensor_t *t = tensor_subscript_argument(reader);
        if (!t) return false;
        if (!tensor_is_subscript_integer(t))
            return tensor_refuse_subscript(
                reader, "this @ needs a 0-dim integer tensor, such as tensor_scalar_int(1)");
        reader->at++;
        reader->used++;
        *value = tensor_greater(tensor_item_int(t), -INT64_MAX);
        return true;
    }
    if (*reader->at < '0' || *reader->at > '9')
        return tensor_refuse_subscript(reader, "expected an integer, a slice, None, ... or @");
    /* A number that is too large saturates: a slice is clamped anyway, and an index stays out of range. */
    for (*value = 0; *reader->at >= '0' && *reader->at <= '9'; reader->at++) {
        int digit = *reader->at - '0';
        *value = *value > (INT64_MAX - digit) / 10 ? INT64_MAX : *value * 10 + digit;
    }
    return true;
}

/* Leaves *value as it is where a part of a slice is left out. */
static bool tensor_subscript_number(tensor_subscript_reader *reader, int64_t *value) {
    char next = tensor_subscript_peek(reader);
    if (next == ':' || next == ',' || next == '\0') return true;
    bool is_negative = false;
    for (; next == '-' || next == '+'; next = tensor_subscript_peek(reader)) {
        is_negative ^= next == '-';
        reader->at++;
    }
    if (!tensor_subscript_unsigned(reader, value)) return false;
    if (is_negative) *value = -*value;
    return true;
}

static bool tensor_subscript_range(tensor_subscript_reader *reader, tensor_subscript_item *item) {
    if (*reader->at == ',') return tensor_refuse_subscript(reader, "an item is missing before this comma");
    item->kind = TENSOR_SUBSCRIPT_INTEGER;
    if (!tensor_subscript_number(reader, &item->start)) return false;
    if (!tensor_subscript_accept(reader, ":")) return true;
    item->kind = TENSOR_SUBSCRIPT_SLICE;
    if (!tensor_subscript_number(reader, &item->stop)) return false;
    if (!tensor_subscript_accept(reader, ":")) return true;
    tensor_subscript_reader step = *reader;
    if (!tensor_subscript_number(reader, &item->step)) return false;
    return item->step > 0 ||
           tensor_refuse_subscript(&step, "the step must be positive; tensor_flip reverses an axis");
}

static bool tensor_subscript_next(tensor_subscript_reader *reader, tensor_subscript_item *item) {
    tensor_subscript_item whole = {TENSOR_SUBSCRIPT_NONE, 0, INT64_MAX, 1, NULL};
    *item = whole;
    if (tensor_subscript_accept(reader, "None")) return true;
    item->kind = TENSOR_SUBSCRIPT_ELLIPSIS;
    if (tensor_subscript_accept(reader, "...")) return true;
    if (*reader->at != '@') return tensor_subscript_range(reader, item);
    item->tensor = tensor_subscript_argument(reader);
    if (!item->tensor) return false;
    if (tensor_is_subscript_integer(item->tensor)) return tensor_subscript_range(reader, item);
    tensor_subscript_reader argument = *reader;
    reader->at++;
    reader->used++;
    item->kind = tensor_is_subscript_mask(item->tensor) ? TENSOR_SUBSCRIPT_MASK : TENSOR_SUBSCRIPT_INDICES;
    /* Read as the start of a slice, it fails with the right message. */
    return tensor_subscript_peek(reader) != ':' || tensor_subscript_range(&argument, item);
}

bool tensor_parse_subscript(tensor_subscript *subscript, const char *text, tensor_list tensors) {
    if (!text) return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the subscript is NULL");
    if (tensors.count > 0 && !tensors.at)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the list of indices is NULL");
    tensor_subscript_reader reader = {text, text, tensors, 0};
    bool has_ellipsis = false;
    for (subscript->count = 0; tensor_subscript_peek(&reader); subscript->count++) {
        if (subscript->count == TENSOR_MAX_SUBSCRIPT_ITEMS)
            return tensor_refuse_subscript(&reader, "too many items");
        if (has_ellipsis && *reader.at == '.')
            return tensor_refuse_subscript(&reader, "only one ... is allowed");
        tensor_subscript_item *item = &subscript->items[subscript->count];
        if (!tensor_subscript_next(&reader, item)) return false;
        has_ellipsis |= item->kind == TENSOR_SUBSCRIPT_ELLIPSIS;
        if (!tensor_subscript_accept(&reader, ",") && *reader.at)
            return tensor_refuse_subscript(&reader, "expected a comma");
    }
    return TENSOR_REQUIRE(reader.used == tensors.count, TENSOR_ERROR_ARGUMENT,
                          "subscript \"%.200s\" has %zu @, but %zu tensors are given", text, reader.used,
                          tensors.count);
}
