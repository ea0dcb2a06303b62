/* ---- Optimizers ----------------------------------------------------------------------------------------
 *
 * An optimizer refers to the tensors that its dictionary held when it was made, each once. It steps those
 * that have a gradient, and refuses a module's state dict and its list of buffers. Unlike PyTorch's, it
 * follows its parameters through a cast or a move, and keeps its state in float32 at least. */
#ifndef TENSOR_OPTIM_API_OPTIM_H
#define TENSOR_OPTIM_API_OPTIM_H

#include "core/api/dict.h"

typedef struct tensor_optim tensor_optim;

/* The settings, with the optimizers that have each and its default. */
typedef enum {
    TENSOR_LR,
    TENSOR_MOMENTUM,     /* SGD, RMSprop: 0 */
    TENSOR_WEIGHT_DECAY, /* AdamW: 0.01. The others: 0 */
    TENSOR_BETA1,        /* Adam, AdamW: 0.9 */
    TENSOR_BETA2,        /* Adam, AdamW: 0.999 */
    TENSOR_EPS,          /* Adam, AdamW, RMSprop: 1e-8 */
    TENSOR_DAMPENING,    /* SGD: 0 */
    TENSOR_ALPHA,        /* RMSprop: 0.99 */
    /* These four are true or false, and false at first. */
    TENSOR_NESTEROV, /* SGD; a step then needs momentum, and no dampening */
    TENSOR_AMSGRAD,  /* Adam, AdamW */
    TENSOR_CENTERED, /* RMSprop */
    TENSOR_MAXIMIZE
} tensor_hyper;

/* Pass tensor_module_parameters: a state dict is detached, so nothing in it ever has a gradient. */
TENSOR_API tensor_optim *tensor_optim_sgd(const tensor_dict *parameters, double lr);
TENSOR_API tensor_optim *tensor_optim_adam(const tensor_dict *parameters, double lr);
TENSOR_API tensor_optim *tensor_optim_adamw(const tensor_dict *parameters, double lr);
TENSOR_API tensor_optim *tensor_optim_rmsprop(const tensor_dict *parameters, double lr);
/* At any time, for every group and for those to come. A setting that this optimizer lacks is an error. */
TENSOR_API bool tensor_optim_set(tensor_optim *optim, tensor_hyper which, double value);
/* That of group 0. */
TENSOR_API double tensor_optim_get(const tensor_optim *optim, tensor_hyper which);
/* Leaves the parameters without gradients. */
TENSOR_API bool tensor_optim_zero_grad(tensor_optim *optim);
/* Updates all of the parameters, or none. */
TENSOR_API bool tensor_optim_step(tensor_optim *optim);

/* A group has settings of its own. The constructor's parameters are group 0; this adds another, which may be
 * empty, and returns its number, or -1. No parameter may be in two groups. */
TENSOR_API int64_t tensor_optim_add_param_group(tensor_optim *optim, const tensor_dict *parameters);
TENSOR_API int64_t tensor_optim_group_count(const tensor_optim *optim);
TENSOR_API bool tensor_optim_group_set(tensor_optim *optim, int64_t group, tensor_hyper which, double value);
TENSOR_API double tensor_optim_group_get(const tensor_optim *optim, int64_t group, tensor_hyper which);

/* The settings, and what each parameter has gathered. The latter shares the optimizer's memory, so save it
 * before the next step. */
TENSOR_API tensor_dict *tensor_optim_state_dict(const tensor_optim *optim);
/* Copies a state in, settings included, or else changes nothing. The optimizer must be of the same kind, with
 * the same groups. As in PyTorch, parameters are matched by their order. */
TENSOR_API bool tensor_optim_load_state_dict(tensor_optim *optim, const tensor_dict *state);

/* Scales the gradients so that their joint norm is at most `max_norm`, and returns that norm as it was: a
 * 0-dim tensor, float32 at least. */
TENSOR_API tensor_t *tensor_clip_grad_norm_(const tensor_dict *parameters, double max_norm);

typedef struct {
    tensor_optional norm_type; /* 2; INFINITY is the largest magnitude */
    bool error_if_nonfinite;   /* fail, and change nothing, if the norm is NaN or infinite */
} tensor_clip_grad_norm_options;

TENSOR_API tensor_t *tensor_clip_grad_norm_with_(const tensor_dict *parameters, double max_norm,
                                                 const tensor_clip_grad_norm_options *options);
/* Clamps each element of each gradient to at most this magnitude. */
TENSOR_API bool tensor_clip_grad_value_(const tensor_dict *parameters, double clip_value);

#endif
