/* The per-thread state and the locks. */
#include "base/platform.h"
#include "base/thread_state.h"
#include "base/threads.h"

#ifndef TENSOR_IMPLEMENTATION
TENSOR_THREAD_LOCAL tensor_thread tensor_this_thread;
#endif

#ifdef TENSOR_NO_THREADS

void tensor_lock(tensor_lock_id lock) {
    (void)lock;
}

void tensor_unlock(tensor_lock_id lock) {
    (void)lock;
}

#else

static tensor_mutex tensor_locks[TENSOR_LOCK_COUNT];
static tensor_once tensor_locks_once = TENSOR_ONCE_INIT;

static void tensor_lock_all(void) {
    for (int lock = 0; lock < TENSOR_LOCK_COUNT; lock++)
        tensor_mutex_lock(&tensor_locks[lock]);
}

static void tensor_unlock_all(void) {
    for (int lock = TENSOR_LOCK_COUNT - 1; lock >= 0; lock--)
        tensor_mutex_unlock(&tensor_locks[lock]);
}

static void tensor_make_locks(void) {
    for (int lock = 0; lock < TENSOR_LOCK_COUNT; lock++)
        tensor_mutex_init(&tensor_locks[lock]);
    tensor_watch_fork(tensor_lock_all, tensor_unlock_all, tensor_unlock_all);
}

void tensor_lock(tensor_lock_id lock) {
    tensor_run_once(&tensor_locks_once, tensor_make_locks);
    tensor_mutex_lock(&tensor_locks[lock]);
}

void tensor_unlock(tensor_lock_id lock) {
    tensor_mutex_unlock(&tensor_locks[lock]);
}

#endif
