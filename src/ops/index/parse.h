/* The text of a subscript, as a list of items. */
#ifndef TENSOR_OPS_INDEX_PARSE_H
#define TENSOR_OPS_INDEX_PARSE_H

#include "core/body.h"

/* Enough to take away every axis, to add as many again and to hold an ellipsis. */
#define TENSOR_MAX_SUBSCRIPT_ITEMS (2 * TENSOR_MAX_DIMS + 1)

typedef enum {
    TENSOR_SUBSCRIPT_INTEGER,
    TENSOR_SUBSCRIPT_SLICE,
    TENSOR_SUBSCRIPT_NONE,
    TENSOR_SUBSCRIPT_ELLIPSIS,
    TENSOR_SUBSCRIPT_INDICES,
    TENSOR_SUBSCRIPT_MASK
} tensor_subscript_kind;

typedef struct {
    tensor_subscript_kind kind;
    int64_t start, stop, step; /* an integer is its start */
    const tensor_t *tensor;    /* the indices or the mask */
} tensor_subscript_item;

typedef struct {
    int count;
    tensor_subscript_item items[TENSOR_MAX_SUBSCRIPT_ITEMS];
} tensor_subscript;

/* `tensors` has one entry for each @. An error quotes the text and says where it is wrong. */
TENSOR_PRIVATE bool tensor_parse_subscript(tensor_subscript *subscript, const char *text,
                                           tensor_list tensors);

#endif
