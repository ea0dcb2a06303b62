/* The object behind a tensor_optim handle. */
#ifndef TENSOR_OPTIM_OPTIM_H
#define TENSOR_OPTIM_OPTIM_H

#include "core/body.h"
#include "core/kernels/fused.h"
#include "core/table.h"
#include "optim/api/optim.h"

#define TENSOR_HYPER_COUNT (TENSOR_MAXIMIZE + 1)

typedef struct {
    const char *name;
    tensor_update_rule rule;
    bool decouples_decay;
    unsigned hypers;                               /* a bit for each that it has */
    const char *moment_names[TENSOR_MOMENT_COUNT]; /* in a state; NULL for one that it never keeps */
} tensor_optim_method;

typedef struct {
    tensor_t *parameter;                    /* held */
    tensor_t *moments[TENSOR_MOMENT_COUNT]; /* held; NULL until a step needs them */
    int64_t steps;                          /* that have advanced any of them */
} tensor_optim_slot;

/* The slots follow it in the same block. */
typedef struct {
    tensor_object object;
    double hypers[TENSOR_HYPER_COUNT]; /* 0 for those that the method lacks */
    tensor_optional initial_lr;        /* given once a scheduler has seen it */
    tensor_optim_slot *slots;
    size_t count;
} tensor_optim_group;

typedef struct {
    tensor_object object;
    const tensor_optim_method *method;
    double defaults[TENSOR_HYPER_COUNT]; /* for the next group */
    tensor_table groups;
    size_t parameter_count; /* in all groups */
    struct {
        uint64_t round; /* in which a scaler last unscaled its gradients; the rest is about that one */
        bool overflowed, stepped;
    } scaling;
} tensor_optim_body;

/* NULL, with an error, for anything but an optimizer. */
TENSOR_PRIVATE tensor_optim_body *tensor_optim_open(const tensor_optim *optim);

TENSOR_INLINE tensor_optim_group *tensor_optim_group_at(const tensor_optim_body *optim, size_t group) {
    return (tensor_optim_group *)((tensor_handle *)optim->groups.entries[group].value)->object;
}

/* "weight_decay": its name in a state. */
TENSOR_PRIVATE const char *tensor_hyper_key(tensor_hyper which);
/* Raises if the setting cannot have this value. `name` is what the message calls it. */
TENSOR_PRIVATE bool tensor_check_hyper_value(tensor_hyper which, double value, const char *name);
/* Whether a step with these settings needs the moment. */
TENSOR_PRIVATE bool tensor_keeps_moment(const tensor_optim_method *method, const double *hypers, int moment);
/* Zeros in the layout, and on the device, of the parameter. */
TENSOR_PRIVATE tensor_t *tensor_new_moment(const tensor_t *parameter);
/* Makes the slot hold these in place of its own. Any may be NULL, or the one that it has. */
TENSOR_PRIVATE void tensor_replace_moments(tensor_optim_slot *slot, tensor_t *const *moments);

/* tensor_optim_step during a capture: leaves the step to each replay. */
TENSOR_PRIVATE bool tensor_optim_defer_step(tensor_optim *handle);

/* The floating tensors of a dictionary, each once, for as long as the scope. Refuses a state dict and
 * buffers. */
TENSOR_PRIVATE const tensor_table *tensor_trainable_tensors(const tensor_dict *dict);

#endif
