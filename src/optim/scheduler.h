/* The object behind a tensor_scheduler handle. */
#ifndef TENSOR_OPTIM_SCHEDULER_H
#define TENSOR_OPTIM_SCHEDULER_H

#include "optim/api/schedule.h"
#include "optim/optim.h"

/* A group's new rate is floor + of_current * (its rate - floor) + of_initial * (its initial rate - floor). */
typedef struct {
    double of_current, of_initial, floor;
} tensor_lr_move;

typedef struct tensor_scheduler_body tensor_scheduler_body;
/* Fails with a move that holds a NaN. */
typedef tensor_lr_move tensor_lr_rule(const tensor_scheduler_body *scheduler, int64_t epoch);

/* The milestones and then the parts follow it in the same block. */
struct tensor_scheduler_body {
    tensor_object object;
    tensor_lr_rule *rule;
    tensor_optim *optim; /* held */
    int64_t epoch;

    int64_t length;    /* a step size, total_iters or t_max */
    double start, end; /* a gamma, factors, or eta_min */
    int64_t *milestones;
    size_t milestone_count;
    tensor_scheduler **parts; /* held */
    size_t part_count;
    tensor_lr_factor_fn *factor;
    void *user;
    tensor_destroy_fn *destroy;
};

/* NULL, with an error, for anything but a scheduler. */
TENSOR_PRIVATE tensor_scheduler_body *tensor_scheduler_open(const tensor_scheduler *scheduler);
/* With room for one more part than it has milestones. It has not yet entered epoch 0. */
TENSOR_PRIVATE tensor_scheduler_body *tensor_new_scheduler(tensor_optim *optim, tensor_lr_rule *rule,
                                                           const int64_t *milestones, size_t count);
/* Moves the rate of every group, or of none. */
TENSOR_PRIVATE bool tensor_enter_epoch(tensor_scheduler_body *scheduler, int64_t epoch);

#endif
