/* A count of bytes in use that any thread may change, and the most that it has been. */
#ifndef TENSOR_BASE_GAUGE_H
#define TENSOR_BASE_GAUGE_H

#include "base/platform.h"

typedef struct {
    size_t live, peak;
} tensor_gauge;

/* `live` wraps to just under SIZE_MAX while a release has been reported and its allocation has not. */
TENSOR_INLINE bool tensor_tops_peak(size_t live, size_t peak) {
    return live > peak && live < SIZE_MAX - SIZE_MAX / 16;
}

TENSOR_HELPER void tensor_gauge_add(tensor_gauge *gauge, ptrdiff_t change) {
    size_t live = TENSOR_ATOMIC_ADD(&gauge->live, (size_t)change);
    size_t peak = TENSOR_ATOMIC_LOAD(&gauge->peak);
    while (tensor_tops_peak(live, peak))
        if (TENSOR_ATOMIC_REPLACE(&gauge->peak, &peak, live)) break;
}

TENSOR_HELPER tensor_gauge tensor_gauge_read(const tensor_gauge *gauge) {
    tensor_gauge copy = {TENSOR_ATOMIC_LOAD(&gauge->live), TENSOR_ATOMIC_LOAD(&gauge->peak)};
    return copy;
}

#endif
