/* Workers claim batches in order and leave each in its slot of a ring, whose size bounds the prefetch.
 *
 * Batches can be made again at will, so a crew can lose its threads at any time, to fork or tensor_shutdown:
 * the next request starts new ones. */
#include "data/crew.h"

#include "base/memory.h"
#include "base/pool.h"
#include "base/threads.h"

#ifdef TENSOR_NO_THREADS

struct tensor_crew {
    tensor_epoch *epoch;
};

tensor_crew *tensor_crew_new(tensor_epoch *epoch) {
    tensor_crew *crew = (tensor_crew *)tensor_allocate(sizeof *crew);
    if (crew) crew->epoch = epoch;
    return crew;
}

void tensor_crew_free(tensor_crew *crew) {
    tensor_deallocate(crew, sizeof *crew);
}

void tensor_crew_take(tensor_crew *crew, int64_t number, tensor_outcome *outcome) {
    tensor_make_batch(crew->epoch, number, outcome);
}

void tensor_crew_rest(tensor_crew *crew) {
    (void)crew;
}

#else

typedef struct {
    bool is_filled;
    tensor_outcome outcome;
} tensor_crew_slot;

/* The slots and then the threads follow it in the same block. */
struct tensor_crew {
    tensor_epoch *epoch;
    size_t bytes;
    tensor_crew_slot *slots; /* batch n goes in slot n modulo the capacity */
    int64_t capacity;
    int64_t taken, claimed; /* the next batch for the caller, and for a worker */
    tensor_system_thread *threads;
    int running;
    /* While any thread runs: */
    tensor_condition has_room, has_batch;
    tensor_crew *next_at_work;
};

/* Guards every crew, so that fork can catch them all between steps. No other lock is taken under it. */
static tensor_mutex tensor_crew_lock = TENSOR_MUTEX_INIT;
static tensor_crew *tensor_crews_at_work;

static void tensor_lock_crews(void) {
    tensor_mutex_lock(&tensor_crew_lock);
}

static void tensor_unlock_crews(void) {
    tensor_mutex_unlock(&tensor_crew_lock);
}

static void tensor_crew_work(void *argument) {
    tensor_crew *crew = (tensor_crew *)argument;
    const tensor_epoch *epoch = crew->epoch;
    tensor_leave_pool_to_others();
    tensor_lock_crews();
    while (!TENSOR_ATOMIC_LOAD(&epoch->is_cancelled) && crew->claimed < epoch->batches) {
        if (crew->claimed - crew->taken == crew->capacity) {
            tensor_condition_wait(&crew->has_room, &tensor_crew_lock);
            continue;
        }
        int64_t number = crew->claimed++;
        tensor_crew_slot *slot = &crew->slots[number % crew->capacity];
        tensor_unlock_crews();
        tensor_make_batch(epoch, number, &slot->outcome);
        tensor_lock_crews();
        slot->is_filled = true;
        if (number == crew->taken) tensor_condition_signal(&crew->has_batch);
    }
    tensor_unlock_crews();
}

static void tensor_join_crew(tensor_crew *crew) {
    tensor_lock_crews();
    TENSOR_ATOMIC_STORE(&crew->epoch->is_cancelled, 1);
    tensor_condition_broadcast(&crew->has_room);
    tensor_unlock_crews();
    for (int i = 0; i < crew->running; i++)
        tensor_join_thread(&crew->threads[i]);

    tensor_lock_crews();
    tensor_crew **link = &tensor_crews_at_work;
    while (*link != crew)
        link = &(*link)->next_at_work;
    *link = crew->next_at_work;
    crew->running = 0;
    tensor_unlock_crews();
    tensor_condition_destroy(&crew->has_room);
    tensor_condition_destroy(&crew->has_batch);
}

void tensor_crew_rest(tensor_crew *crew) {
    if (crew->running > 0) tensor_join_crew(crew);
    TENSOR_ATOMIC_STORE(&crew->epoch->is_cancelled, 0);
    for (int64_t i = 0; i < crew->capacity; i++) {
        if (crew->slots[i].is_filled) tensor_drop(crew->slots[i].outcome.batch);
        crew->slots[i].is_filled = false;
    }
}

/* The oldest first, since its workers may be using loaders of their own. */
static void tensor_rest_all_crews(void) {
    for (;;) {
        tensor_lock_crews();
        tensor_crew *crew = tensor_crews_at_work;
        while (crew && crew->next_at_work)
            crew = crew->next_at_work;
        tensor_unlock_crews();
        if (!crew) return;
        tensor_crew_rest(crew);
    }
}

/* The child of a fork has none of the threads. What they were in the middle of making is let be. */
static void tensor_forget_crews(void) {
    for (; tensor_crews_at_work; tensor_crews_at_work = tensor_crews_at_work->next_at_work)
        tensor_crews_at_work->running = 0;
    tensor_unlock_crews();
}

static bool tensor_crews_watch_fork;

static void tensor_prepare_for_crews(void) {
    tensor_crews_watch_fork = tensor_watch_fork(tensor_lock_crews, tensor_unlock_crews, tensor_forget_crews);
    tensor_on_shutdown(TENSOR_SHUTDOWN_THREADS, tensor_rest_all_crews);
}

/* If the system refuses a thread, those that exist do its share. False if there are none. */
static bool tensor_start_crew(tensor_crew *crew, int64_t number) {
    static tensor_once once = TENSOR_ONCE_INIT;
    int64_t wanted = tensor_lesser(crew->epoch->options.num_workers, crew->epoch->batches - number);
    if (wanted == 0) return false;
    tensor_run_once(&once, tensor_prepare_for_crews);
    if (!tensor_crews_watch_fork) return false;
    tensor_crew_rest(crew);
    crew->taken = crew->claimed = number;
    tensor_condition_init(&crew->has_room);
    tensor_condition_init(&crew->has_batch);

    tensor_lock_crews();
    crew->next_at_work = tensor_crews_at_work;
    tensor_crews_at_work = crew;
    while (crew->running < wanted &&
           tensor_start_thread(&crew->threads[crew->running], tensor_crew_work, crew))
        crew->running++;
    tensor_unlock_crews();
    if (crew->running > 0) return true;
    tensor_join_crew(crew);
    tensor_crew_rest(crew);
    return false;
}

void tensor_crew_take(tensor_crew *crew, int64_t number, tensor_outcome *outcome) {
    if (crew->running == 0 && !tensor_start_crew(crew, number)) {
        tensor_make_batch(crew->epoch, number, outcome);
        return;
    }
    tensor_crew_slot *slot = &crew->slots[number % crew->capacity];
    tensor_lock_crews();
    while (!slot->is_filled)
        tensor_condition_wait(&crew->has_batch, &tensor_crew_lock);
    *outcome = slot->outcome;
    slot->is_filled = false;
    crew->taken++;
    /* Once the last batch is claimed, whoever still waits here sleeps until the crew rests. */
    tensor_condition_signal(&crew->has_room);
    tensor_unlock_crews();
}

tensor_crew *tensor_crew_new(tensor_epoch *epoch) {
    size_t workers = (size_t)epoch->options.num_workers;
    size_t capacity = workers * (size_t)epoch->options.prefetch_factor;
    size_t bytes =
        sizeof(tensor_crew) + capacity * sizeof(tensor_crew_slot) + workers * sizeof(tensor_system_thread);
    tensor_crew *crew = (tensor_crew *)tensor_allocate(bytes);
    if (!crew) return NULL;
    memset(crew, 0, bytes);
    crew->epoch = epoch;
    crew->bytes = bytes;
    crew->slots = (tensor_crew_slot *)(crew + 1);
    crew->capacity = (int64_t)capacity;
    crew->threads = (tensor_system_thread *)(crew->slots + capacity);
    return crew;
}

void tensor_crew_free(tensor_crew *crew) {
    tensor_crew_rest(crew);
    tensor_deallocate(crew, crew->bytes);
}

#endif
