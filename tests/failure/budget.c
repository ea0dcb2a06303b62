#define _POSIX_C_SOURCE 200809L
#include "budget.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t used, allowed;
static long requests, failing_request = -1;
static shortage shortage_kind;

static bool grant(size_t bytes) {
    pthread_mutex_lock(&lock);
    long request = requests++;
    bool is_short = failing_request >= 0 && (shortage_kind == FAIL_ONLY_THAT ? request == failing_request
                                                                             : request >= failing_request);
    bool is_granted = !is_short && bytes <= allowed - used;
    if (is_granted) used += bytes;
    pthread_mutex_unlock(&lock);
    return is_granted;
}

static void *allocate(size_t bytes, size_t alignment, void *user) {
    (void)user;
    void *block = NULL;
    if (grant(bytes) && posix_memalign(&block, alignment, bytes) != 0) abort();
    return block;
}

static void deallocate(void *block, size_t bytes, void *user) {
    (void)user;
    free(block);
    pthread_mutex_lock(&lock);
    used -= bytes;
    pthread_mutex_unlock(&lock);
}

tensor_allocator budget_allocator(void) {
    return (tensor_allocator){allocate, deallocate, NULL};
}

void use_budget(size_t cap) {
    if (!tensor_set_allocator(budget_allocator())) abort();
    tensor_set_cache_limit(0);
    allowed = cap;
}

size_t bytes_in_use(void) {
    pthread_mutex_lock(&lock);
    size_t bytes = used;
    pthread_mutex_unlock(&lock);
    return bytes;
}

void begin_shortage(long number, shortage kind) {
    pthread_mutex_lock(&lock);
    requests = 0;
    failing_request = number;
    shortage_kind = kind;
    pthread_mutex_unlock(&lock);
}

bool end_shortage(void) {
    pthread_mutex_lock(&lock);
    bool was_reached = failing_request >= 0 && requests > failing_request;
    failing_request = -1;
    pthread_mutex_unlock(&lock);
    return was_reached;
}
