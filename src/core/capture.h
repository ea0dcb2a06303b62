/* What the layers above tell a capture in progress, on the thread that began it. */
#ifndef TENSOR_CORE_CAPTURE_H
#define TENSOR_CORE_CAPTURE_H

#include "base/object.h"
#include "core/api/cuda.h"

/* Raises during a capture. */
TENSOR_PRIVATE bool tensor_check_not_capturing(void);
/* Keeps an object alive for as long as the graph. Outside a capture it does nothing. */
TENSOR_PRIVATE bool tensor_capture_hold(const void *handle);

/* For work whose arguments the host must compute anew each time. The capture is cut here, and each replay
 * calls `run` with the object, between the work before and the work after. Only during a capture. */
typedef bool tensor_deferred_fn(void *handle);
TENSOR_PRIVATE bool tensor_capture_defer(tensor_deferred_fn *run, const void *handle);

#endif
