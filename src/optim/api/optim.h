/* ---- Optimizers ----------------------------------------------------------------------------------------
 *
 * An optimizer refers to the tensors that its dictionary held when it was made, each once. It steps those
 * that have a gradient, and never what a module listed as a buffer. Unlike PyTorch's, it follows its
 * parameters through a cast or a move, and keeps its state in float32 at least. */
#ifndef TENSOR_OPTIM_API_OPTIM_H
#define TENSOR_OPTIM_API_OPTIM_H

#include "core/api/dict.h"

typedef struct tensor_optim tensor_optim;

typedef enum {
    TENSOR_LR,
    TENSOR_MOMENTUM,     /* SGD: 0 */
    TENSOR_WEIGHT_DECAY, /* SGD and Adam: 0. AdamW: 0.01 */
    TENSOR_BETA1,        /* Adam and AdamW: 0.9 */
    TENSOR_BETA2,        /* 0.999 */
    TENSOR_EPS           /* 1e-8 */
} tensor_hyper;

/* Pass tensor_module_parameters: a state dict is detached, so nothing in it ever has a gradient. */
TENSOR_API tensor_optim *tensor_optim_sgd(const tensor_dict *parameters, double lr);
TENSOR_API tensor_optim *tensor_optim_adam(const tensor_dict *parameters, double lr);
TENSOR_API tensor_optim *tensor_optim_adamw(const tensor_dict *parameters, double lr);
/* At any time. A setting that this optimizer lacks is an error. */
TENSOR_API bool tensor_optim_set(tensor_optim *optim, tensor_hyper which, double value);
TENSOR_API double tensor_optim_get(const tensor_optim *optim, tensor_hyper which);
/* Leaves the parameters without gradients. */
TENSOR_API bool tensor_optim_zero_grad(tensor_optim *optim);
/* Updates all of the parameters, or none. */
TENSOR_API bool tensor_optim_step(tensor_optim *optim);

/* Scales the gradients so that their joint 2-norm is at most `max_norm`, and returns that norm as it was: a
 * 0-dim tensor, float32 at least. */
TENSOR_API tensor_t *tensor_clip_grad_norm_(const tensor_dict *parameters, double max_norm);

#endif
