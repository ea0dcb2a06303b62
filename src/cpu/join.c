/* The kernel of cat and stack. It writes the result in order and once, where a copy for each piece would pass
 * over all of it each time. */
#include "base/machine.h"
#include "base/pool.h"
#include "cpu/kernels.h"
#include "cpu/move.h"

/* A band of whole rows stays in the first-level cache while each piece adds its part. */
#define TENSOR_JOIN_BAND_BYTES 16384
/* Of the result: a few microseconds of work, which repays handing it to a thread. */
#define TENSOR_JOIN_GRAIN_BYTES 131072

static bool tensor_join_bypasses(const tensor_join_task *task) {
    const int64_t bytes = task->rows * task->row_bytes;
    return tensor_is_worth_streaming(bytes) && 2 * bytes >= tensor_machine_traits().least_bypass_bytes;
}

static void tensor_join_bands(void *context, int64_t begin, int64_t end) {
    const tensor_join_task *task = (const tensor_join_task *)context;
    TENSOR_ALIGNED(TENSOR_CACHE_LINE) char buffer[TENSOR_JOIN_BAND_BYTES];
    bool streams = tensor_join_bypasses(task);
    int64_t band = TENSOR_JOIN_BAND_BYTES / task->row_bytes;
    for (int64_t top = begin; top < end; top += band) {
        int64_t rows = tensor_lesser(band, end - top);
        char *home = task->result + top * task->row_bytes, *to = streams ? buffer : home;
        for (const tensor_join_piece *piece = task->pieces; piece < task->pieces + task->count; piece++) {
            int64_t bytes = piece->row_bytes;
            tensor_move_rows(to, task->row_bytes, piece->data + top * bytes, bytes, rows, bytes);
            to += bytes;
        }
        if (streams) tensor_stream_bytes(home, buffer, rows * task->row_bytes);
    }
    if (streams) tensor_finish_streaming();
}

/* For longer rows. The range is of the result's bytes. */
static void tensor_join_bytes(void *context, int64_t begin, int64_t end) {
    const tensor_join_task *task = (const tensor_join_task *)context;
    bool streams = tensor_is_worth_streaming(task->rows * task->row_bytes);
    bool bypasses = tensor_join_bypasses(task);
    for (int64_t row = begin / task->row_bytes, start = row * task->row_bytes; start < end; row++) {
        for (size_t i = 0; i < task->count && start < end; start += task->pieces[i++].row_bytes) {
            const tensor_join_piece *piece = &task->pieces[i];
            int64_t first = tensor_greater(start, begin);
            int64_t bytes = tensor_lesser(start + piece->row_bytes, end) - first;
            if (bytes <= 0) continue;
            const char *from = piece->data + row * piece->row_bytes + (first - start);
            if (streams && tensor_pieces_can_stream(task->result + first, 0, bytes))
                tensor_stream_run_of_bytes(task->result + first, from, bytes, bypasses);
            else
                memcpy(task->result + first, from, (size_t)bytes);
        }
    }
    if (streams) tensor_finish_streaming();
}

bool tensor_cpu_join(const tensor_join_task *task) {
    if (task->row_bytes <= TENSOR_JOIN_BAND_BYTES)
        tensor_parallel_for(task->rows, TENSOR_JOIN_GRAIN_BYTES / task->row_bytes, tensor_join_bands,
                            (void *)task);
    else
        tensor_parallel_for(task->rows * task->row_bytes, TENSOR_JOIN_GRAIN_BYTES, tensor_join_bytes,
                            (void *)task);
    return true;
}
