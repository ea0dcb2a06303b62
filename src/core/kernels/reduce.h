/* Kernels that reduce, scan and normalise along one axis. None is given an empty array. Operands may have any
 * dtypes: elements are converted to `compute`, which is float32, float64 or int64, and results back. */
#ifndef TENSOR_CORE_KERNELS_REDUCE_H
#define TENSOR_CORE_KERNELS_REDUCE_H

#include "core/lines.h"

/* How a line becomes one value. In the extremes, NaN beats every number. */
typedef enum {
    TENSOR_FOLD_SUM,
    TENSOR_FOLD_PRODUCT,
    TENSOR_FOLD_SQUARES, /* the sum of squares; an operand 2 is first subtracted from each line. Floats only
                          */
    TENSOR_FOLD_MAX,     /* an operand 2 receives the index of the first extreme */
    TENSOR_FOLD_MIN
} tensor_fold_kind;

/* Operand 1 receives one value for each line. */
typedef struct {
    tensor_lines lines;
    tensor_fold_kind fold;
    tensor_dtype compute;
    double divisor; /* of a floating result */
    bool root;      /* then takes its square root */
} tensor_reduce_task;

typedef enum {
    TENSOR_SCAN_SUM,
    TENSOR_SCAN_PRODUCT,
    TENSOR_SCAN_LOGSUMEXP, /* floats only */
    TENSOR_SCAN_MAX,       /* operand 2 receives the index of the last extreme so far */
    TENSOR_SCAN_MIN
} tensor_scan_kind;

/* Operand 1 receives the running totals, which are kept in float64 or int64. */
typedef struct {
    tensor_lines lines;
    tensor_scan_kind scan;
} tensor_scan_task;

/* Forward, operand 1 receives the softmax of the source. Backward, the source is that result, operand 2 is
 * its gradient, and operand 1 receives the gradient of the input. All have one floating dtype. */
typedef struct {
    tensor_lines lines;
    bool logarithmic, backward;
} tensor_softmax_task;

/* Cross-entropy against one class for each row. All is contiguous and not empty. Forward, `grad` is NULL: it
 * checks the targets, and `result` receives the loss. Backward, that receives the gradient of the logits. */
typedef struct {
    tensor_dtype dtype; /* float32 or float64 */
    int64_t rows, classes;
    const void *log_probabilities;
    const int64_t *targets;
    int64_t ignored; /* a target whose row has no loss */
    bool reduces;    /* there is one loss, and one gradient of it, rather than one for each row */
    bool averages;   /* over the rows that count */
    const void *grad;
    void *result;
} tensor_cross_entropy_task;

#define TENSOR_REDUCE_KERNELS(X) X(reduce) X(scan) X(softmax)
/* These are optional. */
#define TENSOR_LOSS_KERNELS(X) X(cross_entropy)

#endif
