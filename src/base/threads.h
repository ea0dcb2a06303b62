/* The system's threads, as threads_posix.c and threads_win32.c supply them. */
#ifndef TENSOR_BASE_THREADS_H
#define TENSOR_BASE_THREADS_H

#include "base/platform.h"

#ifndef TENSOR_NO_THREADS

/* clang-format off */
#ifdef _WIN32
typedef void *tensor_thread_id;
typedef struct { void *state; } tensor_mutex;
typedef struct { void *state; } tensor_condition;
typedef struct { tensor_mutex mutex; int is_done; } tensor_once;
#define TENSOR_MUTEX_INIT {NULL}
#define TENSOR_ONCE_INIT {TENSOR_MUTEX_INIT, 0}
#else
#include <pthread.h>
typedef pthread_t tensor_thread_id;
typedef pthread_mutex_t tensor_mutex;
typedef pthread_cond_t tensor_condition;
typedef pthread_once_t tensor_once;
#define TENSOR_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define TENSOR_ONCE_INIT PTHREAD_ONCE_INIT
#endif
/* clang-format on */

/* Kernels keep blocks on the stack, and some libcs give a thread only 128 KiB. */
#define TENSOR_THREAD_STACK_BYTES ((size_t)2 << 20)

/* It stays where it is until it is joined. */
typedef struct {
    tensor_thread_id id;
    void (*run)(void *);
    void *argument;
} tensor_system_thread;

/* False, without an error, if the system refuses. */
TENSOR_PRIVATE bool tensor_start_thread(tensor_system_thread *thread, void (*run)(void *), void *argument);
TENSOR_PRIVATE void tensor_join_thread(tensor_system_thread *thread);
/* Offers this core to another thread. */
TENSOR_PRIVATE void tensor_yield(void);

/* Has this thread call `function` as it exits, with an argument that is not NULL. Every caller must give the
 * same function, and may not hold TENSOR_LOCK_MEMORY. False if the system refuses. */
TENSOR_PRIVATE bool tensor_at_thread_exit(void (*function)(void *), void *argument);
/* As pthread_atfork, but true on success, and where there is no fork. */
TENSOR_PRIVATE bool tensor_watch_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));
TENSOR_PRIVATE void tensor_run_once(tensor_once *once, void (*function)(void));

TENSOR_PRIVATE void tensor_mutex_init(tensor_mutex *mutex);
TENSOR_PRIVATE void tensor_mutex_destroy(tensor_mutex *mutex);
TENSOR_PRIVATE void tensor_mutex_lock(tensor_mutex *mutex);
TENSOR_PRIVATE void tensor_mutex_unlock(tensor_mutex *mutex);

TENSOR_PRIVATE void tensor_condition_init(tensor_condition *condition);
TENSOR_PRIVATE void tensor_condition_destroy(tensor_condition *condition);
/* It may also return when nobody has signalled. */
TENSOR_PRIVATE void tensor_condition_wait(tensor_condition *condition, tensor_mutex *mutex);
TENSOR_PRIVATE void tensor_condition_signal(tensor_condition *condition);
TENSOR_PRIVATE void tensor_condition_broadcast(tensor_condition *condition);

/* Tells the processor that this loop is only waiting. */
TENSOR_INLINE void tensor_spin_hint(void) {
#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__))
    __builtin_ia32_pause();
#elif defined(__GNUC__) && defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

#endif

#endif
