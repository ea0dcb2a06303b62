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

/* What an optimizer may keep for each element of a parameter. Each starts as 0. */
typedef enum {
    TENSOR_MOMENT_MEAN,     /* of the gradient: Adam, and centered RMSprop */
    TENSOR_MOMENT_SQUARE,   /* the mean of its square: Adam and RMSprop */
    TENSOR_MOMENT_PEAK,     /* the greatest such mean so far: AMSGrad */
    TENSOR_MOMENT_VELOCITY, /* SGD and RMSprop with momentum */
    TENSOR_MOMENT_COUNT
} tensor_moment;

typedef enum { TENSOR_UPDATE_SGD, TENSOR_UPDATE_ADAM, TENSOR_UPDATE_RMSPROP } tensor_update_rule;

/* A parameter, its gradient and at most three moments. */
#define TENSOR_UPDATE_OPERANDS 5

/* Operand 0 is the parameter. Operand 1 is its gradient, of any floating dtype, and is only read. The moments
 * follow, in the parameter's compute dtype. */
typedef struct {
    tensor_plan plan;
    double step_size;     /* the learning rate; for Adam, over the mean's bias correction */
    double inverse_scale; /* for Adam, 1 / sqrt of the square's bias correction */
    double intake;        /* the share of a step that joins the velocity: 1 - dampening, but 1 at first */
} tensor_update_item;

/* An optimizer's step, for many floating parameters at once. cpu/fused/update_formula.inc defines it. */
typedef struct {
    tensor_update_rule rule;
    const tensor_update_item *items;
    size_t count;
    int operand_of[TENSOR_MOMENT_COUNT]; /* in each item's plan; 0 for a moment that is not kept */
    bool maximize, nesterov;
    double shrink;       /* first multiplies the parameter, as in AdamW */
    double weight_decay; /* times the parameter, is added to the gradient */
    double beta1, beta2; /* what a step leaves of the mean and of the square; RMSprop's alpha is both */
    double momentum;     /* and of the velocity */
    double eps;
} tensor_update_task;

#define TENSOR_FUSED_KERNELS(X) X(lstm_cell) X(lstm_cell_backward) X(update)

#endif
