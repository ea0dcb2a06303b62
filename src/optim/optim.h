/* The object behind a tensor_optim handle. */
#ifndef TENSOR_OPTIM_OPTIM_H
#define TENSOR_OPTIM_OPTIM_H

#include "core/body.h"
#include "core/table.h"
#include "optim/api/optim.h"

#define TENSOR_HYPER_COUNT (TENSOR_EPS + 1)
#define TENSOR_MAX_MOMENTS 2

typedef enum { TENSOR_OPTIM_SGD, TENSOR_OPTIM_ADAM, TENSOR_OPTIM_ADAMW } tensor_optim_method;

typedef struct {
    tensor_t *parameter;                   /* held */
    tensor_t *moments[TENSOR_MAX_MOMENTS]; /* held; NULL until a step needs them */
    int64_t steps;                         /* in which it had a gradient */
} tensor_optim_slot;

/* The slots follow it in the same block. */
typedef struct {
    tensor_object object;
    double hypers[TENSOR_HYPER_COUNT];
    tensor_optim_method method;
    tensor_optim_slot *slots;
    size_t count;
} tensor_optim_body;

/* NULL, with an error, for anything but an optimizer. */
TENSOR_PRIVATE tensor_optim_body *tensor_optim_open(const tensor_optim *optim);

/* The floating tensors of a dictionary, each once and without a module's buffers. It lasts with the scope. */
TENSOR_PRIVATE const tensor_table *tensor_trainable_tensors(const tensor_dict *dict);

#endif
