/* One recurrent layer in one direction, over a whole sequence, in public ops. */
#ifndef TENSOR_OPS_SWEEP_H
#define TENSOR_OPS_SWEEP_H

#include "core/body.h"

typedef enum { TENSOR_CELL_TANH, TENSOR_CELL_RELU, TENSOR_CELL_GRU, TENSOR_CELL_LSTM } tensor_cell_kind;

/* A sweep's parameters, in PyTorch's order. `width` is the size of h: hidden, unless it is projected. */
typedef enum {
    TENSOR_WEIGHT_IH, /* [gates * hidden, features] */
    TENSOR_WEIGHT_HH, /* [gates * hidden, width] */
    TENSOR_BIAS_IH,   /* [gates * hidden], or TENSOR_NONE */
    TENSOR_BIAS_HH,   /* likewise */
    TENSOR_WEIGHT_HR, /* [width, hidden], or TENSOR_NONE; only for an LSTM */
    TENSOR_SWEEP_PARTS
} tensor_sweep_part;

typedef struct {
    tensor_cell_kind kind;
    bool reverse;
    tensor_t *parts[TENSOR_SWEEP_PARTS];
    tensor_t *h; /* [batch, width]: the state before the sweep, and then after it */
    tensor_t *c; /* [batch, hidden], likewise; TENSOR_NONE but for an LSTM */
} tensor_sweep;

/* Takes [steps, batch, features], with at least one step, to [steps, batch, width]. */
TENSOR_PRIVATE tensor_t *tensor_unroll_sweep(tensor_sweep *sweep, const tensor_t *input);

#endif
