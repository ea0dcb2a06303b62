/* The softmax kernel. It works in place on operands that suit its loops, and on converted tiles of others. */
#include "base/object.h"
#include "cpu/fetch.h"
#include "cpu/kernels.h"
#include "cpu/reduce/tile.h"
#include "cpu/vector/maths.h"

/* Vectors that are added up before they join the total. */
#define TENSOR_SOFTMAX_BLOCK 64
/* Elements in a converted tile, unless its lines are longer: with a gradient, half the first-level cache. */
#define TENSOR_SOFTMAX_TILE 2048
/* The exponentials make a line cost several times its sum. */
#define TENSOR_SOFTMAX_GRAIN (TENSOR_LINES_GRAIN / 4)

/* Vectors that are `step` elements apart: those of one contiguous line, or one for each element of a few
 * interleaved lines. The first `whole` are full, and the others have `part` lanes. */
typedef struct {
    const void *source, *grad;
    void *result;
    int64_t vectors, step, whole, part;
    int64_t next; /* bytes to the elements that are needed after these */
    bool interleaved, logarithmic;
} tensor_softmax_strip;

typedef struct {
    void (*forward)(const tensor_softmax_strip *strip);
    void (*backward)(const tensor_softmax_strip *strip);
    int64_t lanes;
} tensor_softmax_loops;

#define TENSOR_TEMPLATE "cpu/reduce/softmax.inc"
#include "cpu/vector/each_float.inc"

typedef struct {
    const tensor_softmax_task *task;
    const tensor_softmax_loops *loops;
    tensor_dtype compute;
    bool interleaved;
    int64_t width; /* lines in a converted tile */
} tensor_softmax_job;

/* The tiles hold the compute type, and have equal strides along whichever way the vectors lie. */
static void tensor_softmax_tiles(const tensor_softmax_job *job, const tensor_tile_view *tiles,
                                 int64_t count) {
    const tensor_softmax_task *task = job->task;
    int64_t lanes = job->loops->lanes, length = task->lines.length;
    tensor_softmax_strip strip = {NULL,
                                  NULL,
                                  NULL,
                                  tensor_divide_up(length, lanes),
                                  lanes,
                                  length / lanes,
                                  length % lanes,
                                  job->interleaved
                                      ? TENSOR_CACHE_LINE
                                      : tensor_lesser(tiles[0].line_stride, 4 * (int64_t)TENSOR_FETCH_AHEAD),
                                  job->interleaved,
                                  task->logarithmic};
    if (job->interleaved) {
        strip.vectors = length;
        strip.step = tiles[0].step / tensor_dtype_bytes(job->compute);
    }
    for (int64_t line = 0; line < count; line += job->interleaved ? lanes : 1) {
        if (job->interleaved) {
            strip.part = count - line;
            strip.whole = strip.part >= lanes ? length : 0;
        }
        strip.source = tiles[0].data + line * tiles[0].line_stride;
        strip.result = tiles[1].data + line * tiles[1].line_stride;
        if (task->backward) strip.grad = tiles[2].data + line * tiles[2].line_stride;
        (task->backward ? job->loops->backward : job->loops->forward)(&strip);
    }
}

static void tensor_softmax_in_place(void *context, char *const *data, void *memory, int64_t count) {
    const tensor_softmax_job *job = (const tensor_softmax_job *)context;
    tensor_tile_view tiles[TENSOR_LINE_OPERANDS] = TENSOR_ZEROED;
    (void)memory;
    for (int operand = 0; operand < job->task->lines.plan.operands; operand++)
        tiles[operand] = tensor_tile_of(&job->task->lines, operand, data, 0, 0);
    tensor_softmax_tiles(job, tiles, count);
}

static void tensor_softmax_converted(void *context, char *const *data, void *memory, int64_t count) {
    const tensor_softmax_job *job = (const tensor_softmax_job *)context;
    const tensor_lines *lines = &job->task->lines;
    int64_t bytes = tensor_dtype_bytes(job->compute);
    for (int64_t line = 0; line < count; line += job->width) {
        int64_t width = tensor_lesser(job->width, count - line);
        tensor_tile_view staged = job->interleaved
                                      ? tensor_tile_at(memory, job->compute, bytes, width * bytes)
                                      : tensor_tile_at(memory, job->compute, lines->length * bytes, bytes);
        tensor_tile_view tiles[TENSOR_LINE_OPERANDS] = {staged, staged,
                                                        staged}; /* the result replaces the source */
        tiles[2].data += width * lines->length * bytes;
        for (int input = 0; input < lines->plan.operands; input += 2) {
            tensor_tile_view given = tensor_tile_of(lines, input, data, line, 0);
            tensor_convert_lines(&tiles[input], &given, width, lines->length);
        }
        tensor_softmax_tiles(job, tiles, width);
        tensor_tile_view result = tensor_tile_of(lines, 1, data, line, 0);
        tensor_convert_lines(&result, &staged, width, lines->length);
    }
}

static bool tensor_softmax_fits_in_place(const tensor_softmax_job *job) {
    const tensor_lines *lines = &job->task->lines;
    int64_t bytes = tensor_dtype_bytes(job->compute);
    for (int operand = 0; operand < lines->plan.operands; operand++) {
        int64_t within_vector = job->interleaved ? lines->plan.strides[0][operand] : lines->steps[operand];
        if (within_vector != bytes || lines->steps[operand] != lines->steps[0]) return false;
    }
    return lines->plan.dtypes[0] == job->compute;
}

bool tensor_cpu_softmax(const tensor_softmax_task *task) {
    static const tensor_softmax_loops *const loops[TENSOR_ISA_COUNT][2] =
        TENSOR_FLOAT_TABLE(&tensor_softmax_on);
    const tensor_lines *lines = &task->lines;
    tensor_dtype compute = tensor_compute_dtype(lines->plan.dtypes[0]);
    tensor_softmax_job job = {task, TENSOR_PICK(loops, compute), compute, tensor_lines_interleave(lines), 0};
    int64_t grain = tensor_lines_grain(lines, TENSOR_SOFTMAX_GRAIN);
    if (tensor_softmax_fits_in_place(&job))
        return tensor_run_lines(lines, grain, 0, tensor_softmax_in_place, &job);
    job.width = tensor_greater(TENSOR_SOFTMAX_TILE / lines->length, 1);
    if (job.interleaved) job.width = tensor_divide_up(job.width, job.loops->lanes) * job.loops->lanes;
    job.width = tensor_lesser(job.width, lines->plan.sizes[0]);
    int64_t bytes = (lines->plan.operands - 1) * job.width * lines->length * tensor_dtype_bytes(compute);
    return tensor_run_lines(lines, grain, bytes, tensor_softmax_converted, &job);
}
