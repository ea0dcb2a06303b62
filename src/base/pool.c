/* The thread pool. The caller opens a job, works on it, closes it, and waits only for the workers that joined
 * in the meantime, so a worker that is asleep or has no core holds nobody up. */
#include "base/pool.h"
#include "base/call.h"
#include "base/cores.h"
#include "base/float_mode.h"
#include "base/memory.h"
#include "base/threads.h"

static void tensor_run_alone(int64_t count, tensor_task_fn *run, void *context) {
    for (int64_t task = 0; task < count; task++)
        run(context, task, 0);
}

#ifdef TENSOR_NO_THREADS

void tensor_parallel_tasks(int64_t count, int workers, tensor_task_fn *run, void *context) {
    (void)workers;
    tensor_run_alone(count, run, context);
}

static void tensor_stop_workers(void) {
}

static void tensor_store_thread_count(int count) {
    (void)count;
}

int tensor_get_num_threads(void) {
    return 1;
}

#else

/* Waking a sleeper costs some 70 us, so a worker first polls for a few times that long. */
#define TENSOR_POLLS_BEFORE_SLEEP 8192
/* Polling gives way this often, in case the thread it waits for needs this core. */
#define TENSOR_POLLS_PER_YIELD 256
/* A second thread on a core costs next to nothing. More take the caller's time with their polling. */
#define TENSOR_THREADS_PER_CORE 2

/* The state of the job is one word, so that joining can test and count at once. */
#define TENSOR_JOB_JOINED ((uint64_t)0xffff) /* workers that are inside */
#define TENSOR_JOB_SEATS_SHIFT 16            /* workers below this number may join; 0 once it is closed */
#define TENSOR_JOB_SEATS (TENSOR_JOB_JOINED << TENSOR_JOB_SEATS_SHIFT)
#define TENSOR_JOB_SERIAL_SHIFT 32

typedef struct {
    TENSOR_ALIGNED(TENSOR_CACHE_LINE) int64_t next; /* of the tasks that it starts on */
    int64_t end;
    int sleeping;
    tensor_system_thread thread;
    tensor_mutex mutex;
    tensor_condition wake;
} tensor_worker;

/* Worker 0 is whichever thread has set `busy`, and only that one writes to the rest. The workers stand
 * between what they poll and what only that thread needs. */
static struct { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    uint64_t state;
    tensor_task_fn *run;
    void *context;
    tensor_float_mode float_mode; /* the caller's, so that results do not depend on who computes them */
    int seats;
    int stopping;
    tensor_worker workers[TENSOR_MAX_THREADS];
    int started; /* workers 1 to this have a thread */
    int most;    /* seats that the system has room for; 0 until the first job */
    int busy;
} tensor_pool;

static int tensor_thread_count;
static TENSOR_THREAD_LOCAL bool tensor_works_alone;

void tensor_leave_pool_to_others(void) {
    tensor_works_alone = true;
}

static void tensor_pause(int polls) {
    if (polls % TENSOR_POLLS_PER_YIELD == 0) tensor_yield();
    tensor_spin_hint();
}

static void tensor_do_tasks(int self) {
    for (int offset = 0; offset < tensor_pool.seats; offset++) {
        tensor_worker *owner = &tensor_pool.workers[(self + offset) % tensor_pool.seats];
        while (TENSOR_ATOMIC_LOAD(&owner->next) < owner->end) {
            int64_t task = TENSOR_ATOMIC_ADD(&owner->next, 1) - 1;
            if (task < owner->end) tensor_pool.run(tensor_pool.context, task, self);
        }
    }
}

static bool tensor_job_invites(uint64_t state, int self, uint64_t last_serial) {
    return state >> TENSOR_JOB_SERIAL_SHIFT != last_serial &&
           (uint64_t)self < (state & TENSOR_JOB_SEATS) >> TENSOR_JOB_SEATS_SHIFT;
}

/* Sequential consistency here and in tensor_wake means that one of the two sees the other's store. */
static void tensor_sleep(int self, uint64_t last_serial) {
    tensor_worker *worker = &tensor_pool.workers[self];
    tensor_mutex_lock(&worker->mutex);
    TENSOR_ATOMIC_ADD(&worker->sleeping, 1);
    uint64_t state = TENSOR_ATOMIC_LOAD(&tensor_pool.state);
    if (!tensor_job_invites(state, self, last_serial) && !TENSOR_ATOMIC_LOAD(&tensor_pool.stopping))
        while (TENSOR_ATOMIC_LOAD(&worker->sleeping))
            tensor_condition_wait(&worker->wake, &worker->mutex);
    TENSOR_ATOMIC_STORE(&worker->sleeping, 0);
    tensor_mutex_unlock(&worker->mutex);
}

static void tensor_wake(tensor_worker *worker) {
    if (!TENSOR_ATOMIC_LOAD(&worker->sleeping)) return;
    tensor_mutex_lock(&worker->mutex);
    TENSOR_ATOMIC_STORE(&worker->sleeping, 0);
    tensor_mutex_unlock(&worker->mutex);
    tensor_condition_signal(&worker->wake);
}

static void tensor_worker_main(void *worker) {
    int self = (int)((tensor_worker *)worker - tensor_pool.workers);
    uint64_t last_serial = UINT64_MAX;
    for (int polls = 1; !TENSOR_ATOMIC_LOAD(&tensor_pool.stopping); polls++) {
        uint64_t state = TENSOR_ATOMIC_LOAD(&tensor_pool.state);
        if (tensor_job_invites(state, self, last_serial) &&
            TENSOR_ATOMIC_REPLACE(&tensor_pool.state, &state, state + 1)) {
            last_serial = state >> TENSOR_JOB_SERIAL_SHIFT;
            tensor_set_float_mode(tensor_pool.float_mode);
            tensor_do_tasks(self);
            TENSOR_ATOMIC_SUBTRACT(&tensor_pool.state, 1);
            polls = 0;
        } else if (polls < TENSOR_POLLS_BEFORE_SLEEP) {
            tensor_pause(polls);
        } else {
            tensor_sleep(self, last_serial);
            polls = 0;
        }
    }
}

/* The child of a fork has none of the threads, and starts its own when it needs them. */
static void tensor_forget_workers(void) {
    tensor_pool.state = 0;
    tensor_pool.started = tensor_pool.most = tensor_pool.busy = tensor_pool.stopping = 0;
}

static void tensor_clear_worker(tensor_worker *worker) {
    tensor_condition_destroy(&worker->wake);
    tensor_mutex_destroy(&worker->mutex);
}

static bool tensor_start_worker(tensor_worker *worker) {
    static bool watches_fork;
    if (!watches_fork) watches_fork = tensor_watch_fork(NULL, NULL, tensor_forget_workers);
    if (!watches_fork) return false;
    tensor_mutex_init(&worker->mutex);
    tensor_condition_init(&worker->wake);
    worker->sleeping = 0;
    if (tensor_start_thread(&worker->thread, tensor_worker_main, worker)) return true;
    tensor_clear_worker(worker);
    return false;
}

/* Gives how many of the seats have a thread. If the system refuses one, it is not asked at every job. */
static int tensor_fill_seats(int seats) {
    if (tensor_pool.most == 0) tensor_pool.most = TENSOR_THREADS_PER_CORE * tensor_machine_cores();
    while (tensor_pool.started + 1 < tensor_lesser(seats, tensor_pool.most)) {
        if (tensor_start_worker(&tensor_pool.workers[tensor_pool.started + 1]))
            tensor_pool.started++;
        else
            tensor_pool.most = tensor_pool.started + 1;
    }
    return (int)tensor_lesser(seats, tensor_pool.most);
}

static bool tensor_take_pool(void) {
    int idle = 0;
    return TENSOR_ATOMIC_REPLACE(&tensor_pool.busy, &idle, 1);
}

static void tensor_run_job(int64_t count, int seats, tensor_task_fn *run, void *context) {
    tensor_pool.run = run;
    tensor_pool.context = context;
    tensor_pool.float_mode = tensor_get_float_mode();
    tensor_pool.seats = seats;
    for (int seat = 0; seat < seats; seat++) {
        tensor_pool.workers[seat].next = count * seat / seats;
        tensor_pool.workers[seat].end = count * (seat + 1) / seats;
    }
    uint64_t seat_bits = (uint64_t)seats * ((uint64_t)1 << TENSOR_JOB_SEATS_SHIFT);
    TENSOR_ATOMIC_ADD(&tensor_pool.state, ((uint64_t)1 << TENSOR_JOB_SERIAL_SHIFT) + seat_bits);
    for (int seat = 1; seat < seats; seat++)
        tensor_wake(&tensor_pool.workers[seat]);

    tensor_do_tasks(0);
    uint64_t state = TENSOR_ATOMIC_SUBTRACT(&tensor_pool.state, seat_bits);
    for (int polls = 1; state & TENSOR_JOB_JOINED; polls = polls % TENSOR_POLLS_PER_YIELD + 1) {
        tensor_pause(polls);
        state = TENSOR_ATOMIC_LOAD(&tensor_pool.state);
    }
}

void tensor_parallel_tasks(int64_t count, int workers, tensor_task_fn *run, void *context) {
    int seats = (int)tensor_lesser(tensor_lesser(count, workers), tensor_get_num_threads());
    if (seats <= 1 || tensor_works_alone || !tensor_take_pool()) {
        tensor_run_alone(count, run, context);
        return;
    }
    tensor_run_job(count, tensor_fill_seats(seats), run, context);
    TENSOR_ATOMIC_STORE(&tensor_pool.busy, 0);
}

static void tensor_stop_workers(void) {
    if (!tensor_take_pool()) return;
    TENSOR_ATOMIC_ADD(&tensor_pool.stopping, 1);
    for (; tensor_pool.started > 0; tensor_pool.started--) {
        tensor_worker *worker = &tensor_pool.workers[tensor_pool.started];
        tensor_wake(worker);
        tensor_join_thread(&worker->thread);
        tensor_clear_worker(worker);
    }
    tensor_pool.most = 0;
    TENSOR_ATOMIC_STORE(&tensor_pool.stopping, 0);
    TENSOR_ATOMIC_STORE(&tensor_pool.busy, 0);
}

static void tensor_store_thread_count(int count) {
    TENSOR_ATOMIC_STORE(&tensor_thread_count, count);
}

int tensor_get_num_threads(void) {
    int count = TENSOR_ATOMIC_LOAD(&tensor_thread_count);
    if (TENSOR_LIKELY(count > 0)) return count;
    const char *setting = getenv("TENSOR_NUM_THREADS");
    long wanted = setting ? strtol(setting, NULL, 10) : 0;
    count = (int)tensor_lesser(wanted > 0 ? wanted : tensor_machine_cores(), TENSOR_MAX_THREADS);
    tensor_store_thread_count(count);
    return count;
}

#endif

/* Enough that a slow thread can be helped out, and few enough that claiming them costs nothing. */
#define TENSOR_RANGES_PER_THREAD 4

typedef struct {
    tensor_range_fn *run;
    void *context;
    int64_t count, grain, grains, ranges;
} tensor_range_job;

static void tensor_run_range(void *context, int64_t range, int worker) {
    const tensor_range_job *job = (const tensor_range_job *)context;
    int64_t share = job->grains / job->ranges;
    int64_t spare = job->grains % job->ranges;
    int64_t begin = (range * share + tensor_lesser(range, spare)) * job->grain;
    int64_t end = range == job->ranges - 1 ? job->count : begin + (share + (range < spare)) * job->grain;
    job->run(job->context, begin, end);
    (void)worker;
}

void tensor_parallel_for(int64_t count, int64_t grain, tensor_range_fn *run, void *context) {
    if (grain < 1) grain = 1;
    int threads = count / 2 < grain ? 1 : tensor_get_num_threads();
    if (threads == 1) {
        if (count > 0) run(context, 0, count);
        return;
    }
    int64_t grains = count / grain;
    /* The same number of ranges for each thread, or one would be left with the odd one. */
    int64_t ranges =
        grains < threads ? grains : tensor_lesser(grains / threads, TENSOR_RANGES_PER_THREAD) * threads;
    tensor_range_job job = {run, context, count, grain, grains, ranges};
    tensor_parallel_tasks(ranges, threads, tensor_run_range, &job);
}

bool tensor_set_num_threads(int count) {
    if (!TENSOR_CALL_BOOL(TENSOR_REQUIRE(count >= 1 && count <= TENSOR_MAX_THREADS, TENSOR_ERROR_ARGUMENT,
                                         "the count must be from 1 to %d, not %d", TENSOR_MAX_THREADS,
                                         count)))
        return false;
    tensor_store_thread_count(count);
    return true;
}

static void (*tensor_shutdown_functions[TENSOR_SHUTDOWN_STAGES])(void);

void tensor_on_shutdown(tensor_shutdown_stage stage, void (*function)(void)) {
    TENSOR_ATOMIC_STORE(&tensor_shutdown_functions[stage], function);
}

void tensor_shutdown(void) {
    for (int stage = 0; stage < TENSOR_SHUTDOWN_STAGES; stage++) {
        void (*function)(void) = TENSOR_ATOMIC_LOAD(&tensor_shutdown_functions[stage]);
        if (function) function();
    }
    tensor_stop_workers();
    tensor_empty_caches();
}
