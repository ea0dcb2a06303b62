/* Saving and resuming a run: the states of optimizers, schedulers, scalers and generators. */
#define _POSIX_C_SOURCE 200809L
#include "scratch.h"

#define SAMPLES 12
#define BATCH 4
#define EPOCHS 6

typedef struct {
    tensor_optim *(*make_optimizer)(const tensor_dict *parameters, double lr);
    tensor_hyper which; /* one setting that is not the default */
    double value;
    tensor_dtype parameters, autocast;
} recipe;

typedef struct {
    const recipe *recipe;
    tensor_module *net;
    tensor_optim *optim;
    tensor_scheduler *scheduler;
    tensor_grad_scaler *scaler;
    tensor_generator *shuffler;
} run;

static run start_run(const recipe *plan, uint64_t seed) {
    tensor_manual_seed(seed);
    tensor_module *body = tensor_nn_linear(3, 20, true), *head = tensor_nn_linear(20, 3, true);
    run made = {.recipe = plan};
    made.net = tensor_module_to(
        tensor_nn_sequential(TENSOR_MODULES(body, tensor_nn_relu(), tensor_nn_dropout(0.3), head)),
        plan->parameters);
    made.optim = plan->make_optimizer(tensor_module_parameters(body), 0.05);
    tensor_optim_set(made.optim, plan->which, plan->value);
    tensor_optim_group_set(made.optim,
                           tensor_optim_add_param_group(made.optim, tensor_module_parameters(head)),
                           TENSOR_LR, 0.02);
    tensor_scheduler *parts[] = {tensor_optim_linear_lr(made.optim, 0.1, 1, 7),
                                 tensor_optim_cosine_annealing_lr(made.optim, 12, 1e-3)};
    made.scheduler = tensor_optim_sequential_lr(made.optim, parts, 2, (int64_t[]){7});
    tensor_grad_scaler_options scaling = {
        .init_scale = 0x1p18, .growth_interval = 4, .disabled = plan->autocast != TENSOR_FLOAT16};
    made.scaler = tensor_grad_scaler_new(&scaling);
    made.shuffler = tensor_generator_manual_seed(tensor_generator_new(), seed);
    return made;
}

static bool train_epoch(const run *job) {
    tensor_t *x =
        tensor_to(tensor_sin(counting(TENSOR_DIMS(SAMPLES, 3), TENSOR_FLOAT32)), job->recipe->parameters);
    tensor_t *order = tensor_randperm_with(SAMPLES, TENSOR_INT64, &(tensor_random_options){job->shuffler});
    for (int64_t first = 0; first < SAMPLES; first += BATCH) {
        tensor_t *batch = tensor_index_select(x, 0, tensor_narrow(order, 0, first, BATCH));
        tensor_set_autocast(job->recipe->autocast);
        tensor_t *loss =
            tensor_cross_entropy(tensor_module_forward(job->net, batch), tensor_argmax_dim(batch, 1, false));
        tensor_set_autocast(TENSOR_DEFAULT);
        if (!tensor_optim_zero_grad(job->optim) ||
            !tensor_backward(tensor_grad_scaler_scale(job->scaler, loss)) ||
            !tensor_grad_scaler_step(job->scaler, job->optim) || !tensor_grad_scaler_update(job->scaler) ||
            !tensor_scheduler_step(job->scheduler))
            return false;
    }
    return true;
}

static tensor_dict *checkpoint_of(const run *job) {
    tensor_dict *all = tensor_dict_new();
    bool whole = tensor_dict_add_dict(all, "model", tensor_module_state_dict(job->net)) &&
                 tensor_dict_add_dict(all, "optimizer", tensor_optim_state_dict(job->optim)) &&
                 tensor_dict_add_dict(all, "scheduler", tensor_scheduler_state_dict(job->scheduler)) &&
                 tensor_dict_add_dict(all, "scaler", tensor_grad_scaler_state_dict(job->scaler)) &&
                 tensor_dict_set(all, "rng", tensor_get_rng_state()) &&
                 tensor_dict_set(all, "shuffler", tensor_generator_get_state(job->shuffler));
    return whole ? all : NULL;
}

static bool resume(const run *job, const tensor_dict *all) {
    return tensor_module_load_state_dict(job->net, tensor_dict_get_dict(all, "model"), true) &&
           tensor_optim_load_state_dict(job->optim, tensor_dict_get_dict(all, "optimizer")) &&
           tensor_scheduler_load_state_dict(job->scheduler, tensor_dict_get_dict(all, "scheduler")) &&
           tensor_grad_scaler_load_state_dict(job->scaler, tensor_dict_get_dict(all, "scaler")) &&
           tensor_set_rng_state(tensor_dict_get(all, "rng")) &&
           tensor_generator_set_state(job->shuffler, tensor_dict_get(all, "shuffler"));
}

/* A copy that shares no memory. */
static tensor_dict *through_a_file(const tensor_dict *dict) {
    const char *path = scratch("checkpoint");
    tensor_dict *loaded = tensor_save_safetensors(path, dict) ? tensor_load_safetensors(path) : NULL;
    remove(path);
    return loaded;
}

/* NaN equals nothing, so runs that blow up do not pass. */
static bool identical(const tensor_dict *a, const tensor_dict *b) {
    bool same = a && b && tensor_dict_count(a) == tensor_dict_count(b);
    for (int64_t i = 0; same && i < tensor_dict_count(a); i++) {
        const tensor_t *left = tensor_dict_get(a, tensor_dict_name(a, i)),
                       *right = tensor_dict_get(b, tensor_dict_name(a, i));
        same = tensor_dtype_of(left) == tensor_dtype_of(right) && tensor_equal(left, right);
    }
    return same;
}

static const recipe recipes[] = {
    {tensor_optim_adamw, TENSOR_AMSGRAD, true, TENSOR_FLOAT32, TENSOR_DEFAULT},
    {tensor_optim_adam, TENSOR_WEIGHT_DECAY, 0.01, TENSOR_FLOAT16, TENSOR_DEFAULT},
    {tensor_optim_rmsprop, TENSOR_CENTERED, true, TENSOR_BFLOAT16, TENSOR_DEFAULT},
    {tensor_optim_sgd, TENSOR_MOMENTUM, 0.9, TENSOR_FLOAT64, TENSOR_DEFAULT},
    {tensor_optim_sgd, TENSOR_WEIGHT_DECAY, 0.01, TENSOR_FLOAT32, TENSOR_BFLOAT16},
    {tensor_optim_adamw, TENSOR_BETA1, 0.8, TENSOR_FLOAT32, TENSOR_FLOAT16},
};

TEST a_run_resumed_at_any_epoch_is_identical_to_an_unbroken_one(void) {
    for (const recipe *plan = recipes; plan < recipes + COUNT_OF(recipes); plan++) {
        run unbroken = start_run(plan, 1);
        tensor_dict *files[EPOCHS];
        for (int epoch = 0; epoch < EPOCHS; epoch++) {
            files[epoch] = through_a_file(checkpoint_of(&unbroken));
            ASSERT(train_epoch(&unbroken));
        }
        tensor_dict *end = checkpoint_of(&unbroken);
        ASSERT(
            !identical(tensor_dict_get_dict(end, "model"), tensor_dict_get_dict(files[EPOCHS - 1], "model")));

        for (int broken_at = 0; broken_at < EPOCHS; broken_at++) {
            run resumed = start_run(plan, 2);
            ASSERT(train_epoch(&resumed) && resume(&resumed, files[broken_at]));
            for (int epoch = broken_at; epoch < EPOCHS; epoch++)
                ASSERT(train_epoch(&resumed));
            ASSERT(identical(end, checkpoint_of(&resumed)));
        }
    }
    PASS();
}

TEST a_setting_switched_on_just_before_the_save_survives_it(void) {
    const recipe plan = {tensor_optim_rmsprop, TENSOR_EPS, 1e-3, TENSOR_FLOAT32, TENSOR_DEFAULT};
    run resumed = start_run(&plan, 2), unbroken = start_run(&plan, 1);
    ASSERT(train_epoch(&unbroken) && tensor_optim_set(unbroken.optim, TENSOR_MOMENTUM, 0.5));
    tensor_dict *file = through_a_file(checkpoint_of(&unbroken));
    ASSERT(train_epoch(&unbroken));
    tensor_dict *end = checkpoint_of(&unbroken);
    ASSERT(resume(&resumed, file) && train_epoch(&resumed) && identical(end, checkpoint_of(&resumed)));
    PASS();
}

/* ---- The layout of version 1, spelled out. Files like these must load in every later release. ---- */

/* Pairs of a name and a literal, up to a NULL. A literal with a point is float64, and any other int64. */
static tensor_dict *written(const char *const *pairs) {
    tensor_dict *dict = tensor_dict_new();
    for (; *pairs; pairs += 2)
        tensor_dict_set(dict, pairs[0], strchr(pairs[1], '.') ? doubles(pairs[1]) : int64s(pairs[1]));
    return dict;
}

/* clang-format off */
static const char *const sgd_state[] = {
    "SGD.version", "1",                   "param_groups.count", "1",
    "param_groups.0.count", "1",          "param_groups.0.lr", "0.5",
    "param_groups.0.initial_lr", "2.0",   "param_groups.0.momentum", "0.5",
    "param_groups.0.weight_decay", "0.0", "param_groups.0.dampening", "0.5",
    "param_groups.0.nesterov", "0.0",     "param_groups.0.maximize", "1.0",
    "state.0.step", "3",                  "state.0.momentum_buffer", "[4.0, 8.0]", NULL};
static const char *const adam_state[] = {
    "Adam.version", "1",                  "param_groups.count", "1",
    "param_groups.0.count", "1",          "param_groups.0.lr", "0.5",
    "param_groups.0.weight_decay", "0.0", "param_groups.0.beta1", "0.5",
    "param_groups.0.beta2", "0.0",        "param_groups.0.eps", "0.0",
    "param_groups.0.amsgrad", "1.0",      "param_groups.0.maximize", "0.0",
    "state.0.step", "1",                  "state.0.exp_avg", "[1.0, 4.0]",
    "state.0.exp_avg_sq", "[9.0, 9.0]",   "state.0.max_exp_avg_sq", "[1.0, 16.0]", NULL};
static const char *const rmsprop_state[] = {
    "RMSprop.version", "1",               "param_groups.count", "1",
    "param_groups.0.count", "1",          "param_groups.0.lr", "1.0",
    "param_groups.0.momentum", "0.5",     "param_groups.0.weight_decay", "0.0",
    "param_groups.0.eps", "0.0",          "param_groups.0.alpha", "0.5",
    "param_groups.0.centered", "1.0",     "param_groups.0.maximize", "0.0",
    "state.0.step", "7",                  "state.0.grad_avg", "[0.0, -2.0]",
    "state.0.square_avg", "[6.0, 28.0]",  "state.0.momentum_buffer", "[2.0, 4.0]", NULL};
static const char *const scheduler_state[] = {
    "LRScheduler.version", "1", "last_epoch", "5", "param_groups.0.lr", "0.25", NULL};
static const char *const scaler_state[] = {
    "GradScaler.version", "1", "scale", "8.0",         "growth_factor", "4.0",
    "backoff_factor", "0.25",  "growth_interval", "3", "growth_tracker", "2", NULL};
/* clang-format on */

/* Of a parameter of [0, 0] whose gradient is [2, 2]. */
static tensor_dict *one_parameter(void) {
    tensor_dict *parameters = tensor_dict_new();
    tensor_t *w = variable("[0, 0]");
    return tensor_set_grad(w, doubles("[2, 2]")) && tensor_dict_set(parameters, "w", w) ? parameters : NULL;
}

/* The parameter after a step from this state, which must also be saved as it was loaded. */
static tensor_t *step_from(tensor_optim *(*make)(const tensor_dict *, double), const tensor_dict *state) {
    tensor_dict *parameters = one_parameter();
    tensor_optim *optim = make(parameters, 99);
    bool stepped = tensor_optim_load_state_dict(optim, state) &&
                   identical(state, tensor_optim_state_dict(optim)) && tensor_optim_step(optim);
    return stepped ? tensor_dict_get(parameters, "w") : NULL;
}

TEST version_1_loads(void) {
    tensor_dict *state = written(sgd_state), *adamw_state = written(adam_state);
    ASSERT_TENSOR("[-0.5, -1.5]", TENSOR_FLOAT64, step_from(tensor_optim_sgd, state));
    ASSERT(identical(written(sgd_state), state));
    ASSERT_CLOSE("[-0.5, -0.5]", TENSOR_FLOAT64, step_from(tensor_optim_adam, written(adam_state)), 1e-15);
    ASSERT(tensor_dict_remove(adamw_state, "Adam.version") &&
           tensor_dict_set(adamw_state, "AdamW.version", int64s("1")));
    ASSERT_CLOSE("[-0.5, -0.5]", TENSOR_FLOAT64, step_from(tensor_optim_adamw, adamw_state), 1e-15);
    ASSERT_TENSOR("[-2, -2.5]", TENSOR_FLOAT64, step_from(tensor_optim_rmsprop, written(rmsprop_state)));

    tensor_optim *sgd = tensor_optim_sgd(one_parameter(), 1);
    tensor_scheduler *scheduler = tensor_optim_step_lr(sgd, 3, 0.5);
    ASSERT(tensor_scheduler_load_state_dict(scheduler, written(scheduler_state)));
    ASSERT(identical(written(scheduler_state), tensor_scheduler_state_dict(scheduler)));
    ASSERT(tensor_scheduler_step(scheduler) && tensor_optim_get(sgd, TENSOR_LR) == 0.125);

    tensor_grad_scaler *scaler = tensor_grad_scaler_new(NULL);
    ASSERT(tensor_grad_scaler_load_state_dict(scaler, written(scaler_state)));
    ASSERT(identical(written(scaler_state), tensor_grad_scaler_state_dict(scaler)));
    ASSERT(tensor_grad_scaler_step(scaler, sgd) && tensor_grad_scaler_update(scaler));
    ASSERT_EQ(32, tensor_grad_scaler_get_scale(scaler));
    PASS();
}

/* ---- Bad states ---- */

static tensor_dict *with(const char *const *pairs, const char *name, const tensor_t *value) {
    tensor_dict *dict = written(pairs);
    return (value ? tensor_dict_set(dict, name, value) : tensor_dict_remove(dict, name)) ? dict : NULL;
}

TEST a_bad_optimizer_state_is_named_and_changes_nothing(void) {
    tensor_optim *adam = tensor_optim_adam(one_parameter(), 0.1);
    ASSERT(tensor_optim_step(adam));
    tensor_dict *before = through_a_file(tensor_optim_state_dict(adam)), *nested = tensor_dict_new();
    ASSERT(tensor_dict_add_dict(nested, "optimizer", before));
    const struct {
        tensor_dict *state;
        tensor_status status;
        const char *words;
    } cases[] = {
        {written(sgd_state), TENSOR_ERROR_FORMAT, "the state of SGD, not of Adam"},
        {one_parameter(), TENSOR_ERROR_FORMAT, "lacks \"Adam.version\""},
        {nested, TENSOR_ERROR_FORMAT, "pick the part with tensor_dict_get_dict"},
        {with(adam_state, "Adam.version", int64s("2")), TENSOR_ERROR_FORMAT, "of version 2"},
        {with(adam_state, "param_groups.count", int64s("2")), TENSOR_ERROR_ARGUMENT, "2 parameter groups"},
        {with(adam_state, "param_groups.0.count", int64s("5")), TENSOR_ERROR_ARGUMENT, "has 5 parameters"},
        {with(adam_state, "param_groups.0.beta2", doubles("1")), TENSOR_ERROR_ARGUMENT, "0.beta2 must be"},
        {with(adam_state, "param_groups.0.lr", floats("0.1")), TENSOR_ERROR_DTYPE, "without a cast"},
        {with(adam_state, "state.0.step", int64s("-1")), TENSOR_ERROR_FORMAT, "at least 0"},
        {with(adam_state, "state.0.step", doubles("nan")), TENSOR_ERROR_DTYPE, "state.0.step"},
        {with(adam_state, "state.0.exp_avg_sq", doubles("[1]")), TENSOR_ERROR_SHAPE,
         "is [1] in the state, but must be [2]"},
        {with(adam_state, "state.0.exp_avg_sq", int64s("[1, 2]")), TENSOR_ERROR_DTYPE, "exp_avg_sq"},
        {with(adam_state, "state.1.step", int64s("1")), TENSOR_ERROR_FORMAT, "unexpected \"state.1.step\""},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        ASSERT_FAILS(tensor_optim_load_state_dict(adam, cases[i].state), cases[i].status, cases[i].words);
    for (const char *const *name = adam_state; *name; name += 2)
        ASSERT_FAILS(tensor_optim_load_state_dict(adam, with(adam_state, *name, NULL)), TENSOR_ERROR_FORMAT,
                     *name);
    ASSERT(identical(before, tensor_optim_state_dict(adam)));
    PASS();
}

TEST so_is_a_bad_state_of_a_scheduler_or_a_scaler(void) {
    tensor_optim *sgd = tensor_optim_sgd(one_parameter(), 1);
    tensor_scheduler *scheduler = tensor_optim_step_lr(sgd, 3, 0.5);
    tensor_grad_scaler *scaler = tensor_grad_scaler_new(NULL);
    ASSERT_FAILS(tensor_scheduler_load_state_dict(scheduler, written(scaler_state)), TENSOR_ERROR_FORMAT,
                 "GradScaler");
    ASSERT_FAILS(
        tensor_scheduler_load_state_dict(scheduler, with(scheduler_state, "param_groups.1.lr", doubles("1"))),
        TENSOR_ERROR_FORMAT, "param_groups.1.lr");
    ASSERT_FAILS(
        tensor_grad_scaler_load_state_dict(scaler, with(scaler_state, "backoff_factor", doubles("2"))),
        TENSOR_ERROR_ARGUMENT, "backoff_factor");
    ASSERT(tensor_scheduler_last_epoch(scheduler) == 0 && tensor_optim_get(sgd, TENSOR_LR) == 1);
    ASSERT_EQ(65536, tensor_grad_scaler_get_scale(scaler));
    PASS();
}

TEST dictionaries_nest_by_whole_prefixes(void) {
    tensor_dict *all = tensor_dict_new(), *part = one_parameter();
    ASSERT(tensor_dict_append(part, "w", floats("1")));
    ASSERT(tensor_dict_add_dict(all, "ab", written(scaler_state)) && tensor_dict_add_dict(all, "a", part));
    ASSERT_EQ(1, tensor_dict_count(tensor_dict_get_dict(all, "a")));
    ASSERT_EQ(2, tensor_dict_length(all, "a.w"));
    ASSERT_FAILS(tensor_dict_add_dict(all, "a", part), TENSOR_ERROR_ARGUMENT, "in use, by \"a.w\"");
    ASSERT_FAILS(tensor_dict_get_dict(all, "b"), TENSOR_ERROR_INDEX, "starts with \"b.\"");
    ASSERT(tensor_dict_add_dict(all, "itself", all) && tensor_dict_contains(all, "itself.ab.scale"));
    PASS();
}

TEST memory_may_run_out_at_any_point(void) {
    tensor_optim *adam = tensor_optim_adam(one_parameter(), 0.1);
    tensor_dict *before = tensor_optim_state_dict(adam), *state = written(adam_state),
                *all = tensor_dict_new();
    for (long allowed = 0; tensor_dict_count(all) == 0; allowed++) {
        fail_allocation(allowed);
        bool loaded = tensor_optim_load_state_dict(adam, state);
        bool saved = loaded && tensor_dict_add_dict(all, "optimizer", tensor_optim_state_dict(adam));
        fail_allocation(-1);
        ASSERT(saved || error_matches(TENSOR_ERROR_MEMORY, "memory"));
        ASSERT(identical(loaded ? state : before, tensor_optim_state_dict(adam)));
        ASSERT(tensor_optim_load_state_dict(adam, before));
    }
    ASSERT(identical(state, tensor_dict_get_dict(all, "optimizer")));
    PASS();
}

SUITE(checkpoints) {
    isolate_tests();
    RUN_TEST(a_run_resumed_at_any_epoch_is_identical_to_an_unbroken_one);
    RUN_TEST(a_setting_switched_on_just_before_the_save_survives_it);
    RUN_TEST(version_1_loads);
    RUN_TEST(a_bad_optimizer_state_is_named_and_changes_nothing);
    RUN_TEST(so_is_a_bad_state_of_a_scheduler_or_a_scaler);
    RUN_TEST(dictionaries_nest_by_whole_prefixes);
    RUN_TEST(memory_may_run_out_at_any_point);
}

TEST_PROGRAM(checkpoints)
