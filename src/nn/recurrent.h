/* What RNN, GRU, LSTM and their cells share. A cell is a layer of one sweep, whose tensors lack an axis. */
#ifndef TENSOR_NN_RECURRENT_H
#define TENSOR_NN_RECURRENT_H

#include "nn/api/recurrent.h"
#include "ops/sweep.h"

typedef struct {
    const char *type_name;
    tensor_cell_kind kind;
    bool is_cell;
    int64_t input_size, hidden_size;
    tensor_lstm_options options; /* which has the fields of every kind */
} tensor_recurrent_settings;

/* Checks the settings. */
TENSOR_PRIVATE tensor_module *tensor_make_recurrent(tensor_recurrent_settings settings);

/* The public call `name`, on a module that must be of that type. Without a cell state, c0 and the resulting c
 * are TENSOR_NONE, as is the output of a cell. */
TENSOR_PRIVATE tensor_lstm_result tensor_call_recurrent(const char *name, const char *type_name,
                                                        tensor_module *m, const tensor_t *input,
                                                        const tensor_t *h0, const tensor_t *c0);

#endif
