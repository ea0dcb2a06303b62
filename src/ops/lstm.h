/* One layer of an LSTM in one direction, over a whole sequence, as one node of the graph. */
#ifndef TENSOR_OPS_LSTM_H
#define TENSOR_OPS_LSTM_H

#include "core/body.h"

enum {
    TENSOR_LSTM_INPUT,     /* [steps, batch, features], with at least one step */
    TENSOR_LSTM_WEIGHT_IH, /* [4 * hidden, features] */
    TENSOR_LSTM_WEIGHT_HH, /* [4 * hidden, hidden] */
    TENSOR_LSTM_BIAS,      /* [4 * hidden], or TENSOR_NONE */
    TENSOR_LSTM_H0,        /* [batch, hidden] */
    TENSOR_LSTM_C0,        /* [batch, hidden] */
    TENSOR_LSTM_OPERANDS
};

enum {
    TENSOR_LSTM_OUTPUT, /* [steps, batch, hidden] */
    TENSOR_LSTM_CELL,   /* [batch, hidden], after the step that runs last */
    TENSOR_LSTM_RESULTS
};

/* The operands have those shapes, one device, and one dtype, which is float32 or float64. */
TENSOR_PRIVATE bool tensor_lstm_sweep(tensor_t *const *operands, bool reverse, tensor_t **results);

#endif
