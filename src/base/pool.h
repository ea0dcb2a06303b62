/* The thread pool. The calling thread takes part, and does all the work itself when the pool is busy.
 *
 * Work given to the pool neither raises errors nor makes objects; scratch memory is taken beforehand. Its
 * results may not depend on how it is split, so a reduction fixes its own blocks from the sizes alone. */
#ifndef TENSOR_BASE_POOL_H
#define TENSOR_BASE_POOL_H

#include "base/api/runtime.h"
#include "base/platform.h"

#define TENSOR_MAX_THREADS 256

/* Runs tasks 0 to count - 1 on at most `workers` threads. `worker` is below `workers`, and no two tasks run
 * at once with the same. Each worker starts on its own run of consecutive tasks, then helps the others. */
typedef void tensor_task_fn(void *context, int64_t task, int worker);
TENSOR_PRIVATE void tensor_parallel_tasks(int64_t count, int workers, tensor_task_fn *run, void *context);

/* The bytes from one worker's scratch to the next. Without the gap, a core that prefetches past its own end
 * keeps taking lines from its neighbour, which has been seen to undo all the gain of a second thread. */
#ifdef TENSOR_ADDRESS_SANITIZER
#define TENSOR_WORKER_GAP 0 /* it would hide overruns */
#else
#define TENSOR_WORKER_GAP 8192
#endif
TENSOR_HELPER int64_t tensor_worker_stride(int64_t bytes, int workers) {
    return tensor_divide_up(bytes, TENSOR_CACHE_LINE) * TENSOR_CACHE_LINE +
           (workers > 1 ? TENSOR_WORKER_GAP : 0);
}

/* Covers [0, count) with ranges that start at multiples of `grain`, the least work that is worth a thread. */
typedef void tensor_range_fn(void *context, int64_t begin, int64_t end);
TENSOR_PRIVATE void tensor_parallel_for(int64_t count, int64_t grain, tensor_range_fn *run, void *context);

#ifndef TENSOR_NO_THREADS
/* From now on this thread does its ops alone, and leaves the pool to the others. */
TENSOR_PRIVATE void tensor_leave_pool_to_others(void);
#endif

/* In this order, since a thread may be using a device. */
typedef enum {
    TENSOR_SHUTDOWN_THREADS,
    TENSOR_SHUTDOWN_DEVICES,
    TENSOR_SHUTDOWN_STAGES
} tensor_shutdown_stage;

/* Has tensor_shutdown call `function` before it frees the caches. A stage has room for one. */
TENSOR_PRIVATE void tensor_on_shutdown(tensor_shutdown_stage stage, void (*function)(void));

#endif
