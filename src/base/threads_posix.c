/* Threads, through POSIX. */
#include "base/threads.h"

#if !defined(TENSOR_NO_THREADS) && !defined(_WIN32)
#include <sched.h>

static void *tensor_thread_main(void *argument) {
    const tensor_system_thread *thread = (const tensor_system_thread *)argument;
    thread->run(thread->argument);
    return NULL;
}

bool tensor_start_thread(tensor_system_thread *thread, void (*run)(void *), void *argument) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    pthread_attr_setstacksize(&attributes, TENSOR_THREAD_STACK_BYTES);
    thread->run = run;
    thread->argument = argument;
    bool started = pthread_create(&thread->id, &attributes, tensor_thread_main, thread) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

void tensor_join_thread(tensor_system_thread *thread) {
    pthread_join(thread->id, NULL);
}

void tensor_yield(void) {
    sched_yield();
}

#ifdef __APPLE__
/* A key's destructor would run after the thread's variables are freed. This is what C++'s thread_local uses.
 */
extern void tensor_libc_tlv_atexit(void (*function)(void *), void *argument) __asm__("__tlv_atexit");

bool tensor_at_thread_exit(void (*function)(void *), void *argument) {
    tensor_libc_tlv_atexit(function, argument);
    return true;
}
#else
bool tensor_at_thread_exit(void (*function)(void *), void *argument) {
    static pthread_key_t key;
    static bool has_key;
    tensor_lock(TENSOR_LOCK_MEMORY);
    if (!has_key) has_key = pthread_key_create(&key, function) == 0;
    bool is_watched = has_key && pthread_setspecific(key, argument) == 0;
    tensor_unlock(TENSOR_LOCK_MEMORY);
    return is_watched;
}
#endif

bool tensor_watch_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    return pthread_atfork(before, in_parent, in_child) == 0;
}

void tensor_run_once(tensor_once *once, void (*function)(void)) {
    pthread_once(once, function);
}

void tensor_mutex_init(tensor_mutex *mutex) {
    pthread_mutex_init(mutex, NULL);
}

void tensor_mutex_destroy(tensor_mutex *mutex) {
    pthread_mutex_destroy(mutex);
}

void tensor_mutex_lock(tensor_mutex *mutex) {
    pthread_mutex_lock(mutex);
}

void tensor_mutex_unlock(tensor_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

void tensor_condition_init(tensor_condition *condition) {
    pthread_cond_init(condition, NULL);
}

void tensor_condition_destroy(tensor_condition *condition) {
    pthread_cond_destroy(condition);
}

void tensor_condition_wait(tensor_condition *condition, tensor_mutex *mutex) {
    pthread_cond_wait(condition, mutex);
}

void tensor_condition_signal(tensor_condition *condition) {
    pthread_cond_signal(condition);
}

void tensor_condition_broadcast(tensor_condition *condition) {
    pthread_cond_broadcast(condition);
}

#endif
