/* Random numbers. Each expected value is what PyTorch 2.13 gives for the same calls in the same order, so a
 * call that takes too few or too many words from the generator fails the next line. */
#include "support.h"

#include <pthread.h>

static tensor_t *blank(int64_t count, tensor_dtype dtype) {
    return tensor_empty(TENSOR_DIMS(count), dtype);
}

static tensor_t *last(int64_t count, const tensor_t *t) {
    return tensor_slice(t, 0, -count, INT64_MAX, 1);
}

TEST uniform_numbers_are_pytorchs(void) {
    tensor_manual_seed(1);
    ASSERT_TENSOR("[0.7576316, 0.279310882]", TENSOR_FLOAT32, tensor_rand(TENSOR_DIMS(2), TENSOR_FLOAT32));
    ASSERT_TENSOR("[0.131284073, 0.486112326, -0.268668741]", TENSOR_FLOAT32,
                  tensor_uniform_(blank(3, TENSOR_FLOAT32), -0.3, 0.77));
    ASSERT_TENSOR("[0.39886918179157627, 0.03497559869570377]", TENSOR_FLOAT64,
                  tensor_rand(TENSOR_DIMS(2), TENSOR_FLOAT64));
    ASSERT_TENSOR("[0.24593907299151294, -0.08885986838415807, 0.17207985866068645]", TENSOR_FLOAT64,
                  tensor_uniform_(blank(3, TENSOR_FLOAT64), -0.3, 0.77));
    ASSERT_TENSOR("[0.455078125, 0.572265625]", TENSOR_FLOAT16, tensor_rand(TENSOR_DIMS(2), TENSOR_FLOAT16));
    ASSERT_TENSOR("[0.232910156, 0.702636719, 0.401367188]", TENSOR_FLOAT16,
                  tensor_uniform_(blank(3, TENSOR_FLOAT16), -0.3, 0.77));
    ASSERT_TENSOR("[0.314453125, 0.198242188]", TENSOR_BFLOAT16,
                  tensor_rand(TENSOR_DIMS(2), TENSOR_BFLOAT16));
    ASSERT_TENSOR("[0.145507812, 0.00424194336, 0.0634765625]", TENSOR_BFLOAT16,
                  tensor_uniform_(blank(3, TENSOR_BFLOAT16), -0.3, 0.77));
    ASSERT_TENSOR("[0.960666239, 0.210174561]", TENSOR_FLOAT32, last(2, tensor_rand(TENSOR_DIMS(5001), 0)));
    ASSERT_TENSOR("[[0.417364955, 0.0580658913], [0.985318005, 0.749317348]]", TENSOR_FLOAT32,
                  tensor_rand_like(tensor_T(tensor_empty(TENSOR_DIMS(2, 2), 0)), 0));
    ASSERT_TENSOR("[0.494439065, 0.687626243]", TENSOR_FLOAT32, tensor_rand_out(blank(0, 0), TENSOR_DIMS(2)));
    PASS();
}

TEST normal_numbers_are_pytorchs(void) {
    tensor_manual_seed(2);
    ASSERT_CLOSE("[0.392296821, -0.223564014, -0.319500268]", TENSOR_FLOAT32,
                 tensor_randn(TENSOR_DIMS(3), TENSOR_FLOAT32), 1e-6);
    ASSERT_CLOSE("[0.32999447, -0.0634933561, 0.121892013, 1.27923393]", TENSOR_FLOAT32,
                 tensor_index(tensor_randn(TENSOR_DIMS(1045), TENSOR_FLOAT32), "9::345"), 1e-6);
    ASSERT_CLOSE("[-1.2050371108761633, 0.9701637132151134, -0.6586900151593961]", TENSOR_FLOAT64,
                 tensor_randn(TENSOR_DIMS(3), TENSOR_FLOAT64), 1e-14);
    ASSERT_CLOSE("[-1.1942423423923088, -0.505508402682607, 2.0235554604449577, -1.8321861493863367]",
                 TENSOR_FLOAT64, tensor_index(tensor_randn(TENSOR_DIMS(1045), TENSOR_FLOAT64), "9::345"),
                 1e-14);
    ASSERT_CLOSE("[-0.667480469, -0.5703125, -1.35351562]", TENSOR_FLOAT16,
                 tensor_randn(TENSOR_DIMS(3), TENSOR_FLOAT16), 1e-3);
    ASSERT_CLOSE("[0.989257812, -0.131835938, -0.62890625, 1.04785156]", TENSOR_FLOAT16,
                 tensor_index(tensor_randn(TENSOR_DIMS(1045), TENSOR_FLOAT16), "9::345"), 1e-3);
    ASSERT_CLOSE("[0.0708007812, -3.4375, 0.248046875]", TENSOR_BFLOAT16,
                 tensor_randn(TENSOR_DIMS(3), TENSOR_BFLOAT16), 8e-3);
    ASSERT_CLOSE("[0.166015625, 0.37109375, -0.07421875, 0.3984375]", TENSOR_BFLOAT16,
                 tensor_index(tensor_randn(TENSOR_DIMS(1045), TENSOR_BFLOAT16), "9::345"), 8e-3);
    ASSERT_CLOSE("[5.50124264, 3.43234396, 5.30615282]", TENSOR_FLOAT32,
                 last(3, tensor_normal_(blank(16, 0), 5, 2)), 1e-6);
    ASSERT_CLOSE("[5.98191118, 5.17580032, 7.81869125]", TENSOR_FLOAT32,
                 tensor_index(tensor_normal_(tensor_T(tensor_empty(TENSOR_DIMS(3, 9), 0)), 5, 2), "-1"),
                 1e-6);
    ASSERT_CLOSE("[[0.0127836848, -0.0204275083], [11.2656736, 9.74529648]]", TENSOR_FLOAT32,
                 tensor_normal(floats("[[0], [10]]"), floats("[1, 0.5]")), 1e-6);
    ASSERT_CLOSE("[3.5382054193169528, 3.0]", TENSOR_FLOAT64,
                 tensor_normal(tensor_scalar(3), doubles("[1, 0]")), 1e-14);
    PASS();
}

TEST whole_numbers_are_pytorchs(void) {
    tensor_manual_seed(3);
    ASSERT_TENSOR("[1, 3, 2, 2, -5, -5]", TENSOR_INT64, tensor_randint(-5, 5, TENSOR_DIMS(6), 0));
    ASSERT_TENSOR("[46504200, 29254430]", TENSOR_INT32,
                  tensor_randint(0, 268435455, TENSOR_DIMS(2), TENSOR_INT32));
    ASSERT_TENSOR("[266554003, 80522091]", TENSOR_INT32,
                  tensor_randint(0, 268435456, TENSOR_DIMS(2), TENSOR_INT32));
    ASSERT_TENSOR("[-6906731853346584919, -5400415692795831403]", TENSOR_INT64,
                  tensor_randint(INT64_MIN, INT64_MAX, TENSOR_DIMS(2), 0));
    ASSERT_TENSOR("[True, False, False, False, False, True]", TENSOR_BOOL,
                  tensor_randint_like(blank(6, TENSOR_BOOL), 0, 2, 0));
    ASSERT_TENSOR("[1040, 1048, 1040, 1040, 1032]", TENSOR_BFLOAT16,
                  tensor_random_(blank(5, TENSOR_BFLOAT16), 1025, 1055));
    ASSERT_TENSOR("[90, 22]", TENSOR_INT8, tensor_random_unbounded_(blank(2, TENSOR_INT8)));
    ASSERT_TENSOR("[2115855170, 390252802]", TENSOR_INT32, tensor_random_unbounded_(blank(2, TENSOR_INT32)));
    ASSERT_TENSOR("[7624066124487044412, 4903631101308768179]", TENSOR_INT64,
                  tensor_random_unbounded_(blank(2, TENSOR_INT64)));
    ASSERT_TENSOR("[1823, 899]", TENSOR_FLOAT16, tensor_random_unbounded_(blank(2, TENSOR_FLOAT16)));
    ASSERT_TENSOR("[72449, 4461060]", TENSOR_FLOAT32, tensor_random_unbounded_(blank(2, TENSOR_FLOAT32)));
    ASSERT_TENSOR("[693110155056433.0, 3842151870986789.0]", TENSOR_FLOAT64,
                  tensor_random_unbounded_(blank(2, TENSOR_FLOAT64)));
    ASSERT_TENSOR("[3, 1, 5, 4, 7, 2, 0, 6]", TENSOR_INT64, tensor_randperm(8, 0));
    ASSERT_TENSOR("[0]", TENSOR_INT64, tensor_randperm(1, 0));
    ASSERT_TENSOR("[54, 815, 843, 1773]", TENSOR_FLOAT16, last(4, tensor_randperm(2049, TENSOR_FLOAT16)));
    PASS();
}

TEST other_distributions_are_pytorchs(void) {
    tensor_manual_seed(4);
    ASSERT_CLOSE("[0.324191481, 0.657740414, 0.0296399388]", TENSOR_FLOAT32,
                 tensor_exponential_(blank(3, 0), 2), 1e-7);
    ASSERT_CLOSE("[8.51190376, 1.77544773, 1.66988194]", TENSOR_FLOAT32,
                 tensor_log_normal_(blank(3, 0), 1, 0.5), 1e-7);
    ASSERT_CLOSE("[3.12398148, -4.6737318, 0.702864528]", TENSOR_FLOAT32, tensor_cauchy_(blank(3, 0), 1, 2),
                 1e-7);
    ASSERT_TENSOR("[8, 1, 4, 25, 3, 5]", TENSOR_INT16, tensor_geometric_(blank(6, TENSOR_INT16), 0.2));
    ASSERT_TENSOR("[0, 0, 0, 1, 1, 0, 1, 1, 0, 0, 1, 1]", TENSOR_UINT8,
                  tensor_bernoulli_(blank(12, TENSOR_UINT8), tensor_scalar(0.4)));
    ASSERT_TENSOR("[0, 0, 0, 0, 1, 0, 1, 0, 1, 1, 1, 1]", TENSOR_FLOAT32,
                  tensor_bernoulli(tensor_linspace(0, 1, 12, 0)));
    ASSERT_TENSOR(
        "[[1, 0, 0], [0, 1, 0]]", TENSOR_INT8,
        tensor_bernoulli_(tensor_empty(TENSOR_DIMS(2, 3), TENSOR_INT8), doubles("[0.2, 0.5, 0.8]")));
    tensor_t *weights = floats("[[1, 0, 3, 2, 5], [0, 4, 4, 1, 1]]");
    ASSERT_TENSOR("[[4, 4, 4, 3, 2, 2, 2], [2, 1, 3, 4, 1, 2, 1]]", TENSOR_INT64,
                  tensor_multinomial(weights, 7, true));
    ASSERT_TENSOR("[[4, 3, 2, 0], [2, 3, 1, 4]]", TENSOR_INT64, tensor_multinomial(weights, 4, false));
    ASSERT_TENSOR("[[4], [2]]", TENSOR_INT64, tensor_multinomial(weights, 1, true));
    ASSERT_TENSOR("[4, 2, 0]", TENSOR_INT64, tensor_multinomial(tensor_select(weights, 0, 0), 3, false));
    PASS();
}

TEST the_end_of_a_range_is_never_drawn(void) {
    ASSERT(tensor_item(tensor_max(tensor_rand(TENSOR_DIMS(20000), TENSOR_BFLOAT16))) < 1);
    ASSERT(tensor_item(tensor_max(tensor_rand(TENSOR_DIMS(20000), TENSOR_FLOAT16))) < 1);
    ASSERT_EQ(16777215, tensor_item(tensor_max(tensor_uniform_(blank(100, 0), 16777214, 16777216))));
    ASSERT_TENSOR("[2, 2]", TENSOR_FLOAT32, tensor_uniform_(blank(2, 0), 2, 2));
    PASS();
}

TEST empty_tensors_draw_nothing(void) {
    tensor_t *before = tensor_get_rng_state();
    ASSERT_SHAPE(tensor_randn(TENSOR_DIMS(0, 3), 0), 0, 3);
    ASSERT_SHAPE(tensor_randperm(0, 0), 0);
    ASSERT_SHAPE(tensor_bernoulli(floats("[]")), 0);
    ASSERT_SHAPE(tensor_multinomial(tensor_ones(TENSOR_DIMS(0, 3), 0), 2, true), 0, 2);
    ASSERT_MATCH(before, tensor_get_rng_state(), 0);
    PASS();
}

TEST a_generator_is_a_stream_of_its_own(void) {
    tensor_random_options own = {tensor_generator_new()};
    tensor_t *before = tensor_get_rng_state();
    ASSERT_TENSOR("[0.267295241, 0.872528315]", TENSOR_FLOAT32, tensor_rand_with(TENSOR_DIMS(2), 0, &own));
    tensor_generator_manual_seed(own.generator, UINT64_C(1) << 40 | 7);
    tensor_t *drawn = tensor_randperm_with(50, 0, &own);
    ASSERT_EQ(UINT64_C(1) << 40 | 7, tensor_generator_initial_seed(own.generator));
    ASSERT_MATCH(before, tensor_get_rng_state(), 0);
    tensor_manual_seed(7);
    ASSERT_EQ(7, tensor_initial_seed());
    ASSERT_MATCH(drawn, tensor_randperm(50, 0), 0);
    PASS();
}

TEST a_state_resumes_the_stream(void) {
    tensor_randn(TENSOR_DIMS(3), 0); /* leaves half a pair waiting */
    tensor_t *state = tensor_get_rng_state();
    tensor_t *few = tensor_randn(TENSOR_DIMS(3), 0);
    tensor_t *many = tensor_rand(TENSOR_DIMS(1000), 0);
    tensor_random_options own = {tensor_generator_new()};
    ASSERT(tensor_generator_set_state(own.generator, state));
    ASSERT_MATCH(few, tensor_randn_with(TENSOR_DIMS(3), 0, &own), 0);
    ASSERT(tensor_set_rng_state(tensor_generator_get_state(own.generator)));
    ASSERT_MATCH(many, tensor_rand(TENSOR_DIMS(1000), 0), 0);
    ASSERT_FAILS(tensor_set_rng_state(tensor_zeros_like(state, 0)), TENSOR_ERROR_FORMAT, "not the state");
    ASSERT_FAILS(tensor_set_rng_state(last(5, state)), TENSOR_ERROR_SHAPE, "[5056], not [5]");
    ASSERT_FAILS(tensor_set_rng_state(tensor_long(state)), TENSOR_ERROR_DTYPE, "uint8, not int64");
    PASS();
}

enum { DRAWERS = 4, DRAWS_EACH = 500, DRAW_LENGTH = 37 };

static void *add_up_draws(void *total) {
    for (int i = 0; i < DRAWS_EACH; i++) {
        tensor_scope scope = tensor_scope_begin();
        *(int64_t *)total +=
            tensor_item_int(tensor_sum(tensor_randint(0, 1000000, TENSOR_DIMS(DRAW_LENGTH), 0)));
        tensor_scope_end(scope);
    }
    return NULL;
}

TEST threads_share_the_default_stream_without_loss(void) {
    SKIP_WITHOUT_THREADS();
    pthread_t threads[DRAWERS];
    int64_t totals[DRAWERS] = {0};
    int64_t total = 0;
    for (int i = 0; i < DRAWERS; i++)
        ASSERT_EQ(0, pthread_create(&threads[i], NULL, add_up_draws, &totals[i]));
    for (int i = 0; i < DRAWERS; i++) {
        pthread_join(threads[i], NULL);
        total += totals[i];
    }
    tensor_manual_seed(0);
    tensor_t *all = tensor_randint(0, 1000000, TENSOR_DIMS(DRAWERS, DRAWS_EACH, DRAW_LENGTH), 0);
    ASSERT_EQ(tensor_item_int(tensor_sum(all)), total);
    PASS();
}

TEST draws_pass_on_a_gradient_of_zero(void) {
    tensor_t *x = variable("[0.25, 0.5, 0.75]");
    tensor_t *y = tensor_clone(x);
    tensor_uniform_(last(1, y), 0, 1);
    ASSERT(tensor_backward(tensor_sum(y)));
    ASSERT_TENSOR("[1, 1, 0]", TENSOR_FLOAT64, tensor_grad(x));
    tensor_t *p = variable("[0.5]");
    ASSERT(tensor_backward(tensor_sum(tensor_add(tensor_bernoulli(p), tensor_normal(doubles("[1, 2]"), p)))));
    ASSERT_TENSOR("[0]", TENSOR_FLOAT64, tensor_grad(p));
    ASSERT_FAILS(tensor_normal_(x, 0, 1), TENSOR_ERROR_AUTOGRAD, "leaf");
    PASS();
}

TEST bad_parameters_are_refused_before_any_draw(void) {
    const tensor_status argument = TENSOR_ERROR_ARGUMENT;
    tensor_t *before = tensor_get_rng_state();
    tensor_t *t = floats("[1, 2]");
    ASSERT_FAILS(tensor_rand(TENSOR_DIMS(2), TENSOR_INT64), TENSOR_ERROR_DTYPE, "int64");
    ASSERT_FAILS(tensor_uniform_(t, 2, 1), argument, "from 2 to 1 is empty");
    ASSERT_FAILS(tensor_uniform_(tensor_half(t), -60000, 60000), TENSOR_ERROR_DTYPE, "overflows float16");
    ASSERT_FAILS(tensor_uniform_(tensor_expand(t, TENSOR_DIMS(2, 2)), 0, 1), argument, "tensor_clone");
    ASSERT_FAILS(tensor_normal_(t, 0, -1), argument, "std must be 0 or more, but is -1");
    ASSERT_FAILS(tensor_normal(t, floats("[1, nan]")), argument, "nan");
    ASSERT_FAILS(tensor_log_normal_(t, 0, 0), argument, "std must be positive");
    ASSERT_FAILS(tensor_exponential_(t, 0), argument, "rate");
    ASSERT_FAILS(tensor_cauchy_(t, 0, 0), argument, "sigma");
    ASSERT_FAILS(tensor_geometric_(t, 1), argument, "(0, 1)");
    ASSERT_FAILS(tensor_bernoulli_(t, tensor_scalar(1.5)), argument, "[0, 1], but is 1.5");
    ASSERT_FAILS(tensor_bernoulli(t), argument, "but one is 2");
    ASSERT_FAILS(tensor_randint(3, 3, TENSOR_DIMS(0), 0), argument, "[3, 3) is empty");
    ASSERT_FAILS(tensor_randint(0, 257, TENSOR_DIMS(1), TENSOR_UINT8), TENSOR_ERROR_DTYPE, "overflows uint8");
    ASSERT_FAILS(tensor_randperm(2050, TENSOR_FLOAT16), TENSOR_ERROR_DTYPE, "float16 cannot hold");
    ASSERT_FAILS(tensor_multinomial(t, 3, false), argument, "3 of 2 categories without replacement");
    ASSERT_FAILS(tensor_multinomial(t, 0, true), argument, "positive");
    ASSERT_FAILS(tensor_multinomial(floats("[1, -1]"), 1, true), argument, "one is -1");
    ASSERT_FAILS(tensor_multinomial(floats("[1, inf]"), 1, true), argument, "one is inf");
    ASSERT_FAILS(tensor_multinomial(floats("[[1], [0]]"), 2, true), argument, "all zeros");
    ASSERT_FAILS(tensor_multinomial(floats("1"), 1, true), TENSOR_ERROR_SHAPE, "1 or 2 dimensions");
    ASSERT_FAILS(tensor_multinomial_out(t, t, 2, true), TENSOR_ERROR_DTYPE, "int64");
    ASSERT_TENSOR("[1, 2]", TENSOR_FLOAT32, t);
    ASSERT_MATCH(before, tensor_get_rng_state(), 0);
    PASS();
}

SUITE(random_numbers) {
    isolate_tests();
    RUN_TEST(uniform_numbers_are_pytorchs);
    RUN_TEST(normal_numbers_are_pytorchs);
    RUN_TEST(whole_numbers_are_pytorchs);
    RUN_TEST(other_distributions_are_pytorchs);
    RUN_TEST(the_end_of_a_range_is_never_drawn);
    RUN_TEST(empty_tensors_draw_nothing);
    RUN_TEST(a_generator_is_a_stream_of_its_own);
    RUN_TEST(a_state_resumes_the_stream);
    RUN_TEST(threads_share_the_default_stream_without_loss);
    RUN_TEST(draws_pass_on_a_gradient_of_zero);
    RUN_TEST(bad_parameters_are_refused_before_any_draw);
}

TEST_PROGRAM(random_numbers)
