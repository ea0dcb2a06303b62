/* Moves of elements, of rows, and past the cache. */
#include "cpu/move.h"

#include "cpu/vector/vector.h"

/* Up to this length, a row is copied sooner in place than by a call to memcpy. */
#define TENSOR_MOVE_SHORT_BYTES 128
/* With its inputs, such a result outgrows a last-level cache, and streaming saves a third of the time. */
#define TENSOR_STREAM_RESULT_BYTES (16 << 20)
/* A piece repays a call from the first length on, and two partial cache lines from the second. */
#define TENSOR_STREAM_ALIGNED_BYTES 128
#define TENSOR_STREAM_RAGGED_BYTES 4096

#define TENSOR_TEMPLATE "cpu/move.inc"
#include "cpu/vector/each_isa.inc"

/* ---- Elements */

/* Inlined for each size, so that an element moves as one word. */
TENSOR_INLINE void tensor_move_sized(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                                     int64_t count, size_t bytes) {
    TENSOR_UNROLL(4)
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, bytes);
}

/* Fills at least a cache line. */
static void tensor_repeat_element(char *to, const char *element, int64_t count, int bytes) {
    static void (*const loops[TENSOR_ISA_COUNT])(char *, uint64_t, size_t) =
        TENSOR_ISA_TABLE(tensor_repeat_word);
    size_t total = (size_t)(count * bytes);
    uint64_t word;
    for (int i = 0; i < (int)sizeof word; i++)
        ((char *)&word)[i] = element[i & (bytes - 1)];
    if (word == (word & 0xff) * 0x0101010101010101u) {
        memset(to, element[0], total);
        return;
    }
    loops[tensor_machine_isa()](to, word, total / TENSOR_CACHE_LINE);
    loops[tensor_machine_isa()](to + total - TENSOR_CACHE_LINE, word, 1);
}

void tensor_move_elements(void *to, int64_t to_stride, const void *from, int64_t from_stride, int64_t count,
                          int bytes) {
    static int64_t (*const picks[TENSOR_ISA_COUNT])(float *, const float *, int64_t, int64_t) =
        TENSOR_ISA_TABLE(tensor_pick_words);
    char *target = (char *)to;
    const char *source = (const char *)from;
    if (bytes == 4 && to_stride == bytes && from_stride > bytes && from_stride / bytes <= 4 &&
        from_stride % bytes == 0) {
        int64_t done =
            picks[tensor_machine_isa()]((float *)to, (const float *)from, from_stride / bytes, count);
        target += done * to_stride;
        source += done * from_stride;
        count -= done;
    }
    if (to_stride == bytes && from_stride == bytes)
        memmove(to, from, (size_t)(count * bytes));
    else if (to_stride == bytes && from_stride == 0 && count * bytes >= TENSOR_CACHE_LINE)
        tensor_repeat_element(target, source, count, bytes);
    else if (bytes == 4)
        tensor_move_sized(target, to_stride, source, from_stride, count, 4);
    else if (bytes == 8)
        tensor_move_sized(target, to_stride, source, from_stride, count, 8);
    else if (bytes == 2)
        tensor_move_sized(target, to_stride, source, from_stride, count, 2);
    else
        tensor_move_sized(target, to_stride, source, from_stride, count, 1);
}

/* ---- Rows */

/* For rows of one to two spans: one span from each end. */
TENSOR_INLINE void tensor_move_ends(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                                    int64_t rows, int64_t bytes, size_t span) {
    int64_t last = bytes - (int64_t)span;
    for (int64_t row = 0; row < rows; row++) {
        memcpy(to + row * to_stride, from + row * from_stride, span);
        memcpy(to + row * to_stride + last, from + row * from_stride + last, span);
    }
}

void tensor_move_rows(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t rows,
                      int64_t bytes) {
    if (bytes > TENSOR_MOVE_SHORT_BYTES)
        for (int64_t row = 0; row < rows; row++)
            memcpy(to + row * to_stride, from + row * from_stride, (size_t)bytes);
    else if (bytes > 64)
        tensor_move_ends(to, to_stride, from, from_stride, rows, bytes, 64);
    else if (bytes > 32)
        tensor_move_ends(to, to_stride, from, from_stride, rows, bytes, 32);
    else if (bytes > 16)
        tensor_move_ends(to, to_stride, from, from_stride, rows, bytes, 16);
    else if (bytes > 8)
        tensor_move_ends(to, to_stride, from, from_stride, rows, bytes, 8);
    else if (bytes == 3)
        tensor_move_ends(to, to_stride, from, from_stride, rows, bytes, 2);
    else if (bytes & (bytes - 1))
        tensor_move_ends(to, to_stride, from, from_stride, rows, bytes, 4);
    else if (bytes > 0)
        tensor_move_elements(to, to_stride, from, from_stride, rows, (int)bytes);
}

/* ---- Past the cache */

bool tensor_is_worth_streaming(int64_t bytes) {
#ifdef TENSOR_X86_KERNELS
    return bytes >= TENSOR_STREAM_RESULT_BYTES && tensor_machine_isa() != TENSOR_ISA_GENERIC;
#else
    (void)bytes;
    return false;
#endif
}

bool tensor_pieces_can_stream(const char *to, int64_t stride, int64_t bytes) {
    bool is_aligned = ((uintptr_t)to | (uintptr_t)stride | (uintptr_t)bytes) % TENSOR_CACHE_LINE == 0;
    return bytes >= (is_aligned ? TENSOR_STREAM_ALIGNED_BYTES : TENSOR_STREAM_RAGGED_BYTES);
}

void tensor_stream_bytes(char *to, const char *from, int64_t bytes) {
    static void (*const loops[TENSOR_ISA_COUNT])(char *, const char *, int64_t) =
        TENSOR_ISA_TABLE(tensor_stream_lines);
    int64_t head = tensor_lesser(bytes, (int64_t)((0 - (uintptr_t)to) % TENSOR_CACHE_LINE));
    int64_t tail = (bytes - head) % TENSOR_CACHE_LINE;
    if (head) memcpy(to, from, (size_t)head);
    loops[tensor_machine_isa()](to + head, from + head, (bytes - head) / TENSOR_CACHE_LINE);
    if (tail) memcpy(to + bytes - tail, from + bytes - tail, (size_t)tail);
}

void tensor_stream_run_of_bytes(char *to, const char *from, int64_t bytes, bool bypasses) {
    if (bypasses) {
        tensor_stream_bytes(to, from, bytes);
        return;
    }
    for (int64_t at = 0; at < bytes; at += TENSOR_STREAM_BLOCK_BYTES) {
        int64_t size = tensor_lesser(bytes - at, TENSOR_STREAM_BLOCK_BYTES);
        tensor_fetch_for_streaming(from + at, TENSOR_STREAM_FETCH_BYTES, size);
        tensor_fetch_for_streaming(to + at, TENSOR_STREAM_FETCH_BYTES, size);
        memcpy(to + at, from + at, (size_t)size);
    }
}

void tensor_finish_streaming(void) {
#ifdef TENSOR_X86_KERNELS
    _mm_sfence();
#endif
}

void tensor_fetch_for_streaming(const char *base, int64_t ahead, int64_t bytes) {
#ifdef TENSOR_X86_KERNELS
    /* As assembly, because gcc drops calls to a function that only prefetches. */
    for (int64_t at = ahead; at < ahead + bytes; at += TENSOR_CACHE_LINE)
        __asm__ volatile("prefetcht1 {(%0,%1)|[%0+%1]}" : : "r"(base), "r"(at));
#else
    (void)base, (void)ahead, (void)bytes;
#endif
}
