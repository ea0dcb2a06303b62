/* The compact kernel. It counts what each block of the mask selects, and so knows where each block writes. */
#include "base/object.h"
#include "base/pool.h"
#include "cpu/kernels.h"
#include "cpu/vector/vector.h"

/* Elements of the mask in a block: about 20 us of packing. Counting is so fast that a thread needs several.
 */
#define TENSOR_COMPACT_BLOCK 32768
#define TENSOR_COMPACT_COUNTING_GRAIN 16
/* A fixed count that the compiler vectorises, and whose sum fits in a byte. */
#define TENSOR_COMPACT_TALLY 128

typedef struct {
    const tensor_compact_task *task;
    int64_t length;
    int64_t *starts; /* in the result: of each block, and of the end */
} tensor_compact_job;

static void tensor_count_blocks(void *context, int64_t begin, int64_t end) {
    const tensor_compact_job *job = (const tensor_compact_job *)context;
    const char *mask = job->task->mask->data;
    for (int64_t block = begin; block < end; block++) {
        int64_t i = block * TENSOR_COMPACT_BLOCK, stop = tensor_lesser(i + TENSOR_COMPACT_BLOCK, job->length);
        int64_t count = 0;
        for (; i + TENSOR_COMPACT_TALLY <= stop; i += TENSOR_COMPACT_TALLY) {
            uint8_t tally = 0;
            for (int j = 0; j < TENSOR_COMPACT_TALLY; j++)
                tally = (uint8_t)(tally + (mask[i + j] != 0));
            count += tally;
        }
        for (; i < stop; i++)
            count += mask[i] != 0;
        job->starts[block + 1] = count;
    }
}

/* Writes element `i` of `from`, or without one `i` itself, and moves on only if the mask selects it. */
TENSOR_INLINE char *tensor_pack_one(char *to, const char *from, const char *mask, int64_t i, int64_t bytes,
                                    bool positions) {
    memcpy(to, positions ? (const char *)&i : from + i * bytes, (size_t)bytes);
    return to + (mask[i] != 0) * bytes;
}

/* Packs `count` elements from position `i` on. It branches on the mask only to skip eight at a time. */
TENSOR_INLINE void tensor_pack_sized(char *to, const char *from, const char *mask, int64_t i, int64_t count,
                                     int64_t bytes, bool positions) {
    const char *end = to + count * bytes;
    for (; end - to >= 8 * bytes; i += 8) {
        uint64_t eight;
        memcpy(&eight, mask + i, sizeof eight);
        if (!eight) continue;
        TENSOR_UNROLL(8)
        for (int j = 0; j < 8; j++)
            to = tensor_pack_one(to, from, mask, i + j, bytes, positions);
    }
    for (; to < end; i++)
        to = tensor_pack_one(to, from, mask, i, bytes, positions);
}

/* Splits the rising positions in column `axis` into an index there and a position in the column before. */
static void tensor_unravel_column(int64_t *column, int64_t *before, int64_t count, int64_t size) {
    int64_t row = 0, row_start = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t position = column[i];
        if (position - row_start >= size) {
            row = position / size;
            row_start = row * size;
        }
        before[i] = row;
        column[i] = position - row_start;
    }
}

static void tensor_pack_positions(const tensor_compact_task *task, int64_t first, int64_t start,
                                  int64_t count) {
    const tensor_dims *shape = &task->mask->shape;
    int64_t apart = task->result->strides.at[1];
    int64_t *column = (int64_t *)task->result->data + start + (shape->count - 1) * apart;
    tensor_pack_sized((char *)column, NULL, task->mask->data, first, count, sizeof *column, true);
    for (int axis = shape->count - 1; axis > 0; axis--, column -= apart)
        tensor_unravel_column(column, column - apart, count, shape->at[axis]);
}

#define TENSOR_TEMPLATE "cpu/index/compress.inc"
#include "cpu/vector/each_isa.inc"

static void tensor_pack_words(const tensor_compact_task *task, char *to, int64_t first, int64_t count) {
    static char *(*const loops[TENSOR_ISA_COUNT])(char *, const char *, const tensor_compact_task *,
                                                  int64_t *) = TENSOR_ISA_TABLE(tensor_compress);
    const char *end = to + count * 4;
    to = loops[tensor_machine_isa()](to, end, task, &first);
    tensor_pack_sized(to, task->source->data, task->mask->data, first, (end - to) / 4, 4, false);
}

static void tensor_pack_elements(const tensor_compact_task *task, int64_t first, int64_t start,
                                 int64_t count) {
    int bytes = tensor_dtype_bytes(task->source->dtype);
    char *to = task->result->data + start * bytes;
    const char *from = task->source->data, *mask = task->mask->data;
    switch (bytes) {
    case 1: tensor_pack_sized(to, from, mask, first, count, 1, false); break;
    case 2: tensor_pack_sized(to, from, mask, first, count, 2, false); break;
    case 4: tensor_pack_words(task, to, first, count); break;
    default: tensor_pack_sized(to, from, mask, first, count, 8, false);
    }
}

static void tensor_pack_blocks(void *context, int64_t begin, int64_t end) {
    const tensor_compact_job *job = (const tensor_compact_job *)context;
    for (int64_t block = begin; block < end; block++) {
        int64_t start = job->starts[block], count = job->starts[block + 1] - start;
        if (job->task->source)
            tensor_pack_elements(job->task, block * TENSOR_COMPACT_BLOCK, start, count);
        else
            tensor_pack_positions(job->task, block * TENSOR_COMPACT_BLOCK, start, count);
    }
}

bool tensor_cpu_compact(const tensor_compact_task *task) {
    int64_t length = tensor_dims_product(&task->mask->shape);
    int64_t blocks = tensor_divide_up(length, TENSOR_COMPACT_BLOCK);
    tensor_compact_job job = {task, length, (int64_t *)tensor_scratch(blocks + 1, sizeof(int64_t))};
    if (!job.starts) return false;
    tensor_parallel_for(blocks, TENSOR_COMPACT_COUNTING_GRAIN, tensor_count_blocks, &job);
    job.starts[0] = 0;
    for (int64_t block = 0; block < blocks; block++)
        job.starts[block + 1] += job.starts[block];
    *task->count = job.starts[blocks];
    if (task->result && tensor_dims_product(&task->result->shape) > 0)
        tensor_parallel_for(blocks, 1, tensor_pack_blocks, &job);
    return true;
}
