/* Capturing and replaying CUDA graphs. */
#include "on_gpu.h"

TEST a_replay_repeats_the_work_on_new_inputs(void) {
    tensor_t *x = tensor_literal("[1, 2]", GPU_FLOAT), *calls = tensor_zeros(TENSOR_NO_DIMS, GPU_INT);
    ASSERT(tensor_cuda_capture_begin(TENSOR_CUDA) && tensor_cuda_is_capturing());
    tensor_t *y = tensor_matmul(tensor_literal("[[1, 0], [1, 1]]", GPU_FLOAT), tensor_square(x));
    tensor_add_(calls, tensor_scalar_int(1));
    tensor_cuda_graph *graph = tensor_cuda_capture_end();
    ASSERT(graph && !tensor_cuda_is_capturing());
    ASSERT_EQ(0, tensor_item_int(calls));

    ASSERT(tensor_cuda_graph_replay(graph));
    ASSERT_ON_GPU("[1, 5]", TENSOR_FLOAT32, y);
    ASSERT(tensor_copy_(x, floats("[3, 4]")) && tensor_cuda_graph_replay(graph));
    ASSERT_ON_GPU("[9, 25]", TENSOR_FLOAT32, y);
    ASSERT_EQ(2, tensor_item_int(calls));
    PASS();
}

TEST its_memory_is_reserved_until_it_is_released(void) {
    tensor_t *x = tensor_literal("[1, 2]", GPU_FLOAT), *y = tensor_zeros_like(x, TENSOR_DEFAULT);
    ASSERT(tensor_cuda_capture_begin(TENSOR_CUDA));
    tensor_scope temporaries = tensor_scope_begin();
    tensor_copy_(y, tensor_neg(tensor_square(x)));
    tensor_scope_end(temporaries);
    tensor_cuda_graph *graph = tensor_cuda_capture_end();
    tensor_release(x);
    tensor_cuda_empty_cache();

    tensor_t *others[4];
    for (int i = 0; i < COUNT_OF(others); i++)
        others[i] = tensor_full(TENSOR_DIMS(2), 7, GPU_FLOAT);
    ASSERT(tensor_cuda_graph_replay(graph));
    ASSERT_EQ(0, tensor_memory_stats(TENSOR_CUDA).cached_bytes);
    tensor_release(graph);
    ASSERT(tensor_memory_stats(TENSOR_CUDA).cached_bytes > 0);
    ASSERT_ON_GPU("[-1, -4]", TENSOR_FLOAT32, y);
    for (int i = 0; i < COUNT_OF(others); i++)
        ASSERT_ON_GPU("[7, 7]", TENSOR_FLOAT32, others[i]);
    PASS();
}

TEST a_capture_uses_its_own_temporaries_again(void) {
    ASSERT(tensor_cuda_capture_begin(TENSOR_CUDA));
    tensor_t *first = tensor_ones(TENSOR_DIMS(100), GPU_FLOAT);
    void *address = tensor_data_ptr(first);
    tensor_release(first);
    tensor_t *second = tensor_zeros(TENSOR_DIMS(100), GPU_FLOAT);
    ASSERT(tensor_cuda_capture_end());
    ASSERT_EQ(address, tensor_data_ptr(second));
    PASS();
}

/* A capture cannot empty the cache when memory runs out. */
TEST a_capture_begins_with_an_empty_cache(void) {
    tensor_release(tensor_ones(TENSOR_DIMS(1000), GPU_FLOAT));
    ASSERT(tensor_cuda_capture_begin(TENSOR_CUDA));
    size_t cached = tensor_memory_stats(TENSOR_CUDA).cached_bytes;
    ASSERT(tensor_cuda_capture_end());
    ASSERT_EQ(0, cached);
    PASS();
}

TEST pinned_copies_are_replayed(void) {
    const tensor_copy_options non_blocking = {.non_blocking = true};
    tensor_t *input = tensor_zeros(TENSOR_DIMS(2), TENSOR_PINNED);
    ASSERT(tensor_cuda_capture_begin(TENSOR_CUDA));
    tensor_t *output = tensor_to_with(tensor_square(tensor_to_with(input, TENSOR_CUDA, &non_blocking)),
                                      TENSOR_CPU, &non_blocking);
    tensor_cuda_graph *graph = tensor_cuda_capture_end();
    tensor_copy_(input, floats("[2, 3]"));
    ASSERT(tensor_cuda_graph_replay(graph) && tensor_cuda_synchronize(TENSOR_CUDA));
    ASSERT_TENSOR("[4, 9]", TENSOR_FLOAT32, output);
    PASS();
}

static tensor_t *draw_some(tensor_generator *generator) {
    tensor_random_options own = {generator};
    /* This leaves blocks that a replay writes first, and that so cannot hold the generators' counters. */
    tensor_scope temporaries = tensor_scope_begin();
    tensor_neg(tensor_ones(TENSOR_DIMS(5), GPU_FLOAT));
    tensor_scope_end(temporaries);
    tensor_t *uniform = tensor_rand(TENSOR_DIMS(5), GPU_FLOAT);
    tensor_t *normal = tensor_randn_with(TENSOR_DIMS(5), GPU_FLOAT, &own);
    return tensor_cat(TENSOR_LIST(uniform, normal, tensor_randperm(9, GPU_FLOAT)), 0);
}

TEST replays_draw_what_plain_calls_would(void) {
    tensor_generator *generator = tensor_generator_manual_seed(tensor_generator_new(), 5);
    tensor_t *expected[2];
    tensor_manual_seed(3);
    for (int i = 0; i < COUNT_OF(expected); i++)
        expected[i] = tensor_cpu(draw_some(generator));
    ASSERT_FALSE(tensor_equal(expected[0], expected[1]));

    tensor_generator_manual_seed(generator, 5);
    ASSERT(tensor_cuda_capture_begin(TENSOR_CUDA));
    tensor_t *drawn = draw_some(generator);
    tensor_cuda_graph *graph = tensor_cuda_capture_end();
    tensor_release(generator);
    tensor_manual_seed(3);
    for (int i = 0; i < COUNT_OF(expected); i++) {
        ASSERT(tensor_cuda_graph_replay(graph));
        ASSERT_MATCH(expected[i], tensor_cpu(drawn), 0);
    }
    PASS();
}

typedef struct {
    tensor_module *net;
    tensor_optim *optimizer;
    tensor_t *x, *loss;
} training;

static training begin_training(void) {
    tensor_manual_seed(1);
    training run = {tensor_module_cuda(tensor_nn_linear(3, 2, true)), NULL, NULL, NULL};
    run.optimizer = tensor_optim_adam(tensor_module_parameters(run.net), 0.1);
    run.x = tensor_empty(TENSOR_DIMS(4, 3), GPU_FLOAT);
    return run;
}

/* The gradients are cleared last, so a replay cannot rely on finding them. */
static void take_step(training *run) {
    tensor_t *y = tensor_dropout(tensor_module_forward(run->net, run->x), 0.25, true);
    run->loss = tensor_mse_loss(y, tensor_ones_like(y, TENSOR_DEFAULT));
    tensor_backward(run->loss);
    tensor_clip_grad_norm_(tensor_module_parameters(run->net), 1);
    tensor_optim_step(run->optimizer);
    tensor_optim_zero_grad(run->optimizer);
}

static void prepare_step(const training *run, int step) {
    tensor_copy_(run->x,
                 tensor_sin(tensor_add(counting(TENSOR_DIMS(4, 3), TENSOR_FLOAT32), tensor_scalar(step))));
    tensor_optim_set(run->optimizer, TENSOR_LR, 0.1 / (1 + step));
}

TEST a_whole_training_step_is_replayed(void) {
    enum { STEPS = 4 };
    tensor_t *losses[STEPS];
    training plain = begin_training();
    for (int step = 0; step < STEPS; step++) {
        prepare_step(&plain, step);
        take_step(&plain);
        losses[step] = tensor_cpu(plain.loss);
    }

    training captured = begin_training();
    ASSERT(tensor_cuda_capture_begin(TENSOR_CUDA));
    take_step(&captured);
    tensor_cuda_graph *graph = tensor_cuda_capture_end();
    for (int step = 0; step < STEPS; step++) {
        prepare_step(&captured, step);
        ASSERT(tensor_cuda_graph_replay(graph));
        ASSERT_MATCH(losses[step], tensor_cpu(captured.loss), 1e-6);
    }
    tensor_t *weight = tensor_module_get(captured.net, "weight");
    ASSERT_MATCH(tensor_cpu(tensor_module_get(plain.net, "weight")), tensor_cpu(weight), 1e-6);
    ASSERT_EQ(TENSOR_NONE, tensor_grad(weight));
    PASS();
}

/* Takes [4, 6] symbols below 5, and gives a score for each of 5 classes. */
static tensor_module *many_layers(void) {
    tensor_transformer_layer_options small = {.dim_feedforward = 8};
    return tensor_module_cuda(tensor_nn_sequential(TENSOR_MODULES(
        tensor_nn_embedding(5, 8, NULL), tensor_nn_lstm(8, 8, NULL), tensor_nn_gru(8, 8, NULL),
        tensor_nn_transformer_encoder_layer(8, 2, &small), tensor_nn_conv1d(6, 2, TENSOR_DIMS(3), NULL),
        tensor_nn_batch_norm1d(2, NULL), tensor_nn_max_pool1d(TENSOR_DIMS(2), NULL), tensor_nn_flatten(1, -1),
        tensor_nn_linear(6, 5, true))));
}

static void classify_symbols(training *run, tensor_dtype autocast) {
    tensor_random_(run->x, 0, 5);
    tensor_dtype before = tensor_set_autocast(autocast);
    run->loss = tensor_cross_entropy(tensor_module_forward(run->net, run->x), tensor_select(run->x, 1, 0));
    tensor_set_autocast(before);
    tensor_optim_zero_grad(run->optimizer);
    tensor_backward(run->loss);
    tensor_optim_step(run->optimizer);
}

/* The first step is never captured, so that whatever a layer keeps from it would show. */
static tensor_t *loss_after_steps(bool captures, tensor_dtype autocast) {
    tensor_manual_seed(1);
    training run = {many_layers(), NULL, tensor_empty(TENSOR_DIMS(4, 6), GPU_INT), NULL};
    run.optimizer = tensor_optim_sgd(tensor_module_parameters(run.net), 0.1);
    classify_symbols(&run, autocast);
    if (captures) tensor_cuda_capture_begin(TENSOR_CUDA);
    classify_symbols(&run, autocast);
    tensor_cuda_graph *graph = captures ? tensor_cuda_capture_end() : NULL;
    if (captures && tensor_cuda_graph_replay(graph))
        tensor_cuda_graph_replay(graph);
    else
        classify_symbols(&run, autocast);
    return tensor_cpu(run.loss);
}

TEST the_usual_layers_can_be_captured(void) {
    ASSERT_MATCH(loss_after_steps(false, TENSOR_DEFAULT), loss_after_steps(true, TENSOR_DEFAULT), 1e-6);
    ASSERT_MATCH(loss_after_steps(false, TENSOR_FLOAT16), loss_after_steps(true, TENSOR_FLOAT16), 1e-6);
    PASS();
}

TEST a_replay_reports_a_bad_index(void) {
    tensor_t *x = tensor_literal("[1, 2]", GPU_FLOAT), *index = tensor_literal("[1]", GPU_INT);
    ASSERT(tensor_cuda_capture_begin(TENSOR_CUDA));
    tensor_t *picked = tensor_take(x, index);
    tensor_cuda_graph *graph = tensor_cuda_capture_end();
    ASSERT(tensor_cuda_graph_replay(graph));
    ASSERT_EQ(2, tensor_item(picked));
    ASSERT(tensor_fill_int_(index, 2) && tensor_cuda_graph_replay(graph));
    ASSERT_FAILS(tensor_cpu(picked), TENSOR_ERROR_INDEX, "tensor_take on cuda:0, index 2");
    PASS();
}

TEST what_cannot_be_captured_is_refused(void) {
    tensor_t *x = tensor_literal("[1, 0]", GPU_FLOAT);
    tensor_cuda_stream *side = tensor_cuda_stream_new(TENSOR_CUDA);
    const char *words = "being captured";
    ASSERT_FAILS(tensor_cuda_capture_end(), TENSOR_ERROR_ARGUMENT,
                 "has not called tensor_cuda_capture_begin");
    ASSERT(tensor_cuda_capture_begin(TENSOR_CUDA));
    tensor_neg_(x);
    ASSERT_FAILS(tensor_cpu(x), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_nonzero(x), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_to_dlpack(x), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_cuda_synchronize(TENSOR_CUDA), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_cuda_set_stream(side), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_cuda_capture_begin(TENSOR_CUDA), TENSOR_ERROR_DEVICE, words);
    if (tensor_cuda_device_count() > 1)
        ASSERT_FAILS(tensor_to(x, tensor_cuda_device(1)), TENSOR_ERROR_DEVICE, words);
    ASSERT_FAILS(tensor_cuda_capture_end(), TENSOR_ERROR_DEVICE, "a call failed during the capture");
    ASSERT_ON_GPU("[1, 0]", TENSOR_FLOAT32, x);
    PASS();
}

SUITE(graphs) {
    isolate_tests();
    RUN_TEST(a_replay_repeats_the_work_on_new_inputs);
    RUN_TEST(its_memory_is_reserved_until_it_is_released);
    RUN_TEST(a_capture_uses_its_own_temporaries_again);
    RUN_TEST(a_capture_begins_with_an_empty_cache);
    RUN_TEST(pinned_copies_are_replayed);
    RUN_TEST(replays_draw_what_plain_calls_would);
    RUN_TEST(a_whole_training_step_is_replayed);
    RUN_TEST(the_usual_layers_can_be_captured);
    RUN_TEST(a_replay_reports_a_bad_index);
    RUN_TEST(what_cannot_be_captured_is_refused);
}

GPU_TEST_PROGRAM(graphs)
