/* Learning-rate schedules. The values follow from each one's formula. */
#include "support.h"

static tensor_optim *new_optimizer(void) {
    tensor_dict *parameters = tensor_dict_new();
    tensor_dict_set(parameters, "w", variable("0"));
    return tensor_optim_sgd(parameters, 8);
}

/* The rate in each of the next six epochs. */
static tensor_t *rates(const tensor_optim *optim, tensor_scheduler *scheduler) {
    double found[6];
    for (int epoch = 0; epoch < COUNT_OF(found); epoch++) {
        found[epoch] = tensor_optim_get(optim, TENSOR_LR);
        if (!tensor_scheduler_step(scheduler)) return NULL;
    }
    return tensor_from_data(found, TENSOR_DIMS(COUNT_OF(found)), TENSOR_FLOAT64);
}

#define ASSERT_RATES(literal, scheduler)                                       \
    do {                                                                       \
        tensor_optim *optim = new_optimizer();                                 \
        ASSERT_CLOSE(literal, TENSOR_FLOAT64, rates(optim, scheduler), 1e-12); \
    } while (0)

static double quarters(int64_t epoch, void *user) {
    (void)user;
    return (double)epoch / 4;
}

static tensor_scheduler *warm_up_then_cosine(tensor_optim *optim) {
    tensor_scheduler *parts[] = {tensor_optim_linear_lr(optim, 0.5, 1, 2),
                                 tensor_optim_cosine_annealing_lr(optim, 3, 0)};
    return tensor_optim_sequential_lr(optim, parts, 2, (int64_t[]){2});
}

TEST each_kind_follows_its_formula(void) {
    const int64_t milestones[] = {4, 1, 4};
    ASSERT_RATES("[8, 8, 4, 4, 2, 2]", tensor_optim_step_lr(optim, 2, 0.5));
    ASSERT_RATES("[8, 4, 4, 4, 1, 1]", tensor_optim_multi_step_lr(optim, milestones, 3, 0.5));
    ASSERT_RATES("[8, 4, 2, 1, 0.5, 0.25]", tensor_optim_exponential_lr(optim, 0.5));
    ASSERT_RATES("[2, 4, 6, 8, 8, 8]", tensor_optim_linear_lr(optim, 0.25, 1, 3));
    ASSERT_RATES("[8, 4, 0, 0, 0, 0]", tensor_optim_linear_lr(optim, 1, 0, 2));
    ASSERT_RATES("[2, 2, 8, 8, 8, 8]", tensor_optim_constant_lr(optim, 0.25, 2));
    ASSERT_RATES("[8, 7, 5, 4, 5, 7]", tensor_optim_cosine_annealing_lr(optim, 3, 4));
    ASSERT_RATES("[0, 2, 4, 6, 8, 10]", tensor_optim_lambda_lr(optim, quarters, NULL, NULL));
    ASSERT_RATES("[4, 6, 8, 6, 2, 0]", warm_up_then_cosine(optim));
    PASS();
}

TEST a_later_group_joins_in(void) {
    tensor_optim *optim = new_optimizer();
    tensor_scheduler *scheduler = tensor_optim_lambda_lr(optim, quarters, NULL, NULL);
    ASSERT(
        tensor_optim_group_set(optim, tensor_optim_add_param_group(optim, tensor_dict_new()), TENSOR_LR, 2));
    ASSERT(tensor_scheduler_step(scheduler) && tensor_scheduler_step(scheduler));
    ASSERT(tensor_optim_group_get(optim, 0, TENSOR_LR) == 4 &&
           tensor_optim_group_get(optim, 1, TENSOR_LR) == 1);
    PASS();
}

static double given_factor(int64_t epoch, void *factor) {
    (void)epoch;
    return *(double *)factor;
}

static void forget_factor(void *factor) {
    *(double *)factor = 99;
}

TEST a_failed_step_changes_nothing(void) {
    tensor_optim *optim = new_optimizer();
    double factor = NAN;
    ASSERT_FAILS(tensor_optim_lambda_lr(optim, given_factor, &factor, forget_factor), TENSOR_ERROR_USER,
                 "the schedule's function");
    ASSERT(isnan(factor));
    factor = 0.5;
    tensor_scheduler *scheduler = tensor_optim_lambda_lr(optim, given_factor, &factor, forget_factor);
    factor = -1;
    ASSERT_FAILS(tensor_scheduler_step(scheduler), TENSOR_ERROR_ARGUMENT, "the scheduled rate");
    ASSERT(tensor_scheduler_last_epoch(scheduler) == 0 && tensor_optim_get(optim, TENSOR_LR) == 4);
    tensor_release(scheduler);
    ASSERT_EQ(99, factor);
    PASS();
}

TEST checks_its_arguments(void) {
    tensor_optim *optim = new_optimizer();
    ASSERT_FAILS(tensor_optim_step_lr(optim, 0, 0.5), TENSOR_ERROR_ARGUMENT, "step_size");
    ASSERT_FAILS(tensor_optim_exponential_lr(optim, -1), TENSOR_ERROR_ARGUMENT, "gamma");
    ASSERT_FAILS(tensor_optim_multi_step_lr(optim, NULL, 2, 0.5), TENSOR_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(tensor_optim_linear_lr(optim, 0, 1, 5), TENSOR_ERROR_ARGUMENT, "start_factor");
    ASSERT_FAILS(tensor_optim_cosine_annealing_lr(optim, 0, 0), TENSOR_ERROR_ARGUMENT, "t_max");
    ASSERT_FAILS(tensor_optim_lambda_lr(optim, NULL, NULL, NULL), TENSOR_ERROR_ARGUMENT, "NULL");
    ASSERT_EQ(8, tensor_optim_get(optim, TENSOR_LR));

    tensor_scheduler *own = tensor_optim_step_lr(optim, 1, 1), *parts[] = {own, own, own};
    ASSERT_FAILS(tensor_optim_sequential_lr(optim, parts, 3, (int64_t[]){5, 2}), TENSOR_ERROR_ARGUMENT,
                 "5 comes before 2");
    ASSERT_FAILS(tensor_optim_sequential_lr(new_optimizer(), parts, 1, NULL), TENSOR_ERROR_ARGUMENT,
                 "another optimizer");
    ASSERT_FAILS(tensor_optim_sequential_lr(optim, parts, 0, NULL), TENSOR_ERROR_ARGUMENT, "at least one");
    parts[0] = tensor_optim_sequential_lr(optim, parts, 1, NULL);
    ASSERT_FAILS(tensor_optim_sequential_lr(optim, parts, 1, NULL), TENSOR_ERROR_ARGUMENT,
                 "a sequence itself");
    PASS();
}

SUITE(schedules) {
    isolate_tests();
    RUN_TEST(each_kind_follows_its_formula);
    RUN_TEST(a_later_group_joins_in);
    RUN_TEST(a_failed_step_changes_nothing);
    RUN_TEST(checks_its_arguments);
}

TEST_PROGRAM(schedules)
