/* Autocast and loss scaling. Autocast must give exactly what the same casts give when written out. */
#include "support.h"

#include <pthread.h>

/* The value of `expression` with autocast to float16. */
static tensor_t *then_off(tensor_t *result) {
    tensor_set_autocast(TENSOR_DEFAULT);
    return result;
}
#define AUTOCAST(expression) (tensor_set_autocast(TENSOR_FLOAT16), then_off(expression))

static tensor_t *weights(int64_t rows, int64_t columns) {
    return tensor_randn(TENSOR_DIMS(rows, columns), TENSOR_FLOAT32 | TENSOR_REQUIRES_GRAD);
}

TEST products_go_down_and_sums_go_up(void) {
    tensor_t *a = weights(5, 5), *half = tensor_half(a), *wide = tensor_float(half);
    ASSERT_MATCH(tensor_matmul(half, half), AUTOCAST(tensor_matmul(a, half)), 0);
    ASSERT_MATCH(tensor_linear(half, half, TENSOR_NONE), AUTOCAST(tensor_linear(a, a, TENSOR_NONE)), 0);
    ASSERT_MATCH(tensor_matmul(half, half), AUTOCAST(tensor_einsum("ij,jk", TENSOR_LIST(a, a))), 0);
    ASSERT_MATCH(tensor_softmax(wide, 1), AUTOCAST(tensor_softmax(half, 1)), 0);
    ASSERT_MATCH(tensor_exp(wide), AUTOCAST(tensor_exp(half)), 0);
    ASSERT_MATCH(tensor_l1_loss(wide, tensor_T(wide)), AUTOCAST(tensor_l1_loss(half, tensor_T(half))), 0);
    ASSERT_MATCH(tensor_inner(a, wide), AUTOCAST(tensor_inner(a, half)), 0);
    ASSERT_TENSOR("120000", TENSOR_FLOAT32, AUTOCAST(tensor_sum(tensor_half(floats("[60000, 60000]")))));
    PASS();
}

TEST leaves_the_rest_alone(void) {
    tensor_t *a = tensor_detach(weights(3, 3)), *half = tensor_half(a), *exact = tensor_long(a);
    tensor_reduce_options in_half = {TENSOR_FLOAT16};
    ASSERT_MATCH(tensor_mm(tensor_double(a), tensor_double(a)),
                 AUTOCAST(tensor_mm(tensor_double(a), tensor_double(a))), 0);
    ASSERT_MATCH(tensor_mm(exact, exact), AUTOCAST(tensor_mm(exact, exact)), 0);
    ASSERT_MATCH(tensor_mm(a, a), AUTOCAST(tensor_mm_out(tensor_empty_like(a, TENSOR_DEFAULT), a, a)), 0);
    ASSERT_MATCH(tensor_exp(half), AUTOCAST(tensor_exp_(tensor_clone(half))), 0);
    ASSERT_MATCH(tensor_softmax(half, 0), AUTOCAST(tensor_softmax_with(half, 0, &in_half)), 0);
    /* This one is composed of a sum, which is on a list. */
    ASSERT_MATCH(tensor_trace(half), AUTOCAST(tensor_trace(half)), 0);
    ASSERT_FAILS(AUTOCAST(tensor_mm(a, TENSOR_NONE)), TENSOR_ERROR_ARGUMENT, "tensor_mm: expected a tensor");
    PASS();
}

static tensor_t *gradient_of(const tensor_t *loss, tensor_t *leaf) {
    tensor_t *grad = NULL;
    tensor_autograd_grad(TENSOR_LIST(loss), TENSOR_LIST(leaf), TENSOR_NO_TENSORS,
                         &(tensor_backward_options){.retain_graph = true}, &grad);
    return grad;
}

TEST backward_is_that_of_the_casts_whether_it_is_on_or_off(void) {
    tensor_t *x = weights(4, 6), *w = weights(3, 6), *y = int64s("[0, 2, 1, 1]");
    tensor_t *by_hand =
        tensor_cross_entropy(tensor_float(tensor_linear(tensor_half(x), tensor_half(w), TENSOR_NONE)), y);
    tensor_t *loss = AUTOCAST(tensor_cross_entropy(tensor_linear(x, w, TENSOR_NONE), y));
    ASSERT_MATCH(by_hand, loss, 0);
    ASSERT_EQ(TENSOR_FLOAT32, tensor_dtype_of(gradient_of(loss, w)));
    ASSERT_MATCH(gradient_of(by_hand, w), gradient_of(loss, w), 0);
    ASSERT_MATCH(gradient_of(by_hand, w), AUTOCAST(gradient_of(loss, w)), 0);

    tensor_t *in_float32 = tensor_sum(tensor_linear(x, w, TENSOR_NONE));
    ASSERT_MATCH(gradient_of(in_float32, w), AUTOCAST(gradient_of(in_float32, w)), 0);
    PASS();
}

TEST reaches_inside_modules(void) {
    tensor_module *net = tensor_nn_sequential(
        TENSOR_MODULES(tensor_nn_linear(3, 4, true), tensor_nn_relu(), tensor_nn_linear(4, 2, true)));
    tensor_t *x = weights(5, 3), *output = AUTOCAST(tensor_module_forward(net, x));
    ASSERT_FAILS(AUTOCAST(tensor_module_forward(net, tensor_double(x))), TENSOR_ERROR_DTYPE,
                 "the layer is float32");
    ASSERT_MATCH(tensor_module_forward(tensor_module_half(net), tensor_half(x)), output, 0);
    PASS();
}

TEST each_float32_layer_takes_any_input_and_trains(void) {
    const struct {
        tensor_module *layer;
        tensor_dtype result; /* TENSOR_DEFAULT for the input's */
    } cases[] = {
        {tensor_nn_linear(4, 4, true), TENSOR_FLOAT16},
        {tensor_nn_conv1d(4, 2, TENSOR_DIMS(3), NULL), TENSOR_FLOAT16},
        {tensor_nn_conv_transpose1d(4, 2, TENSOR_DIMS(3), NULL), TENSOR_FLOAT16},
        {tensor_nn_gru(4, 4, NULL), TENSOR_FLOAT16},
        {tensor_nn_multihead_attention(4, 2, NULL), TENSOR_FLOAT16},
        {tensor_nn_layer_norm(TENSOR_DIMS(4), NULL), TENSOR_FLOAT32},
        {tensor_nn_group_norm(2, 4, NULL), TENSOR_FLOAT32},
        {tensor_nn_transformer_encoder_layer(4, 2, &(tensor_transformer_layer_options){.dim_feedforward = 8}),
         TENSOR_FLOAT32},
        {tensor_nn_batch_norm1d(4, NULL), TENSOR_DEFAULT},
    };
    for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
        tensor_module *layer = cases[i / 2].layer;
        tensor_dtype given = i % 2 ? TENSOR_FLOAT16 : TENSOR_FLOAT32, result = cases[i / 2].result;
        tensor_t *output = AUTOCAST(tensor_module_forward(layer, tensor_randn(TENSOR_DIMS(3, 4, 4), given)));
        ASSERT_EQ(result ? result : given, tensor_dtype_of(output));
        ASSERT(tensor_module_zero_grad(layer) && tensor_backward(tensor_mean(output)));
        ASSERT(isfinite(tensor_item(tensor_clip_grad_norm_(tensor_module_parameters(layer), 1))));
    }
    PASS();
}

static void *read_setting(void *found) {
    *(tensor_dtype *)found = tensor_get_autocast();
    return NULL;
}

TEST the_setting_is_checked_and_per_thread(void) {
    SKIP_WITHOUT_THREADS();
    ASSERT_EQ(TENSOR_DEFAULT, tensor_set_autocast(TENSOR_BFLOAT16));
    tensor_dtype before = tensor_set_autocast(TENSOR_FLOAT32), elsewhere = TENSOR_BOOL;
    pthread_t thread;
    bool ran =
        pthread_create(&thread, NULL, read_setting, &elsewhere) == 0 && pthread_join(thread, NULL) == 0;
    ASSERT_EQ(TENSOR_BFLOAT16, tensor_set_autocast(TENSOR_DEFAULT));
    ASSERT(before == TENSOR_BFLOAT16 && error_matches(TENSOR_ERROR_DTYPE, "not float32"));
    ASSERT(ran && elsewhere == TENSOR_DEFAULT);
    PASS();
}

/* ---- Loss scaling ---- */

static tensor_optim *descent(tensor_t *parameter) {
    tensor_dict *parameters = tensor_dict_new();
    tensor_dict_set(parameters, "w", tensor_requires_grad_(parameter, true));
    return tensor_optim_sgd(parameters, 1);
}

TEST scaling_keeps_a_gradient_that_float16_loses(void) {
    for (int disabled = 0; disabled < 2; disabled++) {
        tensor_grad_scaler *scaler =
            tensor_grad_scaler_new(&(tensor_grad_scaler_options){.disabled = disabled});
        tensor_t *w = floats("[[0]]");
        tensor_optim *sgd = descent(w);
        tensor_t *loss =
            tensor_mul(AUTOCAST(tensor_sum(tensor_mm(w, floats("[[1]]")))), tensor_scalar(0x1p-30));
        ASSERT(tensor_backward(tensor_grad_scaler_scale(scaler, loss)));
        ASSERT(tensor_grad_scaler_step(scaler, sgd) && tensor_grad_scaler_update(scaler));
        ASSERT_EQ(disabled ? 0 : -0x1p-30, tensor_item(w));
        ASSERT_EQ(disabled ? 1 : 65536, tensor_grad_scaler_get_scale(scaler));
    }
    PASS();
}

TEST only_the_optimizer_that_overflowed_is_skipped(void) {
    tensor_grad_scaler *scaler =
        tensor_grad_scaler_new(&(tensor_grad_scaler_options){.init_scale = 4, .growth_interval = 2});
    tensor_t *a = floats("[0, 0]"), *b = floats("[0, 0]");
    tensor_optim *first = descent(a), *second = descent(b);
    const double scales[] = {2, 2, 4};
    for (int step = 0; step < COUNT_OF(scales); step++) {
        /* The second pair is finite, though its sum in float32 is not. */
        ASSERT(tensor_set_grad(a, floats(step == 0 ? "[inf, 2]" : "[2, 2]")) &&
               tensor_set_grad(b, floats(step == 0 ? "[3e38, 3e38]" : "[0, 0]")));
        ASSERT(tensor_grad_scaler_step(scaler, first) && tensor_grad_scaler_step(scaler, second));
        ASSERT(tensor_grad_scaler_update(scaler));
        ASSERT_EQ(scales[step], tensor_grad_scaler_get_scale(scaler));
    }
    ASSERT_TENSOR("[-2, -2]", TENSOR_FLOAT32, a);
    ASSERT_TENSOR("[-7.5e37, -7.5e37]", TENSOR_FLOAT32, b);
    PASS();
}

TEST the_scale_never_reaches_zero(void) {
    tensor_grad_scaler *scaler = tensor_grad_scaler_new(NULL);
    tensor_t *w = floats("0");
    tensor_optim *sgd = descent(w);
    for (int step = 0; step < 200; step++)
        ASSERT(tensor_set_grad(w, floats("nan")) && tensor_grad_scaler_step(scaler, sgd) &&
               tensor_grad_scaler_update(scaler));
    ASSERT(tensor_optim_zero_grad(sgd) && tensor_backward(tensor_grad_scaler_scale(scaler, w)));
    ASSERT(tensor_grad_scaler_step(scaler, sgd));
    ASSERT_TENSOR("-1", TENSOR_FLOAT32, w);
    PASS();
}

TEST the_scaler_refuses_calls_out_of_turn(void) {
    tensor_grad_scaler *scaler = tensor_grad_scaler_new(NULL);
    tensor_t *w = floats("0"), *half = tensor_half(w);
    tensor_optim *sgd = descent(w), *of_halves = descent(half);
    ASSERT(tensor_backward(tensor_grad_scaler_scale(scaler, w)) && tensor_backward(half));
    ASSERT_FAILS(tensor_grad_scaler_update(scaler), TENSOR_ERROR_ARGUMENT, "tensor_grad_scaler_step first");
    ASSERT(tensor_grad_scaler_unscale(scaler, sgd));
    ASSERT_FAILS(tensor_grad_scaler_unscale(scaler, sgd), TENSOR_ERROR_ARGUMENT, "unscaled already");
    ASSERT(tensor_grad_scaler_step(scaler, sgd));
    ASSERT_FAILS(tensor_grad_scaler_step(scaler, sgd), TENSOR_ERROR_ARGUMENT, "has had its step");
    ASSERT_TENSOR("-1", TENSOR_FLOAT32, w);
    ASSERT_FAILS(tensor_grad_scaler_step(scaler, of_halves), TENSOR_ERROR_DTYPE,
                 "keep the parameters in float32");
    ASSERT_FAILS(tensor_grad_scaler_new(&(tensor_grad_scaler_options){.growth_factor = 0.5}),
                 TENSOR_ERROR_ARGUMENT, "growth_factor");
    PASS();
}

SUITE(autocast) {
    isolate_tests();
    RUN_TEST(products_go_down_and_sums_go_up);
    RUN_TEST(leaves_the_rest_alone);
    RUN_TEST(backward_is_that_of_the_casts_whether_it_is_on_or_off);
    RUN_TEST(reaches_inside_modules);
    RUN_TEST(each_float32_layer_takes_any_input_and_trains);
    RUN_TEST(the_setting_is_checked_and_per_thread);
    RUN_TEST(scaling_keeps_a_gradient_that_float16_loses);
    RUN_TEST(only_the_optimizer_that_overflowed_is_skipped);
    RUN_TEST(the_scale_never_reaches_zero);
    RUN_TEST(the_scaler_refuses_calls_out_of_turn);
}

TEST_PROGRAM(autocast)
