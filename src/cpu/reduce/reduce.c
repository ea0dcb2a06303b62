/* The reduce kernel. Short lines are folded a tile at a time. Long ones are cut into segments, whose totals
 * form shorter lines to reduce in turn. That bounds the rounding error, gives every thread work even on one
 * line, and depends on nothing but the sizes. */
#include "base/object.h"
#include "cpu/convert.h"
#include "cpu/kernels.h"
#include "cpu/move.h"
#include "cpu/reduce/fold.h"
#include "cpu/reduce/tile.h"

/* The totals of a tile. Across interleaved lines that makes runs of a page, which the prefetcher follows. */
#define TENSOR_TOTALS_BYTES 4096
/* A tile that needs no buffer is this much wider, since a run seldom starts where a page does. */
#define TENSOR_UNBUFFERED_PAGES 4
/* Converted elements: one group of the widest tile, which fits the first-level cache. */
#define TENSOR_STAGING_BYTES ((int64_t)TENSOR_FOLD_GROUP * TENSOR_TOTALS_BYTES)
/* The segment of interleaved lines: 64 additions to each running total. */
#define TENSOR_INTERLEAVED_SEGMENT ((int64_t)64 * TENSOR_FOLD_GROUP)

typedef struct {
    const tensor_reduce_task *task;
    tensor_fold_loops loops;
    bool interleaved;
    bool in_place;        /* the loops can read the source as it is */
    bool totals_in_place; /* and write to the result */
    bool streams;         /* that is large, and written only once */
    bool is_far;          /* the source is too large for the cache */
    int64_t width;        /* lines in a tile */
} tensor_fold_job;

/* Room for any compute type, aligned for vectors. */
#define TENSOR_FOLD_BUFFER(name, bytes) TENSOR_ALIGNED(TENSOR_CACHE_LINE) char name[bytes]

static void tensor_fold_tile_along(const tensor_fold_job *job, tensor_fold_block *block,
                                   const tensor_tile_view *source, void *staging) {
    tensor_dtype dtype = job->loops.elements;
    int64_t bytes = tensor_dtype_bytes(dtype);
    block->length = job->task->lines.length;
    if (job->in_place) {
        block->data = source->data;
        block->stride = source->line_stride / bytes;
    } else {
        tensor_tile_view staged = tensor_tile_at(staging, dtype, block->length * bytes, bytes);
        tensor_convert_lines(&staged, source, block->count, block->length);
        block->data = staging;
        block->stride = block->length;
    }
    job->loops.along(block);
}

static void tensor_fold_tile_across(const tensor_fold_job *job, tensor_fold_block *block,
                                    tensor_tile_view source, void *staging) {
    int64_t bytes = tensor_dtype_bytes(job->loops.elements), length = job->task->lines.length;
    int64_t stretch =
        job->in_place ? length : TENSOR_TOTALS_BYTES / (block->count * bytes) * TENSOR_FOLD_GROUP;
    tensor_tile_view staged = tensor_tile_at(staging, job->loops.elements, bytes, block->count * bytes);
    const char *start = source.data;
    block->stride = job->in_place ? source.step / bytes : block->count;
    for (block->first = 0; block->first < length; block->first += stretch) {
        source.data = (char *)start + block->first * source.step;
        block->length = tensor_lesser(stretch, length - block->first);
        block->divides =
            block->fold == TENSOR_FOLD_SUM && block->divisor != 1 && block->first + stretch >= length;
        block->data = job->in_place ? source.data : staged.data;
        if (!job->in_place) tensor_convert_lines(&staged, &source, block->count, block->length);
        job->loops.across(block);
    }
}

/* The loops count in the `dtype` of their totals. AVX2 has no vectors from float32 to int64, but has them by
 * way of int32. */
static void tensor_deliver_indices(char *to, int64_t stride, const tensor_fold_block *block,
                                   tensor_dtype dtype, void *staging) {
    const void *from = block->indices;
    const int64_t bytes = tensor_dtype_bytes(dtype);
    if (dtype == TENSOR_FLOAT32) {
        tensor_cpu_convert(staging, TENSOR_INT32, bytes, from, dtype, bytes, block->count);
        from = staging;
        dtype = TENSOR_INT32;
    }
    tensor_cpu_convert(to, TENSOR_INT64, stride, from, dtype, bytes, block->count);
}

static void tensor_fold_run(void *context, char *const *data, const int64_t *strides, int64_t count) {
    const tensor_fold_job *job = (const tensor_fold_job *)context;
    const tensor_reduce_task *task = job->task;
    const tensor_plan *plan = &task->lines.plan;
    TENSOR_FOLD_BUFFER(staging, TENSOR_STAGING_BYTES);
    TENSOR_FOLD_BUFFER(totals, TENSOR_TOTALS_BYTES);
    TENSOR_FOLD_BUFFER(extras, TENSOR_TOTALS_BYTES);
    tensor_dtype dtype = job->loops.totals;
    int64_t bytes = tensor_dtype_bytes(dtype);
    bool squares = task->fold == TENSOR_FOLD_SQUARES, has_extras = plan->operands == 3;
    tensor_fold_block block = TENSOR_ZEROED;
    block.fold = task->fold;
    block.dtype = job->loops.elements;
    block.divisor = task->divisor;
    block.is_far = job->is_far;
    block.totals = totals;
    block.indices = has_extras && !squares ? extras : NULL;
    block.centers = extras;
    block.streams =
        job->streams && count * bytes >= TENSOR_TOTALS_BYTES && (uintptr_t)data[1] % TENSOR_CACHE_LINE == 0;
    if (squares)
        memset(extras, 0, (size_t)tensor_lesser(count * bytes + TENSOR_CACHE_LINE, TENSOR_TOTALS_BYTES));

    for (int64_t line = 0; line < count; line += job->width) {
        tensor_tile_view source = tensor_tile_of(&task->lines, 0, data, line, 0);
        char *results = data[1] + line * strides[1];
        block.count = tensor_lesser(job->width, count - line);
        if (job->totals_in_place) block.totals = results;
        if (block.indices) block.final_indices = data[2] + line * strides[2];
        if (squares && has_extras)
            tensor_cpu_convert(extras, dtype, bytes, data[2] + line * strides[2], plan->dtypes[2], strides[2],
                               block.count);
        if (job->interleaved)
            tensor_fold_tile_across(job, &block, source, staging);
        else
            tensor_fold_tile_along(job, &block, &source, staging);
        if (job->loops.finish) job->loops.finish(&block, task->root);
        if (!job->totals_in_place)
            tensor_cpu_convert(results, plan->dtypes[1], strides[1], totals, dtype, bytes, block.count);
        if (block.indices)
            tensor_deliver_indices(data[2] + line * strides[2], strides[2], &block, dtype, staging);
    }
    if (block.streams) tensor_finish_streaming();
}

static void tensor_fold_short_lines(tensor_fold_job job, const tensor_reduce_task *task) {
    const tensor_lines *lines = &task->lines;
    int64_t bytes = tensor_dtype_bytes(job.loops.elements);
    job.task = task;
    job.in_place = lines->plan.dtypes[0] == job.loops.elements &&
                   (job.interleaved ? lines->plan.strides[0][0] : lines->steps[0]) == bytes;
    job.width = TENSOR_TOTALS_BYTES / tensor_dtype_bytes(job.loops.totals);
    job.totals_in_place = lines->plan.dtypes[1] == job.loops.totals &&
                          lines->plan.strides[0][1] == tensor_dtype_bytes(job.loops.totals);
    if (job.in_place && job.totals_in_place && lines->plan.operands == 2 && task->fold != TENSOR_FOLD_SQUARES)
        job.width *= TENSOR_UNBUFFERED_PAGES;
    job.streams = job.interleaved && job.totals_in_place && lines->length <= TENSOR_FOLD_GROUP &&
                  !task->root && tensor_is_worth_streaming(lines->plan.count * bytes);
    job.is_far = tensor_is_worth_streaming(lines->plan.count * lines->length * bytes);
    if (!job.interleaved && !job.in_place)
        job.width =
            tensor_lesser(job.width, tensor_divide_up(TENSOR_STAGING_BYTES / 4, lines->length * bytes));
    tensor_plan_run(&task->lines.plan, tensor_lines_grain(&task->lines, TENSOR_LINES_GRAIN), tensor_fold_run,
                    &job);
}

/* ---- Long lines ---- */

/* Points an operand at `data`, which holds one element for each line in the order of the plan. */
static void tensor_point_at_partials(tensor_lines *lines, int operand, char *data, tensor_dtype dtype) {
    tensor_plan *plan = &lines->plan;
    int64_t stride = tensor_dtype_bytes(dtype);
    plan->data[operand] = data;
    plan->dtypes[operand] = dtype;
    for (int axis = 0; axis < plan->axes; axis++) {
        plan->strides[axis][operand] = stride;
        stride *= plan->sizes[axis];
    }
    lines->steps[operand] = stride;
}

/* Makes `count` segments of every line into lines of their own. `strides` lead from one to the next. */
static void tensor_add_segment_axis(tensor_plan *plan, int position, int64_t count, const int64_t *strides) {
    /* There is room, since the plan has dropped the axis of the lines. */
    size_t later = (size_t)(plan->axes - position);
    memmove(plan->sizes + position + 1, plan->sizes + position, later * sizeof *plan->sizes);
    memmove(plan->strides + position + 1, plan->strides + position, later * sizeof *plan->strides);
    plan->sizes[position] = count;
    memcpy(plan->strides[position], strides, (size_t)plan->operands * sizeof *strides);
    plan->axes++;
    plan->count *= count;
}

/* Reduces each segment of `task`, whose results have room for one element for each. */
static void tensor_fold_segments(tensor_fold_job job, tensor_reduce_task *task, int64_t segment) {
    tensor_lines *lines = &task->lines;
    int64_t whole = lines->length / segment;
    int64_t strides[TENSOR_MAX_OPERANDS] = {segment * lines->steps[0], lines->steps[1], lines->steps[2]};
    if (lines->length % segment != 0) {
        tensor_reduce_task tail = *task;
        tail.lines.length %= segment;
        for (int operand = 0; operand < lines->plan.operands; operand++)
            tail.lines.plan.data[operand] += whole * strides[operand];
        tensor_fold_short_lines(job, &tail);
    }
    lines->length = segment;
    tensor_add_segment_axis(&lines->plan, job.interleaved || whole < lines->plan.sizes[0], whole, strides);
    tensor_fold_short_lines(job, task);
}

typedef struct {
    int64_t segment, step;
} tensor_segment_indices;

/* Operand 2 holds the number of the winning segment, and operand 0 the index within each segment. */
static void tensor_join_indices_run(void *context, char *const *data, const int64_t *strides, int64_t count) {
    const tensor_segment_indices *layout = (const tensor_segment_indices *)context;
    for (int64_t line = 0; line < count; line++) {
        int64_t *index = (int64_t *)(data[2] + line * strides[2]);
        *index = *index * layout->segment +
                 *(const int64_t *)(data[0] + line * strides[0] + *index * layout->step);
    }
}

static bool tensor_fold_long_lines(tensor_fold_job job, int64_t segment) {
    const tensor_reduce_task *task = job.task;
    int64_t segments = tensor_divide_up(task->lines.length, segment),
            count = segments * task->lines.plan.count;
    bool has_indices = task->lines.plan.operands == 3 && task->fold != TENSOR_FOLD_SQUARES;
    char *totals = (char *)tensor_scratch(count, (size_t)tensor_dtype_bytes(job.loops.totals));
    char *indices = has_indices ? (char *)tensor_scratch(count, sizeof(int64_t)) : NULL;
    if (!totals || (has_indices && !indices)) return false;

    tensor_reduce_task pass = *task;
    pass.divisor = 1;
    pass.root = false;
    pass.lines.steps[2] = 0; /* centers are the same for every segment */
    tensor_point_at_partials(&pass.lines, 1, totals, job.loops.totals);
    if (has_indices) tensor_point_at_partials(&pass.lines, 2, indices, TENSOR_INT64);
    tensor_fold_segments(job, &pass, segment);

    pass = *task;
    pass.lines.length = segments;
    tensor_point_at_partials(&pass.lines, 0, totals, job.loops.totals);
    if (task->fold == TENSOR_FOLD_SQUARES) {
        pass.fold = TENSOR_FOLD_SUM;
        pass.lines.plan.operands = 2;
    }
    if (!tensor_cpu_reduce(&pass)) return false;
    if (!has_indices) return true;

    tensor_point_at_partials(&pass.lines, 0, indices, TENSOR_INT64);
    tensor_segment_indices layout = {segment, pass.lines.steps[0]};
    tensor_plan_run(&pass.lines.plan, TENSOR_LINES_GRAIN, tensor_join_indices_run, &layout);
    return true;
}

bool tensor_cpu_reduce(const tensor_reduce_task *task) {
    bool interleaved = tensor_lines_interleave(&task->lines);
    bool compares = task->fold == TENSOR_FOLD_MAX || task->fold == TENSOR_FOLD_MIN;
    bool rounds = (compares ? task->lines.plan.dtypes[0] : task->compute) & TENSOR_FLOATS;
    tensor_fold_job job = TENSOR_ZEROED;
    job.task = task;
    job.loops = rounds ? tensor_float_fold_loops(task) : tensor_integer_fold_loops(task, interleaved);
    job.interleaved = interleaved;
    int64_t segment = interleaved && rounds ? TENSOR_INTERLEAVED_SEGMENT : job.loops.longest;
    if (task->lines.length > segment) {
        /* Threads should take whole rows of few lines, and for that they need more segments, and even ones.
         */
        if (interleaved && task->lines.plan.count <= TENSOR_FEW_LINES)
            segment =
                task->lines.length / tensor_divide_up(task->lines.length, TENSOR_INTERLEAVED_SEGMENT / 4);
        return tensor_fold_long_lines(job, segment);
    }
    tensor_fold_short_lines(job, task);
    return true;
}
