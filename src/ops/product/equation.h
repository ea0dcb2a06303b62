/* An einsum equation, parsed and checked against its operands. */
#ifndef TENSOR_OPS_PRODUCT_EQUATION_H
#define TENSOR_OPS_PRODUCT_EQUATION_H

#include "core/body.h"

/* A label is a letter's character code or, for an axis that "..." covers, its distance from the last such. */
#define TENSOR_LABEL_COUNT 128

typedef struct {
    tensor_dims *inputs; /* for each operand, the label of each axis; scratch memory */
    tensor_dims output;
    int64_t sizes[TENSOR_LABEL_COUNT]; /* after broadcasting */
} tensor_equation;

/* The operands are valid, and there is at least one. */
TENSOR_PRIVATE bool tensor_parse_equation(tensor_equation *equation, const char *text, tensor_list operands);

/* The first axis with this label, or -1. */
TENSOR_HELPER int tensor_find_label(const tensor_dims *labels, int64_t label) {
    for (int axis = 0; axis < labels->count; axis++)
        if (labels->at[axis] == label) return axis;
    return -1;
}

#endif
