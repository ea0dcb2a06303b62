/* Whole programs when memory runs out. Each step fails at every allocation in turn, and is then tried again
 * on the same objects. So if a failure leaves any trace, the end differs from that of an undisturbed run. */
#define _POSIX_C_SOURCE 200809L
#include "budget.h"
#include "fingerprint.h"
#include "folder.h"
#include "models.h"

#define AMPLE ((size_t)64 << 20)

typedef struct {
    tensor_module *model;
    tensor_optim *optim;
    tensor_scheduler *schedule;
    tensor_grad_scaler *scaler;
    tensor_t *input, *target;
    tensor_dtype dtype; /* to cast to */
    tensor_dict *checkpoint;
} session;

typedef tensor_optim *optim_fn(const tensor_dict *parameters, double lr);

static session session_of(family kind, optim_fn *make_optim) {
    tensor_manual_seed(1);
    session run = {.model = model_of(kind, 2), .input = input_for(kind), .target = int64s("[1, 0]")};
    run.optim = make_optim(tensor_module_parameters(run.model), 0.1);
    if (make_optim == tensor_optim_sgd) tensor_optim_set(run.optim, TENSOR_MOMENTUM, 0.9);
    run.schedule = tensor_optim_cosine_annealing_lr(run.optim, 5, 0);
    run.scaler = tensor_grad_scaler_new(NULL);
    return run;
}

/* Statistics are left out, as a forward that fails may have updated them. */
static uint64_t fingerprint_session(const session *run) {
    tensor_scope scope = tensor_scope_begin();
    uint64_t all = fingerprint("tensor_dict *", tensor_module_parameters(run->model)) ^
                   fingerprint("tensor_optim *", run->optim) ^
                   fingerprint("tensor_scheduler *", run->schedule) ^
                   fingerprint("tensor_grad_scaler *", run->scaler);
    tensor_scope_end(scope);
    return all;
}

/* ---- Steps ---- */

typedef bool step_fn(session *run);

/* A backward that fails may have added some gradients, so this takes them away again. */
static bool find_gradients(session *run) {
    tensor_manual_seed(2);
    tensor_t *loss = tensor_cross_entropy(tensor_module_forward(run->model, run->input), run->target);
    if (tensor_backward(tensor_grad_scaler_scale(run->scaler, loss))) return true;
    tensor_optim_zero_grad(run->optim);
    return false;
}

static bool unscale(session *run) {
    return tensor_grad_scaler_unscale(run->scaler, run->optim);
}

static bool clip(session *run) {
    return tensor_clip_grad_norm_(tensor_module_parameters(run->model), 0.01) != NULL;
}

static bool take_step(session *run) {
    return tensor_grad_scaler_step(run->scaler, run->optim);
}

static bool update_scale(session *run) {
    return tensor_grad_scaler_update(run->scaler);
}

static bool lower_rate(session *run) {
    return tensor_scheduler_step(run->schedule);
}

static bool drop_gradients(session *run) {
    return tensor_optim_zero_grad(run->optim);
}

static bool cast(session *run) {
    return tensor_module_to(run->model, run->dtype) != NULL;
}

static bool save(session *run) {
    tensor_dict *all = tensor_dict_new();
    return tensor_dict_add_dict(all, "model", tensor_module_state_dict(run->model)) &&
           tensor_dict_add_dict(all, "optim", tensor_optim_state_dict(run->optim)) &&
           tensor_dict_add_dict(all, "schedule", tensor_scheduler_state_dict(run->schedule)) &&
           tensor_save_safetensors(scratch("checkpoint"), all);
}

static bool read_checkpoint(session *run) {
    run->checkpoint = tensor_keep(tensor_load_safetensors(scratch("checkpoint")));
    return run->checkpoint != NULL;
}

static bool load_model(session *run) {
    return tensor_module_load_state_dict(run->model, tensor_dict_get_dict(run->checkpoint, "model"), true);
}

static bool load_optim(session *run) {
    return tensor_optim_load_state_dict(run->optim, tensor_dict_get_dict(run->checkpoint, "optim"));
}

static bool load_schedule(session *run) {
    return tensor_scheduler_load_state_dict(run->schedule, tensor_dict_get_dict(run->checkpoint, "schedule"));
}

static step_fn *const training[] = {drop_gradients, find_gradients, unscale,    clip,
                                    take_step,      update_scale,   lower_rate, NULL};
static step_fn *const casting[] = {cast, NULL};
static step_fn *const saving[] = {save, NULL};
static step_fn *const loading[] = {read_checkpoint, load_model, load_optim, load_schedule, NULL};

TEST run_undisturbed(session *run, step_fn *const *steps) {
    for (; *steps; steps++)
        ASSERT((*steps)(run));
    PASS();
}

TEST run_starved(session *run, step_fn *const *steps, shortage kind) {
    long failures = 0;
    for (; *steps; steps++) {
        uint64_t before = fingerprint_session(run);
        for (long number = 0;; number++, failures++) {
            tensor_scope scope = tensor_scope_begin();
            begin_shortage(number, kind);
            bool succeeded = (*steps)(run);
            bool ran_short = end_shortage();
            tensor_scope_end(scope);
            if (succeeded && !ran_short && !tensor_error()) break;
            ASSERT_FAILS(succeeded, TENSOR_ERROR_MEMORY, "out of memory");
            ASSERT_EQ(before, fingerprint_session(run));
        }
    }
    ASSERT_GT(failures, 0);
    PASS();
}

/* ---- Programs ---- */

TEST training_goes_on_as_if_nothing_had_failed(family model, optim_fn *optim, shortage kind) {
    use_budget(AMPLE);
    session starved = session_of(model, optim), fed = session_of(model, optim);
    uint64_t start = fingerprint_session(&fed);
    /* The first step makes the optimizer's state, and the second finds it there. */
    for (int turn = 0; turn < 2; turn++) {
        CHECK_CALL(run_starved(&starved, training, kind));
        CHECK_CALL(run_undisturbed(&fed, training));
    }
    ASSERT_NEQ(start, fingerprint_session(&fed));
    ASSERT_EQ(fingerprint_session(&fed), fingerprint_session(&starved));
    PASS();
}

TEST a_cast_is_all_or_nothing(shortage kind) {
    use_budget(AMPLE);
    session starved = session_of(CONVOLUTIONAL, tensor_optim_adam),
            fed = session_of(CONVOLUTIONAL, tensor_optim_adam);
    CHECK_CALL(run_undisturbed(&starved, training));
    CHECK_CALL(run_undisturbed(&fed, training));
    const tensor_dtype dtypes[] = {TENSOR_FLOAT16, TENSOR_BFLOAT16, TENSOR_FLOAT64};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        starved.dtype = fed.dtype = dtypes[i];
        CHECK_CALL(run_starved(&starved, casting, kind));
        CHECK_CALL(run_undisturbed(&fed, casting));
        ASSERT_EQ(dtypes[i], tensor_dtype_of(tensor_module_get(starved.model, "1.running_var")));
        ASSERT_EQ(fingerprint("tensor_module *", fed.model), fingerprint("tensor_module *", starved.model));
    }
    /* Now the optimizer's state must follow. */
    starved.input = fed.input = tensor_double(fed.input);
    CHECK_CALL(run_starved(&starved, training, kind));
    CHECK_CALL(run_undisturbed(&fed, training));
    ASSERT_EQ(fingerprint_session(&fed), fingerprint_session(&starved));
    PASS();
}

TEST a_checkpoint_is_saved_and_loaded_whole(shortage kind) {
    use_budget(AMPLE);
    session saved = session_of(PERCEPTRON, tensor_optim_adamw),
            loaded = session_of(PERCEPTRON, tensor_optim_adamw);
    CHECK_CALL(run_undisturbed(&saved, training));
    CHECK_CALL(run_starved(&saved, saving, kind));
    CHECK_CALL(run_starved(&loaded, loading, kind));
    tensor_release(loaded.checkpoint);
    ASSERT_EQ(1, count_scratch_files());
    CHECK_CALL(run_undisturbed(&saved, training));
    CHECK_CALL(run_undisturbed(&loaded, training));
    loaded.scaler = saved.scaler;
    ASSERT_EQ(fingerprint_session(&saved), fingerprint_session(&loaded));
    PASS();
}

/* Sizes at which kernels pack, stage and split their work, which takes memory of their own. */
static tensor_t *large_work(int which, const tensor_t *images) {
    const tensor_t *matrices =
        which == 0 || which == 4 ? tensor_reshape(images, TENSOR_DIMS(1, 2, -1, 48)) : NULL;
    switch (which) {
    case 0: return tensor_matmul(matrices, tensor_mT(matrices));
    case 1: return tensor_conv2d(images, tensor_index(images, ":, :, :3, :3"), TENSOR_NONE);
    case 2:
        return tensor_conv2d_with(
            images, tensor_reshape(tensor_index(images, "0, :, :3, :3"), TENSOR_DIMS(-1, 1, 3, 3)),
            TENSOR_NONE, &(tensor_conv_options){.groups = tensor_size(images, 1)});
    case 3: return tensor_avg_pool2d(tensor_max_pool2d(images, TENSOR_DIMS(2)), TENSOR_DIMS(2));
    case 4: return tensor_scaled_dot_product_attention(matrices, matrices, matrices, TENSOR_NONE, 0, true);
    case 5: return tensor_group_norm(tensor_log_softmax(images, 1), 4, TENSOR_NONE, TENSOR_NONE, 1e-5);
    case 6: return tensor_cumsum(tensor_sort(tensor_ravel(images), 0, false).values, 0);
    default: return tensor_topk(tensor_sum_dim(images, TENSOR_DIMS(0), false), 5, 0, true).values;
    }
}

#define LARGE_WORKS 8

static tensor_t *gradient_of_large_work(int which, tensor_t *images) {
    tensor_t *gradient = NULL, *loss = tensor_sum(tensor_tanh(large_work(which, images)));
    return tensor_autograd_grad(TENSOR_LIST(loss), TENSOR_LIST(images), TENSOR_NO_TENSORS, NULL, &gradient)
               ? gradient
               : NULL;
}

TEST large_work_is_right_or_an_error(tensor_dtype dtype) {
    use_budget(AMPLE);
    tensor_set_num_threads(2);
    tensor_t *images = tensor_randn(TENSOR_DIMS(4, 16, 12, 12), dtype | TENSOR_REQUIRES_GRAD);
    for (int which = 0; which < LARGE_WORKS; which++) {
        tensor_t *expected = gradient_of_large_work(which, images);
        bool ran_short = true;
        for (long number = 0; ran_short; number++) {
            tensor_scope scope = tensor_scope_begin();
            begin_shortage(number, FAIL_ONLY_THAT);
            tensor_t *got = gradient_of_large_work(which, images);
            ran_short = end_shortage();
            if (ran_short) ASSERT_FAILS(got, TENSOR_ERROR_MEMORY, "out of memory");
            if (!ran_short) ASSERT_MATCH(expected, got, 0);
            tensor_scope_end(scope);
        }
    }
    PASS();
}

static tensor_dict *add_noise(tensor_dict *sample, void *user) {
    (void)user;
    tensor_t *row = tensor_dict_get(sample, "row");
    return tensor_dict_set(sample, "row", tensor_add(row, tensor_rand_like(row, TENSOR_DEFAULT))) ? sample
                                                                                                  : NULL;
}

#define BATCHES 3

/* With workers, which allocation is the Nth varies from run to run. */
TEST each_batch_is_right_or_an_error(int workers, shortage kind) {
    use_budget(AMPLE);
    tensor_dict *columns = tensor_dict_new(), *expected[BATCHES], *batch = NULL;
    tensor_dict_set(columns, "row", counting(TENSOR_DIMS((int64_t)2 * BATCHES, 2), TENSOR_FLOAT32));
    tensor_loader *loader = tensor_loader_new(
        tensor_dataset_map(tensor_dataset_from_tensors(columns), add_noise, NULL, NULL),
        &(tensor_loader_options){
            .batch_size = 2, .num_workers = workers, .shuffle = true, .seed = TENSOR_GIVEN(3)});
    for (int i = 0; i < BATCHES; i++)
        ASSERT_EQ(1, tensor_loader_next(loader, &expected[i]));

    for (long number = 0, failures = 1; failures > 0; number++) {
        tensor_scope scope = tensor_scope_begin();
        tensor_dict *got[BATCHES] = {NULL};
        ASSERT(tensor_loader_seek(loader, 0, 0));
        begin_shortage(number, kind);
        failures = 0;
        for (int i = 0, status = 1; i < BATCHES && status != 0; i++) {
            status = tensor_loader_next(loader, &got[i]);
            failures += status < 0;
            ASSERT_EQ(status == 1, got[i] != NULL);
            ASSERT(status >= 0 || error_matches(TENSOR_ERROR_MEMORY, "out of memory"));
        }
        ASSERT_EQ(failures > 0, end_shortage());
        for (int i = 0; i < BATCHES; i++)
            if (got[i]) ASSERT_MATCH(tensor_dict_get(expected[i], "row"), tensor_dict_get(got[i], "row"), 0);
        tensor_scope_end(scope);
    }
    ASSERT_EQ(0, tensor_loader_next(loader, &batch));
    PASS();
}

SUITE(memory) {
    optim_fn *const optims[FAMILY_COUNT] = {tensor_optim_rmsprop, tensor_optim_sgd, tensor_optim_adam,
                                            tensor_optim_adamw};
    isolate_tests();
    for (shortage kind = FAIL_FROM_THERE_ON; kind <= FAIL_ONLY_THAT; kind++) {
        for (family model = PERCEPTRON; model < FAMILY_COUNT; model++)
            RUN_TESTp(training_goes_on_as_if_nothing_had_failed, model, optims[model], kind);
        RUN_TEST1(a_cast_is_all_or_nothing, kind);
        RUN_TEST1(a_checkpoint_is_saved_and_loaded_whole, kind);
        RUN_TESTp(each_batch_is_right_or_an_error, 0, kind);
        RUN_TESTp(each_batch_is_right_or_an_error, 2, kind);
    }
    RUN_TEST1(large_work_is_right_or_an_error, TENSOR_FLOAT32);
    RUN_TEST1(large_work_is_right_or_an_error, TENSOR_BFLOAT16);
}

TEST_PROGRAM(memory)
