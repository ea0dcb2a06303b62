/* Modules: members, listings, forwards and summaries. */
#include "names.h"

#include <pthread.h>

static tensor_module *container(void) {
    return tensor_module_new("Net", NULL, NULL, NULL);
}

static tensor_module *small_net(void) {
    return tensor_nn_sequential(
        TENSOR_MODULES(tensor_nn_linear(2, 3, true), tensor_nn_batch_norm1d(3, NULL)));
}

TEST lists_members_in_pytorchs_order(void) {
    tensor_module *net = container();
    ASSERT(tensor_module_add_module(net, "body", small_net()));
    ASSERT(tensor_module_register_buffer(net, "cache", floats("0"), false));
    ASSERT(tensor_module_register_buffer(net, "mask", bools("[True]"), true));
    ASSERT(tensor_module_register_parameter(net, "gain", floats("1")));
    ASSERT(tensor_module_register_parameter(net, "absent", TENSOR_NONE));
    ASSERT_STR_EQ("gain body.0.weight body.0.bias body.1.weight body.1.bias",
                  names_of(tensor_module_parameters(net)));
    ASSERT_STR_EQ("cache mask body.1.running_mean body.1.running_var body.1.num_batches_tracked",
                  names_of(tensor_module_buffers(net)));
    ASSERT_STR_EQ("gain mask body.0.weight body.0.bias body.1.weight body.1.bias body.1.running_mean "
                  "body.1.running_var body.1.num_batches_tracked",
                  names_of(tensor_module_state_dict(net)));
    ASSERT(tensor_requires_grad(tensor_module_get(net, "gain")));
    ASSERT_EQ(TENSOR_NONE, tensor_module_get(net, "absent"));
    ASSERT_STR_EQ("BatchNorm1d", tensor_module_type_name(tensor_module_get_submodule(net, "body.1")));
    ASSERT(tensor_is_same(net, tensor_module_get_submodule(net, "")));
    PASS();
}

TEST lists_what_is_shared_once_except_in_the_state(void) {
    tensor_module *first = tensor_nn_linear(2, 2, false), *second = tensor_nn_linear(2, 2, true);
    ASSERT(tensor_module_register_parameter(second, "weight", tensor_module_get(first, "weight")));
    tensor_module *net = tensor_nn_sequential(TENSOR_MODULES(first, second, first));
    ASSERT_STR_EQ("0.weight 1.bias", names_of(tensor_module_parameters(net)));
    ASSERT_STR_EQ("0.weight 1.weight 1.bias 2.weight", names_of(tensor_module_state_dict(net)));
    PASS();
}

TEST refuses_bad_members_and_paths(void) {
    tensor_module *net = small_net(), *linear = tensor_module_get_submodule(net, "0");
    tensor_t *t = floats("1");
    ASSERT_FAILS(tensor_module_register_parameter(net, "a.b", t), TENSOR_ERROR_ARGUMENT, "has a dot");
    ASSERT_FAILS(tensor_module_register_parameter(net, "", t), TENSOR_ERROR_ARGUMENT, "empty");
    ASSERT_FALSE(tensor_requires_grad(t));
    ASSERT_FAILS(tensor_module_register_parameter(net, "a", int64s("1")), TENSOR_ERROR_DTYPE,
                 "register_buffer");
    ASSERT_FAILS(tensor_module_register_parameter(net, "a", tensor_exp(variable("1"))), TENSOR_ERROR_AUTOGRAD,
                 "tensor_exp made");
    ASSERT_FAILS(tensor_module_register_buffer(linear, "bias", t, true), TENSOR_ERROR_ARGUMENT,
                 "already a parameter");
    ASSERT_FAILS(tensor_module_get(net, "0.wieght"), TENSOR_ERROR_INDEX,
                 "no \"wieght\"; it has weight, bias");
    ASSERT_FAILS(tensor_module_get(net, "0"), TENSOR_ERROR_ARGUMENT, "tensor_module_get_submodule");
    ASSERT_FAILS(tensor_module_get(net, "0.bias.x"), TENSOR_ERROR_ARGUMENT, "\"0.bias\" is a parameter");
    ASSERT_FAILS(tensor_module_forward(container(), t), TENSOR_ERROR_ARGUMENT, "no forward");
    ASSERT_FAILS(tensor_nn_sequential(TENSOR_MODULES(net, tensor_nn_linear(-1, 2, true))), TENSOR_ERROR_SHAPE,
                 "tensor_nn_linear");
    PASS();
}

TEST refuses_cycles_and_endless_depth(void) {
    tensor_module *net = small_net(), *outer = tensor_nn_sequential(TENSOR_MODULES(net));
    ASSERT_FAILS(tensor_module_add_module(net, "self", net), TENSOR_ERROR_ARGUMENT, "cycle");
    ASSERT_FAILS(tensor_module_add_module(tensor_module_get_submodule(net, "0"), "up", outer),
                 TENSOR_ERROR_ARGUMENT, "cycle");
    tensor_module *top = tensor_nn_sequential(TENSOR_MODULES(tensor_nn_relu())), *last = top;
    for (int depth = 0; depth < 5000; depth++) {
        tensor_module *next = tensor_nn_sequential(TENSOR_MODULES(tensor_nn_relu()));
        ASSERT(tensor_module_add_module(last, "next", next));
        last = next;
    }
    ASSERT_FAILS(tensor_module_parameters(top), TENSOR_ERROR_ARGUMENT, "256 deep");
    ASSERT_FAILS(tensor_module_snprint(NULL, 0, top) >= 0, TENSOR_ERROR_ARGUMENT, "256 deep");
    ASSERT_FAILS(tensor_module_forward(top, floats("1")), TENSOR_ERROR_ARGUMENT, "256 deep");
    PASS();
}

static tensor_t *residual(tensor_module *self, const tensor_t *input, void *user) {
    ++*(int *)user;
    return tensor_add(input, tensor_module_forward(tensor_module_get_submodule(self, "inner"), input));
}

static void mark_destroyed(void *user) {
    *(int *)user = -1;
}

TEST runs_a_custom_forward(void) {
    int calls = 0;
    tensor_module *block = tensor_module_new("Residual", residual, &calls, mark_destroyed);
    ASSERT(tensor_module_add_module(block, "inner", tensor_nn_relu()));
    ASSERT_TENSOR("[-1, 4]", TENSOR_FLOAT32, tensor_module_forward(block, floats("[-1, 2]")));
    ASSERT(calls == 1 && tensor_module_user(block) == &calls);
    ASSERT_EQ(NULL, tensor_module_user(tensor_nn_dropout(0.5)));
    tensor_release(block);
    ASSERT_EQ(-1, calls);
    PASS();
}

static tensor_t *fail_silently(tensor_module *self, const tensor_t *input, void *user) {
    (void)self, (void)input, (void)user;
    return NULL;
}

TEST an_error_names_its_layer(void) {
    int calls = 0;
    tensor_module *block = tensor_module_new("Residual", residual, &calls, NULL);
    ASSERT(tensor_module_add_module(block, "inner", small_net()));
    tensor_module *net = tensor_nn_sequential(TENSOR_MODULES(tensor_nn_relu(), block));
    ASSERT_EQ(NULL, tensor_module_forward(net, doubles("[[1, 2]]")));
    const char *expected =
        "tensor_module_forward: the input is float64 but the layer is float32: cast the input "
        "with tensor_float, or the module with tensor_module_double "
        "(in Linear \"1.inner.0\" of Sequential)";
    ASSERT_STR_EQ(expected, tensor_error());
    ASSERT_EQ(NULL, tensor_module_forward(net, floats("[[1, 2, 3]]")));
    ASSERT_STR_EQ(expected, tensor_error());
    tensor_clear_error();
    ASSERT_FAILS(tensor_module_forward(tensor_module_new("Mute", fail_silently, NULL, NULL), floats("1")),
                 TENSOR_ERROR_USER, "(in Mute)");
    PASS();
}

TEST modes_reach_every_child(void) {
    tensor_module *net = small_net(), *norm = tensor_module_get_submodule(net, "1");
    tensor_t *bias = tensor_module_get(norm, "bias");
    ASSERT(tensor_module_is_training(norm));
    ASSERT_EQ(net, tensor_module_eval(net));
    ASSERT_FALSE(tensor_module_is_training(norm));
    ASSERT(tensor_module_is_training(tensor_module_train(net, true)) && tensor_module_is_training(norm));
    ASSERT(tensor_backward(tensor_sum(bias)) && tensor_module_zero_grad(net));
    ASSERT_EQ(TENSOR_NONE, tensor_grad(bias));
    ASSERT_EQ(net, tensor_module_requires_grad_(net, false));
    ASSERT_FALSE(tensor_requires_grad(bias));
    PASS();
}

TEST lists_children_and_modules_once(void) {
    tensor_module *inner = small_net(), *relu = tensor_nn_relu();
    tensor_module *net =
        tensor_nn_sequential(TENSOR_MODULES(relu, inner, relu, tensor_module_get_submodule(inner, "1")));
    ASSERT(tensor_module_register_parameter(net, "gain", floats("1")));
    tensor_dict *children = tensor_module_children(net);
    ASSERT_STR_EQ("0 1 3", names_of(children));
    ASSERT_STR_EQ(" 0 1 1.0 1.1", names_of(tensor_module_modules(net)));
    ASSERT_STR_EQ("", names_of(tensor_module_children(relu)));
    ASSERT_FAILS(tensor_dict_get(children, "1"), TENSOR_ERROR_ARGUMENT, "tensor_module_get_submodule");
    ASSERT_FAILS(tensor_dict_append(children, "1", floats("1")), TENSOR_ERROR_ARGUMENT, "names a module");
    ASSERT_FAILS(tensor_save_safetensors_to_memory(children), TENSOR_ERROR_ARGUMENT, "names a module");
    PASS();
}

/* Notes the type's initial, swaps the first child of a Sequential for a ReLU, and refuses a Dropout. */
static bool note_visit(tensor_module *m, void *user) {
    const char *type_name = tensor_module_type_name(m);
    strncat(user, type_name, 1);
    if (strcmp(type_name, "Dropout") == 0) return tensor_fail(TENSOR_ERROR_USER, "no dropout");
    return strcmp(type_name, "Sequential") != 0 || tensor_module_add_module(m, "0", tensor_nn_relu());
}

TEST apply_visits_children_first_and_stops_at_a_failure(void) {
    char visits[16] = "";
    tensor_module *net = tensor_nn_sequential(TENSOR_MODULES(tensor_nn_linear(1, 1, true), small_net()));
    ASSERT_EQ(net, tensor_module_apply(net, note_visit, visits));
    ASSERT_STR_EQ("LLBSS", visits);
    ASSERT(tensor_module_add_module(net, "2", tensor_nn_dropout(0.5)));
    ASSERT_FAILS(tensor_module_apply(net, note_visit, visits), TENSOR_ERROR_USER, "no dropout");
    ASSERT_STR_EQ("LLBSSRRBSD", visits);
    ASSERT_FAILS(tensor_module_apply(net, NULL, NULL), TENSOR_ERROR_ARGUMENT, "function is NULL");
    PASS();
}

TEST a_frozen_layer_passes_gradients_on_and_stays(void) {
    tensor_module *net =
        tensor_nn_sequential(TENSOR_MODULES(tensor_nn_linear(1, 1, false), tensor_nn_linear(1, 1, false)));
    tensor_t *first = tensor_nn_init_ones_(tensor_module_get(net, "0.weight"));
    tensor_t *second = tensor_nn_init_constant_(tensor_module_get(net, "1.weight"), 3);
    tensor_optim *sgd = tensor_optim_sgd(tensor_module_parameters(net), 1);
    ASSERT(tensor_module_requires_grad_(tensor_module_get_submodule(net, "1"), false));
    ASSERT(tensor_backward(tensor_module_forward(net, floats("[2]"))) && tensor_optim_step(sgd));
    ASSERT_TENSOR("[[-5]]", TENSOR_FLOAT32, first);
    ASSERT_TENSOR("[[3]]", TENSOR_FLOAT32, second);
    PASS();
}

TEST a_summary_counts_what_each_module_holds(void) {
    tensor_module *net = container(), *head = tensor_nn_linear(10, 300, false);
    tensor_module *words =
        tensor_nn_embedding(300, 10, &(tensor_embedding_options){.padding_idx = TENSOR_GIVEN(-1)});
    tensor_module_register_parameter(head, "weight", tensor_module_get(words, "weight"));
    tensor_module_add_module(net, "words", tensor_module_half(words));
    tensor_module_add_module(
        net, "body",
        tensor_nn_sequential(TENSOR_MODULES(tensor_module_requires_grad_(tensor_nn_linear(2, 3, true), false),
                                            tensor_nn_dropout(1e-5))));
    tensor_module_add_module(net, "head", head);
    tensor_module_register_buffer(net, "steps", int64s("0"), false);
    ASSERT(tensor_module_set_extra_repr(net, "old") && tensor_module_set_extra_repr(net, "share=100%s"));
    const char *expected =
        "Net(  # 8 bytes of int64\n"
        "  share=100%s\n"
        "  (words): Embedding(300, 10, padding_idx=299)  # 3,000 parameters, 6,000 bytes of float16\n"
        "  (body): Sequential(\n"
        "    (0): Linear(in_features=2, out_features=3, bias=True)  # 9 parameters, 9 frozen, 36 bytes of "
        "float32\n"
        "    (1): Dropout(p=1e-05)\n"
        "  )\n"
        "  (head): Linear(in_features=10, out_features=300, bias=False)  # 3,000 shared\n"
        ")  # in all: 3,009 parameters, 9 frozen, 36 bytes of float32, 6,000 bytes of float16, 8 bytes of "
        "int64";
    char text[1024];
    for (long allowed = 0;; allowed++) {
        fail_allocation(allowed);
        int length = tensor_module_snprint(text, sizeof text, net);
        fail_allocation(-1);
        if (length >= 0) break;
        ASSERT(error_matches(TENSOR_ERROR_MEMORY, "tensor_module_snprint"));
    }
    ASSERT_STR_EQ(expected, text);
    ASSERT_EQ((int)strlen(expected), tensor_module_snprint(text, 4, net));
    ASSERT_STR_EQ("Net", text);
    PASS();
}

typedef struct {
    tensor_module *net;
    const tensor_t *input, *expected;
    bool with_gradients, agrees;
} inference;

static void *infer(void *context) {
    inference *job = context;
    tensor_set_grad_enabled(job->with_gradients);
    for (int round = 0; round < 100; round++) {
        tensor_scope scope = tensor_scope_begin();
        job->agrees &= tensor_equal(job->expected, tensor_module_forward(job->net, job->input));
        tensor_scope_end(scope);
    }
    return NULL;
}

TEST threads_share_a_module_for_inference(void) {
    SKIP_WITHOUT_THREADS();
    tensor_module *net = tensor_nn_sequential(
        TENSOR_MODULES(tensor_nn_embedding(9, 4, NULL), tensor_nn_lstm(4, 2, NULL), small_net()));
    tensor_t *input = int64s("[1, 8, 3, 3]"),
             *expected = tensor_module_forward(tensor_module_eval(net), input);
    pthread_t threads[4];
    inference jobs[4];
    for (int i = 0; i < 4; i++) {
        jobs[i] = (inference){net, input, expected, i % 2 == 0, true};
        ASSERT_EQ(0, pthread_create(&threads[i], NULL, infer, &jobs[i]));
    }
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    ASSERT(jobs[0].agrees && jobs[1].agrees && jobs[2].agrees && jobs[3].agrees);
    PASS();
}

SUITE(module) {
    isolate_tests();
    RUN_TEST(lists_members_in_pytorchs_order);
    RUN_TEST(lists_what_is_shared_once_except_in_the_state);
    RUN_TEST(refuses_bad_members_and_paths);
    RUN_TEST(refuses_cycles_and_endless_depth);
    RUN_TEST(runs_a_custom_forward);
    RUN_TEST(an_error_names_its_layer);
    RUN_TEST(modes_reach_every_child);
    RUN_TEST(lists_children_and_modules_once);
    RUN_TEST(apply_visits_children_first_and_stops_at_a_failure);
    RUN_TEST(a_frozen_layer_passes_gradients_on_and_stays);
    RUN_TEST(a_summary_counts_what_each_module_holds);
    RUN_TEST(threads_share_a_module_for_inference);
}

TEST_PROGRAM(module)
