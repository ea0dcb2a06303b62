/* The library as it is compiled with TENSOR_DEBUG. */
#include "../support.h"

#include <pthread.h>

static tensor_t *sum_whose_scope_has_ended(void) {
    tensor_scope scope = tensor_scope_begin();
    tensor_t *sum = tensor_add(floats("[1]"), floats("[2]"));
    tensor_scope_end(scope);
    return sum;
}

static const char *live_objects(void) {
    static char text[300];
    tensor_snprint_live_objects(text, sizeof text);
    return text;
}

TEST an_op_refuses_a_released_tensor(void) {
    tensor_t *stale = sum_whose_scope_has_ended(), *other = floats("[1]");
    ASSERT_FAILS(tensor_mul(other, stale), TENSOR_ERROR_ARGUMENT,
                 "tensor_mul: the tensor that tensor_add made has been released");
    ASSERT_FAILS(tensor_numel(stale) >= 0, TENSOR_ERROR_ARGUMENT, "tensor_numel: the tensor that tensor_add");
    ASSERT_FAILS(tensor_view(stale, TENSOR_DIMS(1)), TENSOR_ERROR_ARGUMENT, "released");
    ASSERT_FAILS(tensor_cat(TENSOR_LIST(other, stale), 0), TENSOR_ERROR_ARGUMENT, "released");
    ASSERT_FAILS(tensor_linear(other, floats("[[1]]"), stale), TENSOR_ERROR_ARGUMENT, "released");
    ASSERT_FAILS(tensor_exp_out(stale, other), TENSOR_ERROR_ARGUMENT, "released");
    ASSERT_FAILS(tensor_dict_set(tensor_dict_new(), "key", stale), TENSOR_ERROR_ARGUMENT, "released");
    PASS();
}

TEST so_do_the_calls_on_handles(void) {
    tensor_t *stale = sum_whose_scope_has_ended();
    ASSERT_FAILS(tensor_ref(stale), TENSOR_ERROR_ARGUMENT, "tensor_ref: the tensor that tensor_add made");
    ASSERT_FAILS(tensor_keep(stale), TENSOR_ERROR_ARGUMENT, "tensor_keep: the tensor that tensor_add made");
    ASSERT_FAILS(tensor_is_same(stale, TENSOR_NONE), TENSOR_ERROR_ARGUMENT, "released");
    ASSERT_FAILS(tensor_scope_return(tensor_scope_begin(), stale), TENSOR_ERROR_ARGUMENT, "released");
    tensor_release(stale);
    ASSERT(error_matches(TENSOR_ERROR_ARGUMENT, "tensor_release: the tensor that tensor_add made"));
    PASS();
}

TEST a_handle_ends_even_if_its_object_lives_on(void) {
    tensor_t *first = tensor_ones(TENSOR_DIMS(2), TENSOR_FLOAT32);
    tensor_t *second = tensor_ref(first), *third = tensor_ref(first);
    tensor_release(first);
    tensor_release(second);
    ASSERT_FAILS(tensor_neg(first), TENSOR_ERROR_ARGUMENT, "the tensor that tensor_ones made");
    ASSERT_FAILS(tensor_neg(second), TENSOR_ERROR_ARGUMENT, "the tensor that tensor_ones made");
    ASSERT_TENSOR("[-1, -1]", TENSOR_FLOAT32, tensor_neg(third));
    PASS();
}

TEST other_kinds_are_named_too(void) {
    tensor_module *net = tensor_nn_linear(1, 1, true);
    tensor_optim *sgd = tensor_optim_sgd(tensor_module_parameters(net), 0.1);
    tensor_release(net);
    tensor_release(sgd);
    ASSERT_FAILS(tensor_module_forward(net, floats("[1]")), TENSOR_ERROR_ARGUMENT,
                 "the module that tensor_nn_linear made");
    ASSERT_FAILS(tensor_optim_step(sgd), TENSOR_ERROR_ARGUMENT, "the optimizer that tensor_optim_sgd made");
    PASS();
}

TEST newer_tensors_do_not_take_its_place(void) {
    tensor_t *stale = sum_whose_scope_has_ended(), *t = floats("[1]");
    for (int i = 0; i < 100000; i++)
        tensor_release(tensor_detach(t));
    ASSERT_FAILS(tensor_neg(stale), TENSOR_ERROR_ARGUMENT, "the tensor that tensor_add made");
    PASS();
}

TEST what_is_held_back_is_bounded(void) {
    tensor_t *t = floats("[1]");
    for (int i = 0; i < 150000; i++)
        tensor_release(tensor_detach(t));
    long before = system_allocations();
    for (int i = 0; i < 1000; i++)
        tensor_release(tensor_detach(t));
    ASSERT(!allocator_caches() || system_allocations() == before);
    PASS();
}

static void *leak_a_tensor(void *unused) {
    (void)unused;
    return tensor_zeros(TENSOR_DIMS(1), TENSOR_FLOAT32);
}

TEST leaks_are_listed_by_the_call_that_made_them(void) {
    ASSERT_STR_EQ("", live_objects());
    tensor_scope scope = tensor_scope_begin();
    tensor_t *x = floats("[1, 2]");
    tensor_t *first = tensor_keep(tensor_mse_loss(x, x));
    tensor_dict *dict = tensor_keep(tensor_dict_new());
    tensor_t *second = tensor_keep(tensor_mse_loss(x, x));
    tensor_scope_end(scope);
    pthread_t thread;
    void *foreign = NULL;
    ASSERT_EQ(0, pthread_create(&thread, NULL, leak_a_tensor, NULL));
    pthread_join(thread, &foreign);

    ASSERT_STR_EQ("tensor from tensor_mse_loss: 2\n"
                  "dictionary from tensor_dict_new: 1\n"
                  "tensor from tensor_zeros: 1\n",
                  live_objects());
    char cut[8];
    ASSERT_EQ(strlen(live_objects()), (size_t)tensor_snprint_live_objects(cut, sizeof cut));
    ASSERT_STR_EQ("tensor ", cut);
    ASSERT_EQ(strlen(live_objects()), (size_t)tensor_snprint_live_objects(NULL, 0));
    tensor_release(first);
    tensor_release(dict);
    tensor_release(foreign);
    ASSERT_STR_EQ("tensor from tensor_mse_loss: 1\n", live_objects());
    tensor_release(second);
    PASS();
}

SUITE(debug) {
    isolate_tests();
    RUN_TEST(an_op_refuses_a_released_tensor);
    RUN_TEST(so_do_the_calls_on_handles);
    RUN_TEST(a_handle_ends_even_if_its_object_lives_on);
    RUN_TEST(other_kinds_are_named_too);
    RUN_TEST(newer_tensors_do_not_take_its_place);
    RUN_TEST(what_is_held_back_is_bounded);
    RUN_TEST(leaks_are_listed_by_the_call_that_made_them);
}

TEST_PROGRAM(debug)
