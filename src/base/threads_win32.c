/* Threads, through Windows' own calls. Its locks and conditions are one pointer that starts as NULL. */
#include "base/threads.h"
#include "base/win32.h"

#if !defined(TENSOR_NO_THREADS) && defined(_WIN32)
#include <process.h>

/* A gcc with POSIX threads frees the variables of a thread from pthread_create before Windows reports its
 * exit. So there, only the first thread and the library's own can be watched. */
#if defined(__GNUC__) && !defined(__clang__) && defined(_REENTRANT)
static TENSOR_THREAD_LOCAL bool tensor_can_watch_exit;

__attribute__((constructor)) static void tensor_note_first_thread(void) {
    tensor_can_watch_exit = true;
}
#else
static TENSOR_THREAD_LOCAL bool tensor_can_watch_exit = true;
#endif

static unsigned __stdcall tensor_thread_main(void *argument) {
    tensor_can_watch_exit = true;
    const tensor_system_thread *thread = (const tensor_system_thread *)argument;
    thread->run(thread->argument);
    return 0;
}

bool tensor_start_thread(tensor_system_thread *thread, void (*run)(void *), void *argument) {
    const unsigned only_reserve_stack = 0x10000; /* STACK_SIZE_PARAM_IS_A_RESERVATION */
    thread->run = run;
    thread->argument = argument;
    thread->id = (void *)_beginthreadex(NULL, (unsigned)TENSOR_THREAD_STACK_BYTES, tensor_thread_main, thread,
                                        only_reserve_stack, NULL);
    return thread->id != NULL;
}

void tensor_join_thread(tensor_system_thread *thread) {
    WaitForSingleObject(thread->id, TENSOR_WIN32_FOREVER);
    CloseHandle(thread->id);
}

void tensor_yield(void) {
    SwitchToThread();
}

static void (*tensor_exit_function)(void *);

static void __stdcall tensor_call_exit_function(void *argument) {
    tensor_exit_function(argument);
}

bool tensor_at_thread_exit(void (*function)(void *), void *argument) {
    static unsigned long slot = ULONG_MAX; /* FLS_OUT_OF_INDEXES */
    if (!tensor_can_watch_exit) return false;
    tensor_lock(TENSOR_LOCK_MEMORY);
    if (slot == ULONG_MAX) {
        tensor_exit_function = function;
        slot = FlsAlloc(tensor_call_exit_function);
    }
    bool is_watched = slot != ULONG_MAX && FlsSetValue(slot, argument);
    tensor_unlock(TENSOR_LOCK_MEMORY);
    return is_watched;
}

bool tensor_watch_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)before, (void)in_parent, (void)in_child;
    return true;
}

void tensor_run_once(tensor_once *once, void (*function)(void)) {
    if (TENSOR_ATOMIC_LOAD(&once->is_done)) return;
    tensor_mutex_lock(&once->mutex);
    if (!once->is_done) function();
    TENSOR_ATOMIC_STORE(&once->is_done, 1);
    tensor_mutex_unlock(&once->mutex);
}

void tensor_mutex_init(tensor_mutex *mutex) {
    mutex->state = NULL;
}

void tensor_mutex_destroy(tensor_mutex *mutex) {
    (void)mutex;
}

void tensor_mutex_lock(tensor_mutex *mutex) {
    AcquireSRWLockExclusive((struct _RTL_SRWLOCK *)mutex);
}

void tensor_mutex_unlock(tensor_mutex *mutex) {
    ReleaseSRWLockExclusive((struct _RTL_SRWLOCK *)mutex);
}

void tensor_condition_init(tensor_condition *condition) {
    condition->state = NULL;
}

void tensor_condition_destroy(tensor_condition *condition) {
    (void)condition;
}

void tensor_condition_wait(tensor_condition *condition, tensor_mutex *mutex) {
    SleepConditionVariableSRW((struct _RTL_CONDITION_VARIABLE *)condition, (struct _RTL_SRWLOCK *)mutex,
                              TENSOR_WIN32_FOREVER, 0);
}

void tensor_condition_signal(tensor_condition *condition) {
    WakeConditionVariable((struct _RTL_CONDITION_VARIABLE *)condition);
}

void tensor_condition_broadcast(tensor_condition *condition) {
    WakeAllConditionVariable((struct _RTL_CONDITION_VARIABLE *)condition);
}

#endif
