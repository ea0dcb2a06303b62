/* Fused kernels for layers, losses and optimizers. */
#ifndef TENSOR_CORE_KERNELS_FUSED_H
#define TENSOR_CORE_KERNELS_FUSED_H

#include "core/plan.h"

/* One step of an LSTM. Every array is contiguous, and float32 or float64. States are [batch, hidden]; gates
 * are [batch, 4, hidden], in the order input, forget, candidate, output. */
typedef struct {
    tensor_dtype dtype;
    int64_t batch, hidden;
    void *gates; /* their sums, which are replaced by their activations */
    const void *cell_before;
    void *cell; /* may be `cell_before` */
    void *output;
} tensor_lstm_cell_task;

typedef struct {
    tensor_lstm_cell_task forward; /* as that left it; only read, and without its output */
    const void *grad_output;
    const void *grad_recurrent; /* what the next step adds to `grad_output` */
    void *grad_cell;            /* of `cell`, which is replaced by that of `cell_before` */
    void *grad_gates;           /* of their sums */
} tensor_lstm_cell_backward_task;

/* A rule's value is the number of state tensors that it keeps for each parameter. */
typedef enum { TENSOR_UPDATE_SGD, TENSOR_UPDATE_MOMENTUM, TENSOR_UPDATE_ADAM } tensor_update_rule;

/* The operands are the parameter, its gradient, and then its state, which has the parameter's compute dtype.
 */
typedef struct {
    tensor_plan plan;
    double step_size;     /* the learning rate; for Adam, over the first moment's bias correction */
    double inverse_scale; /* for Adam, 1 / sqrt of the second moment's bias correction */
} tensor_update_item;

/* An optimizer's step, for many floating parameters at once. It cannot fail. */
typedef struct {
    tensor_update_rule rule;
    const tensor_update_item *items;
    size_t count;
    double shrink;       /* first multiplies the parameter, as in AdamW */
    double weight_decay; /* times the parameter, is added to the gradient */
    double beta1;        /* or the momentum */
    double beta2, eps;
} tensor_update_task;

#define TENSOR_FUSED_KERNELS(X) X(lstm_cell) X(lstm_cell_backward) X(update)

#endif
