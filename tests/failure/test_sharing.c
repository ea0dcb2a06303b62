/* One model in a server: eight threads that run it, and processes that are forked off while they do. */
#define _POSIX_C_SOURCE 200809L
#include "../support.h"
#include "models.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 8
#define ROUNDS 6
#define FORKS 25
#define DEADLOCK_SECONDS 120

typedef struct {
    tensor_module *model;
    const tensor_t *input, *expected;
    bool with_gradients, agrees;
    const int *keeps_going; /* past its rounds, while this is set */
    pthread_t thread;
} server;

static server server_of(family kind) {
    /* Wide enough for some of the work to go to the pool. */
    server first = {.model = tensor_module_eval(model_of(kind, kind == CONVOLUTIONAL ? 64 : 16)),
                    .agrees = true};
    first.input = input_for(kind);
    if (kind == CONVOLUTIONAL) first.input = tensor_repeat(first.input, TENSOR_DIMS(1, 1, 8, 8));
    /* From a twin, so that the threads are the first to use the model itself. */
    tensor_module *twin = tensor_module_eval(model_of(kind, kind == CONVOLUTIONAL ? 64 : 16));
    tensor_module_load_state_dict(twin, tensor_module_state_dict(first.model), true);
    first.expected = tensor_module_forward(twin, first.input);
    return first;
}

static bool answers_rightly(const server *self) {
    tensor_scope scope = tensor_scope_begin();
    bool is_right = tensor_equal(self->expected, tensor_module_forward(self->model, self->input));
    tensor_scope_end(scope);
    return is_right;
}

/* A request that fails is each thread's own affair. */
static void *serve(void *argument) {
    server *self = argument;
    tensor_set_grad_enabled(self->with_gradients);
    for (int round = 0; round < ROUNDS || __atomic_load_n(self->keeps_going, __ATOMIC_RELAXED); round++) {
        self->agrees &= answers_rightly(self) && !tensor_error();
        self->agrees &= !tensor_module_forward(self->model, TENSOR_NONE) && tensor_error();
        tensor_clear_error();
    }
    return NULL;
}

static void start_servers(server *all, server first, const int *keeps_going) {
    tensor_set_num_threads(3);
    for (int i = 0; i < THREADS; i++) {
        all[i] = first;
        all[i].with_gradients = i % 2 == 0;
        all[i].keeps_going = keeps_going;
        if (pthread_create(&all[i].thread, NULL, serve, &all[i]) != 0) abort();
    }
}

static int count_agreeing(server *all) {
    int count = 0;
    for (int i = 0; i < THREADS; i++)
        count += pthread_join(all[i].thread, NULL) == 0 && all[i].agrees;
    return count;
}

TEST eight_threads_share_a_model(family kind) {
    server all[THREADS];
    const int keeps_going = 0;
    start_servers(all, server_of(kind), &keeps_going);
    ASSERT_EQ(THREADS, count_agreeing(all));
    PASS();
}

static bool child_answers_and_trains(const server *inherited) {
    pid_t child = fork();
    if (child == 0) {
        alarm(DEADLOCK_SECONDS);
        tensor_optim *optim = tensor_optim_sgd(tensor_module_parameters(inherited->model), 0.1);
        bool works = answers_rightly(inherited) &&
                     tensor_backward(tensor_sum(tensor_module_forward(inherited->model, inherited->input))) &&
                     tensor_optim_step(optim) && !answers_rightly(inherited) && !tensor_error();
        tensor_shutdown();
        _exit(works ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

TEST a_child_inherits_a_model_that_has_been_used(family kind) {
#ifdef SANITIZE_THREADS
    (void)kind;
    SKIPm("ThreadSanitizer cannot start threads in the child of a fork");
#endif
    tensor_set_num_threads(3);
    server parent = server_of(kind);
    ASSERT(answers_rightly(&parent));
    ASSERT(child_answers_and_trains(&parent));
    ASSERT(answers_rightly(&parent));
    PASS();
}

TEST a_fork_may_catch_other_threads_in_any_call(void) {
#ifdef SANITIZE
    SKIPm("the sanitizers' allocators cannot be forked while other threads use them");
#endif
    server all[THREADS], parent = server_of(CONVOLUTIONAL);
    int keeps_going = 1, children = 0;
    start_servers(all, parent, &keeps_going);
    while (children < FORKS && child_answers_and_trains(&parent))
        children++;
    __atomic_store_n(&keeps_going, 0, __ATOMIC_RELAXED);
    ASSERT_EQ(THREADS, count_agreeing(all));
    ASSERT_EQ(FORKS, children);
    PASS();
}

SUITE(sharing) {
    isolate_tests();
    for (family kind = PERCEPTRON; kind < FAMILY_COUNT; kind++)
        RUN_TEST1(eight_threads_share_a_model, kind);
    RUN_TEST1(a_child_inherits_a_model_that_has_been_used, CONVOLUTIONAL);
    RUN_TEST(a_fork_may_catch_other_threads_in_any_call);
}

TEST_PROGRAM(sharing)
