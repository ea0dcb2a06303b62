/* The kinds of schedule. Each is a rule, which says how the rate moves on entering an epoch. */
#include "core/constants.h"
#include "ops/arguments.h"
#include "optim/scheduler.h"

/* ---- The rules ---- */

static tensor_lr_move tensor_lr_times(double factor) {
    tensor_lr_move move = {factor, 0, 0};
    return move;
}

static tensor_lr_move tensor_step_rule(const tensor_scheduler_body *scheduler, int64_t epoch) {
    return tensor_lr_times(epoch > 0 && epoch % scheduler->length == 0 ? scheduler->start : 1);
}

static tensor_lr_move tensor_multi_step_rule(const tensor_scheduler_body *scheduler, int64_t epoch) {
    double factor = 1;
    for (size_t i = 0; i < scheduler->milestone_count; i++)
        if (scheduler->milestones[i] == epoch) factor *= scheduler->start;
    return tensor_lr_times(factor);
}

static double tensor_linear_factor(const tensor_scheduler_body *scheduler, int64_t epoch) {
    return (scheduler->start * (double)(scheduler->length - epoch) + scheduler->end * (double)epoch) /
           (double)scheduler->length;
}

static tensor_lr_move tensor_linear_rule(const tensor_scheduler_body *scheduler, int64_t epoch) {
    if (epoch == 0) return tensor_lr_times(scheduler->start);
    if (epoch > scheduler->length) return tensor_lr_times(1);
    return tensor_lr_times(tensor_linear_factor(scheduler, epoch) /
                           tensor_linear_factor(scheduler, epoch - 1));
}

static tensor_lr_move tensor_constant_rule(const tensor_scheduler_body *scheduler, int64_t epoch) {
    if (epoch == 0) return tensor_lr_times(scheduler->start);
    return tensor_lr_times(epoch == scheduler->length ? 1 / scheduler->start : 1);
}

static double tensor_cosine_factor(const tensor_scheduler_body *scheduler, int64_t epoch) {
    return (1 + cos(TENSOR_PI * (double)epoch / (double)scheduler->length)) / 2;
}

/* At the bottom of the curve the rate has nothing left to scale, so it climbs by a part of the initial one.
 */
static tensor_lr_move tensor_cosine_rule(const tensor_scheduler_body *scheduler, int64_t epoch) {
    if (epoch == 0) return tensor_lr_times(1);
    double before = tensor_cosine_factor(scheduler, epoch - 1), now = tensor_cosine_factor(scheduler, epoch);
    tensor_lr_move move = {before > 0 ? now / before : 1, before > 0 ? 0 : now, scheduler->end};
    return move;
}

static tensor_lr_move tensor_lambda_rule(const tensor_scheduler_body *scheduler, int64_t epoch) {
    tensor_callback callback = tensor_callback_begin();
    tensor_lr_move move = {0, scheduler->factor(epoch, scheduler->user), 0};
    tensor_callback_end(callback, isnan(move.of_initial) ? NULL : TENSOR_NONE, "the schedule's function");
    return move;
}

static tensor_lr_move tensor_sequential_rule(const tensor_scheduler_body *scheduler, int64_t epoch) {
    size_t turn = 0;
    while (turn < scheduler->milestone_count && scheduler->milestones[turn] <= epoch)
        turn++;
    if (turn > 0) epoch -= scheduler->milestones[turn - 1];
    const tensor_scheduler_body *part = tensor_scheduler_open(scheduler->parts[turn]);
    tensor_lr_move move = part->rule(part, epoch);
    tensor_lr_move afresh = {0, move.of_current + move.of_initial, move.floor};
    return epoch == 0 ? afresh : move;
}

/* ---- Constructors ---- */

static bool tensor_check_epochs(int64_t epochs, const char *name) {
    return TENSOR_REQUIRE(epochs > 0, TENSOR_ERROR_ARGUMENT, "%s must be at least 1, not %" PRId64, name,
                          epochs);
}

static bool tensor_check_rate(double value, const char *name) {
    return tensor_check_hyper_value(TENSOR_LR, value, name);
}

/* Later epochs divide by it, so it cannot be 0. */
static bool tensor_check_first_factor(double factor, const char *name) {
    return TENSOR_REQUIRE(factor > 0 && factor <= 1, TENSOR_ERROR_ARGUMENT,
                          "%s must be above 0 and at most 1, not %g; tensor_optim_lambda_lr takes any", name,
                          factor);
}

static void *tensor_start_scheduler(tensor_scheduler_body *scheduler, int64_t length, double start,
                                    double end) {
    if (!scheduler) return NULL;
    scheduler->length = length;
    scheduler->start = start;
    scheduler->end = end;
    return tensor_enter_epoch(scheduler, 0) ? tensor_first_handle(scheduler) : NULL;
}

static void *tensor_make_scheduler(tensor_optim *optim, tensor_lr_rule *rule, int64_t length, double start,
                                   double end) {
    return tensor_start_scheduler(tensor_new_scheduler(optim, rule, NULL, 0), length, start, end);
}

tensor_scheduler *tensor_optim_step_lr(tensor_optim *optim, int64_t step_size, double gamma) {
    return TENSOR_CALL_AS(tensor_scheduler,
                          tensor_check_epochs(step_size, "step_size") && tensor_check_rate(gamma, "gamma")
                              ? tensor_make_scheduler(optim, tensor_step_rule, step_size, gamma, 0)
                              : NULL);
}

tensor_scheduler *tensor_optim_exponential_lr(tensor_optim *optim, double gamma) {
    return TENSOR_CALL_AS(tensor_scheduler, tensor_optim_step_lr(optim, 1, gamma));
}

static void *tensor_make_multi_step(tensor_optim *optim, const int64_t *milestones, size_t count,
                                    double gamma) {
    if (!tensor_check_rate(gamma, "gamma")) return NULL;
    return tensor_start_scheduler(tensor_new_scheduler(optim, tensor_multi_step_rule, milestones, count), 0,
                                  gamma, 0);
}

tensor_scheduler *tensor_optim_multi_step_lr(tensor_optim *optim, const int64_t *milestones, size_t count,
                                             double gamma) {
    return TENSOR_CALL_AS(tensor_scheduler, tensor_make_multi_step(optim, milestones, count, gamma));
}

static void *tensor_make_ramp(tensor_optim *optim, double start, double end, int64_t length) {
    bool fits = tensor_check_first_factor(start, "start_factor") &&
                tensor_check_epochs(length, "total_iters") && tensor_check_fraction(end, "end_factor");
    return fits ? tensor_make_scheduler(optim, tensor_linear_rule, length, start, end) : NULL;
}

tensor_scheduler *tensor_optim_linear_lr(tensor_optim *optim, double start_factor, double end_factor,
                                         int64_t total_iters) {
    return TENSOR_CALL_AS(tensor_scheduler, tensor_make_ramp(optim, start_factor, end_factor, total_iters));
}

tensor_scheduler *tensor_optim_constant_lr(tensor_optim *optim, double factor, int64_t total_iters) {
    return TENSOR_CALL_AS(tensor_scheduler,
                          tensor_check_first_factor(factor, "factor") &&
                                  tensor_check_epochs(total_iters, "total_iters")
                              ? tensor_make_scheduler(optim, tensor_constant_rule, total_iters, factor, 0)
                              : NULL);
}

tensor_scheduler *tensor_optim_cosine_annealing_lr(tensor_optim *optim, int64_t t_max, double eta_min) {
    return TENSOR_CALL_AS(tensor_scheduler,
                          tensor_check_epochs(t_max, "t_max") && tensor_check_rate(eta_min, "eta_min")
                              ? tensor_make_scheduler(optim, tensor_cosine_rule, t_max, 0, eta_min)
                              : NULL);
}

static void *tensor_make_lambda(tensor_optim *optim, tensor_lr_factor_fn *factor, void *user,
                                tensor_destroy_fn *destroy) {
    tensor_scheduler_body *scheduler = tensor_new_scheduler(optim, tensor_lambda_rule, NULL, 0);
    if (!scheduler || !TENSOR_REQUIRE(factor, TENSOR_ERROR_ARGUMENT, "the function is NULL")) return NULL;
    scheduler->factor = factor;
    scheduler->user = user;
    if (!tensor_enter_epoch(scheduler, 0)) return NULL;
    scheduler->destroy = destroy;
    return tensor_first_handle(scheduler);
}

tensor_scheduler *tensor_optim_lambda_lr(tensor_optim *optim, tensor_lr_factor_fn *factor, void *user,
                                         tensor_destroy_fn *destroy) {
    return TENSOR_CALL_AS(tensor_scheduler, tensor_make_lambda(optim, factor, user, destroy));
}

static void *tensor_make_sequence(tensor_optim *optim, tensor_scheduler *const *parts, size_t count,
                                  const int64_t *milestones) {
    if (!TENSOR_REQUIRE(parts && count > 0, TENSOR_ERROR_ARGUMENT, "needs at least one scheduler"))
        return NULL;
    tensor_scheduler_body *scheduler =
        tensor_new_scheduler(optim, tensor_sequential_rule, milestones, count - 1);
    if (!scheduler) return NULL;
    for (size_t i = 0; i < count; i++) {
        const tensor_scheduler_body *part = tensor_scheduler_open(parts[i]);
        bool fits = part &&
                    TENSOR_REQUIRE(tensor_is_same(part->optim, optim), TENSOR_ERROR_ARGUMENT,
                                   "scheduler %zu is of another optimizer", i) &&
                    TENSOR_REQUIRE(part->part_count == 0, TENSOR_ERROR_ARGUMENT,
                                   "scheduler %zu is a sequence itself: list its parts instead", i) &&
                    TENSOR_REQUIRE(i < 2 || milestones[i - 2] <= milestones[i - 1], TENSOR_ERROR_ARGUMENT,
                                   "the milestones must be in order, but %" PRId64 " comes before %" PRId64,
                                   milestones[i - 2], milestones[i - 1]);
        if (!fits) return NULL;
        scheduler->parts[scheduler->part_count++] = (tensor_scheduler *)tensor_hold(parts[i]);
    }
    return tensor_enter_epoch(scheduler, 0) ? tensor_first_handle(scheduler) : NULL;
}

tensor_scheduler *tensor_optim_sequential_lr(tensor_optim *optim, tensor_scheduler *const *schedulers,
                                             size_t count, const int64_t *milestones) {
    return TENSOR_CALL_AS(tensor_scheduler, tensor_make_sequence(optim, schedulers, count, milestones));
}
