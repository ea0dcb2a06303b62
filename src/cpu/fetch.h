/* Asks for memory before it is needed, where the hardware would not foresee that, or not soon enough. */
#ifndef TENSOR_CPU_FETCH_H
#define TENSOR_CPU_FETCH_H

#include "cpu/vector/target.h"

/* How far ahead a stream is fetched, in bytes: what one core draws while a request is under way. */
#define TENSOR_FETCH_AHEAD 4096
/* The same for each of several streams that go side by side. */
#define TENSOR_FETCH_AHEAD_EACH 1024

/* The cache line that is `ahead` bytes from `base`. It need not exist. */
TENSOR_INLINE void tensor_fetch(const void *base, int64_t ahead) {
    TENSOR_PREFETCH(
        (const void *)((uintptr_t)base + (uintptr_t)ahead)); /* NOLINT(performance-no-int-to-ptr) */
}

/* A constant number of bytes from there on. */
TENSOR_INLINE void tensor_fetch_bytes(const void *base, int64_t ahead, size_t bytes) {
    TENSOR_UNROLL_ALL
    for (size_t at = 0; at < bytes; at += TENSOR_CACHE_LINE)
        tensor_fetch(base, ahead + (int64_t)at);
}

/* Rows this close together, when read a column at a time, look like no stream to the hardware. */
#define TENSOR_SHORT_ROW_BYTES 1024

/* For a group of such rows, fetches as much further on. */
TENSOR_INLINE void tensor_fetch_short_rows(const void *first, int64_t row_bytes, int64_t rows) {
    for (int64_t at = 0; row_bytes <= TENSOR_SHORT_ROW_BYTES && at < rows * row_bytes;
         at += TENSOR_CACHE_LINE)
        tensor_fetch(first, tensor_greater(TENSOR_FETCH_AHEAD, rows * row_bytes) + at);
}

#endif
