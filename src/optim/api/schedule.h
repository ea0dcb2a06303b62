/* ---- Schedules -----------------------------------------------------------------------------------------
 *
 * A scheduler moves the learning rate of each of its optimizer's groups. Making one sets the rate for epoch
 * 0, and each tensor_scheduler_step, which comes after the optimizer's, that for the next. An epoch is just
 * one such step, so it may be a single batch. All but the lambda and the sequence work on the rate as they
 * find it, so several on one optimizer compound. A group's initial rate is the one that it had when a
 * scheduler first saw it. */
#ifndef TENSOR_OPTIM_API_SCHEDULE_H
#define TENSOR_OPTIM_API_SCHEDULE_H

#include "base/api/lifetime.h"
#include "optim/api/optim.h"

typedef struct tensor_scheduler tensor_scheduler;

/* Multiplies by `gamma` every `step_size` epochs, at each milestone, or every epoch. */
TENSOR_API tensor_scheduler *tensor_optim_step_lr(tensor_optim *optim, int64_t step_size, double gamma);
TENSOR_API tensor_scheduler *tensor_optim_multi_step_lr(tensor_optim *optim, const int64_t *milestones,
                                                        size_t count, double gamma);
TENSOR_API tensor_scheduler *tensor_optim_exponential_lr(tensor_optim *optim, double gamma);
/* A warm-up: a factor that goes in a line from the start, which is above 0, to the end, and stays there. */
TENSOR_API tensor_scheduler *tensor_optim_linear_lr(tensor_optim *optim, double start_factor,
                                                    double end_factor, int64_t total_iters);
/* A factor, above 0, for the first `total_iters` epochs. */
TENSOR_API tensor_scheduler *tensor_optim_constant_lr(tensor_optim *optim, double factor,
                                                      int64_t total_iters);
/* Half a cosine, down to `eta_min` at epoch `t_max`. After that it climbs again. */
TENSOR_API tensor_scheduler *tensor_optim_cosine_annealing_lr(tensor_optim *optim, int64_t t_max,
                                                              double eta_min);
/* The initial rate times what `factor` returns. It fails by returning NaN. */
typedef double tensor_lr_factor_fn(int64_t epoch, void *user);
TENSOR_API tensor_scheduler *tensor_optim_lambda_lr(tensor_optim *optim, tensor_lr_factor_fn *factor,
                                                    void *user, tensor_destroy_fn *destroy);
/* Runs `count` schedulers of this optimizer in turn, each from its epoch 0 and the initial rate. The count -
 * 1 milestones are the epochs at which the next takes over. Step only the sequence, which holds no other. */
TENSOR_API tensor_scheduler *tensor_optim_sequential_lr(tensor_optim *optim,
                                                        tensor_scheduler *const *schedulers, size_t count,
                                                        const int64_t *milestones);

TENSOR_API bool tensor_scheduler_step(tensor_scheduler *scheduler);
/* The number of steps so far. tensor_optim_get gives the rate. */
TENSOR_API int64_t tensor_scheduler_last_epoch(const tensor_scheduler *scheduler);

/* The epoch, and the rate of each group. Loading restores both, or changes nothing; the arguments that the
 * scheduler was made with stay as they are. */
TENSOR_API tensor_dict *tensor_scheduler_state_dict(const tensor_scheduler *scheduler);
TENSOR_API bool tensor_scheduler_load_state_dict(tensor_scheduler *scheduler, const tensor_dict *state);

#endif
