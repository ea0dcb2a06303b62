/* Moves elements without changing a bit, so that only their size matters. Safe on any thread. */
#ifndef TENSOR_CPU_MOVE_H
#define TENSOR_CPU_MOVE_H

#include "base/platform.h"

/* Of the widest operand: little, so that the loads of a block overlap the stores of the last. */
#define TENSOR_STREAM_BLOCK_BYTES 1024
/* How far ahead of a long run its bytes are asked for. */
#define TENSOR_STREAM_FETCH_BYTES 8192

/* Strides are in bytes, and the source's may be 0. */
TENSOR_PRIVATE void tensor_move_elements(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                                         int64_t count, int bytes);
/* The same for rows of any number of contiguous bytes. The two sides do not overlap. */
TENSOR_PRIVATE void tensor_move_rows(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                                     int64_t rows, int64_t bytes);

/* Whether a result of this size outgrows the near caches, so that it pays to fetch ahead, and on most
 * machines to write past them. */
TENSOR_PRIVATE bool tensor_is_worth_streaming(int64_t bytes);
/* Whether that holds for pieces of it that are this long, start at `to`, and lie `stride` apart. */
TENSOR_PRIVATE bool tensor_pieces_can_stream(const char *to, int64_t stride, int64_t bytes);
/* Copies past the cache. A thread ends its share of the work with tensor_finish_streaming. */
TENSOR_PRIVATE void tensor_stream_bytes(char *to, const char *from, int64_t bytes);
TENSOR_PRIVATE void tensor_finish_streaming(void);
/* Copies a run of a result that is written in order, past the cache or through it. */
TENSOR_PRIVATE void tensor_stream_run_of_bytes(char *to, const char *from, int64_t bytes, bool bypasses);
/* Asks for bytes from `ahead` of `base` on, which need not exist, for the second-level cache. That keeps the
 * loads going while a thread streams. */
TENSOR_PRIVATE void tensor_fetch_for_streaming(const char *base, int64_t ahead, int64_t bytes);

#endif
