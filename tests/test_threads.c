/* The thread pool, and programs that have threads or processes of their own. */
#include "support.h"

#include <pthread.h>
#include <unistd.h>
#ifdef HAS_PROCESSES
#include <sys/wait.h>
#endif

#define LONG_RUN 1000003

/* 2 * (0 + 1 + ... + n - 1), through the pool. */
static bool pool_adds_up(void) {
    tensor_scope scope = tensor_scope_begin();
    tensor_t *numbers = tensor_arange(0, LONG_RUN, 1, TENSOR_FLOAT64);
    double sum = tensor_item(tensor_sum(tensor_add(numbers, numbers)));
    tensor_scope_end(scope);
    return sum == (double)LONG_RUN * (LONG_RUN - 1);
}

TEST any_number_of_threads_covers_the_work(void) {
    SKIP_WITHOUT_THREADS();
    for (int threads = 1; threads <= 34; threads += 3) {
        ASSERT(tensor_set_num_threads(threads));
        ASSERT_EQ(threads, tensor_get_num_threads());
        ASSERT(pool_adds_up());
    }
    ASSERT_FAILS(tensor_set_num_threads(0), TENSOR_ERROR_ARGUMENT, "from 1 to 256");
    ASSERT_FAILS(tensor_set_num_threads(257), TENSOR_ERROR_ARGUMENT, "from 1 to 256");
    PASS();
}

TEST the_pool_starts_anew_after_shutdown(void) {
    tensor_set_num_threads(4);
    tensor_t *survivor = floats("[1, 2]");
    for (int round = 0; round < 5; round++) {
        ASSERT(pool_adds_up());
        tensor_shutdown();
    }
    ASSERT_TENSOR("[1, 2]", TENSOR_FLOAT32, survivor);
    PASS();
}

TEST a_forked_child_can_go_on(void) {
#ifndef HAS_PROCESSES
    SKIPm("the system has no fork");
#else
    if (getenv("UNDER_QEMU")) SKIPm("qemu cannot start threads in the child of a fork");
#ifdef SANITIZE_THREADS
    SKIPm("ThreadSanitizer cannot start threads in the child of a fork");
#endif
    tensor_set_num_threads(4);
    ASSERT(pool_adds_up());
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        bool works = pool_adds_up();
        tensor_shutdown();
        _exit(works ? 0 : 1);
    }
    int status = -1;
    ASSERT_EQ(child, waitpid(child, &status, 0));
    ASSERT_EQ(0, status);
    ASSERT(pool_adds_up());
    PASS();
#endif
}

static void *read_shared_tensor(void *shared) {
    bool right = true;
    for (int round = 0; round < 200 && right; round++) {
        tensor_scope scope = tensor_scope_begin();
        tensor_t *loss = tensor_sum(tensor_mul(shared, shared));
        tensor_t *grad = NULL;
        right =
            tensor_autograd_grad(TENSOR_LIST(loss), TENSOR_LIST(shared), TENSOR_NO_TENSORS, NULL, &grad) &&
            tensor_item(tensor_sum(grad)) == 12 && (round % 50 != 0 || pool_adds_up());
        tensor_scope_end(scope);
    }
    return right ? shared : NULL;
}

TEST threads_share_a_tensor_and_the_pool(void) {
    SKIP_WITHOUT_THREADS();
    tensor_set_num_threads(3);
    tensor_t *shared = variable("[1, 2, 3]");
    pthread_t threads[4];
    for (int index = 0; index < COUNT_OF(threads); index++)
        ASSERT_EQ(0, pthread_create(&threads[index], NULL, read_shared_tensor, shared));
    int right = 0;
    for (int index = 0; index < COUNT_OF(threads); index++) {
        void *result = NULL;
        pthread_join(threads[index], &result);
        right += result == shared;
    }
    ASSERT_EQ(COUNT_OF(threads), right);
    PASS();
}

TEST the_environment_caps_the_capability(void) {
    const char *cap = getenv("TENSOR_CPU_CAPABILITY");
    const char *ladder = "generic neon avx2 avx512";
    const char *chosen = strstr(ladder, tensor_cpu_capability());
    ASSERT(chosen);
    if (cap && strstr(ladder, cap)) ASSERT_LTE(chosen, strstr(ladder, cap));
    PASS();
}

SUITE(threads) {
    isolate_tests();
    RUN_TEST(any_number_of_threads_covers_the_work);
    RUN_TEST(the_pool_starts_anew_after_shutdown);
    RUN_TEST(a_forked_child_can_go_on);
    RUN_TEST(threads_share_a_tensor_and_the_pool);
    RUN_TEST(the_environment_caps_the_capability);
}

TEST_PROGRAM(threads)
