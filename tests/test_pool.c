/* The thread pool on a system that refuses threads, or gives them no time. */
#define _POSIX_C_SOURCE 200809L

#include "support.h"

#if defined(HAS_PROCESSES) && !defined(SANITIZE) && !defined(SANITIZE_THREADS)
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Long enough for the pool. In place, so that it takes no memory. */
static bool adds_up(tensor_t *ones) {
    float *values = (float *)tensor_data_ptr(ones);
    bool is_right = tensor_add_(ones, ones) != NULL;
    for (int64_t i = 0, count = tensor_numel(ones); i < count; i++) {
        is_right = is_right && values[i] == 2;
        values[i] = 1;
    }
    return is_right;
}

/* No room for a stack, until after tensor_shutdown. */
static bool without_threads(tensor_t *ones) {
    struct rlimit before, none;
    if (getrlimit(RLIMIT_AS, &before) != 0) return false;
    none = before;
    none.rlim_cur = 0;
    if (setrlimit(RLIMIT_AS, &none) != 0 || !adds_up(ones) || !adds_up(ones)) return false;
    tensor_shutdown();
    return setrlimit(RLIMIT_AS, &before) == 0 && adds_up(ones);
}

static int stalled[2];

static void stall(int number) {
    (void)number;
    if (write(stalled[1], "", 1) != 1) _exit(1);
    for (;;)
        pause();
}

/* Only the idle worker can take the signal, and it never returns from it. */
static bool with_a_stalled_worker(tensor_t *ones) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    char note;
    if (!adds_up(ones) || pipe(stalled) != 0 || signal(SIGUSR1, stall) == SIG_ERR) return false;
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    return pthread_sigmask(SIG_BLOCK, &signals, NULL) == 0 && kill(getpid(), SIGUSR1) == 0 &&
           read(stalled[0], &note, 1) == 1 && adds_up(ones) && adds_up(ones);
}

TEST the_work_gets_done(bool (*hardship)(tensor_t *)) {
    SKIP_WITHOUT_THREADS();
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        tensor_set_num_threads(1);
        tensor_t *ones = tensor_ones(TENSOR_DIMS(1 << 20), TENSOR_FLOAT32);
        _exit(adds_up(ones) && tensor_set_num_threads(2) && hardship(ones) ? 0 : 1);
    }
    int status = -1;
    ASSERT_EQ(child, waitpid(child, &status, 0));
    ASSERT_EQ(0, status);
    PASS();
}

SUITE(pool) {
    RUN_TEST1(the_work_gets_done, without_threads);
    RUN_TEST1(the_work_gets_done, with_a_stalled_worker);
}
#else
TEST the_work_gets_done(void) {
    SKIPm("needs fork, and limits and signals that a sanitizer cannot live with");
}

SUITE(pool) {
    RUN_TEST(the_work_gets_done);
}
#endif

TEST_PROGRAM(pool)
