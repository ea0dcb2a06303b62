/* Starting the library's threads, for the pool and for the layers that have workers of their own. */
#ifndef TENSOR_BASE_THREADS_H
#define TENSOR_BASE_THREADS_H

#include "base/platform.h"

#ifndef TENSOR_NO_THREADS
/* False, without an error, if the system refuses. */
TENSOR_PRIVATE bool tensor_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);
/* From now on this thread does its ops alone, and leaves the pool to the others. */
TENSOR_PRIVATE void tensor_leave_pool_to_others(void);
/* Has tensor_shutdown call `join` before it frees the caches. There is room for one such function. */
TENSOR_PRIVATE void tensor_join_at_shutdown(void (*join)(void));
#endif

#endif
