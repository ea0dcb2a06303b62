/* The matrix product's kernel. A job owns a part of the output and packs what it needs for itself, so threads
 * never wait for each other, and no sum depends on how the output was cut. */
#include "base/object.h"
#include "base/pool.h"
#include "core/number.h"
#include "cpu/kernels.h"
#include "cpu/product/schedule.h"

/* Up to this many multiply-adds, a schedule would take longer to make than it could save. The second
 * limit is on the elements of a `b` that has to be copied first. The third is on those of `a` where the
 * columns do not fill a vector, and another loop soon wins. */
#define TENSOR_GEMM_TINY 262144
#define TENSOR_GEMM_TINY_COPY 256
#define TENSOR_GEMM_TINY_NARROW 512
#define TENSOR_GEMM_ONE_TILE_DEPTH (TENSOR_GEMM_TINY_NARROW / TENSOR_TILE_ROWS)
/* Rows of `b` that are read across all the panels at once, which keeps the reads nearly sequential. */
#define TENSOR_GEMM_PACK_ROWS 16
/* An output up to this size gives threads too little to share, so a long depth is cut into slices. A slice
 * has at least this depth and this many multiply-adds. Dot products with one vector are shared more easily,
 * and are faster whole. */
#define TENSOR_GEMM_SLICED_OUTPUT 4096
#define TENSOR_GEMM_SLICED_DOTS 128
#define TENSOR_GEMM_SLICE_DEPTH 1024
#define TENSOR_GEMM_SLICE_WORK 32768
#define TENSOR_GEMM_MAX_SLICES 64
/* A stream is cut sooner, since threads that shared its columns would each read short runs. Every slice has
 * sums to clear, deliver and add, so the more there are, the longer each must be: this work for each. */
#define TENSOR_GEMM_STREAM_SLICES 8
#define TENSOR_GEMM_STREAM_SLICE_DEPTH 128
#define TENSOR_GEMM_STREAM_SLICE_WORK 65536

/* The sizes of a worker's buffers, in elements, and the strides of their rows. */
typedef struct {
    tensor_gemm_schedule schedule;
    char *buffers;
    int64_t worker_bytes;
    int64_t a_size, b_size, out_size;
    int64_t depth_stride, column_stride;
} tensor_gemm_work;

static tensor_matrix tensor_gemm_buffer(const tensor_gemm_work *work, int worker, int64_t offset,
                                        int64_t row_stride) {
    const tensor_gemm_loops *loops = work->schedule.loops;
    char *start = work->buffers + worker * work->worker_bytes + offset * loops->bytes;
    tensor_matrix buffer = {start, row_stride, 1, loops->dtype};
    return buffer;
}

/* The rows of a packed factor that hold `depth`, with their padding. */
static int64_t tensor_gemm_packed_depth(const tensor_gemm_schedule *schedule, int64_t depth) {
    if (!schedule->pairs) return depth;
    return tensor_divide_up(depth, TENSOR_SQUARE_DEPTH) * TENSOR_PAIR_SQUARE;
}

/* Copies [depth, columns] of `b`, or of the transpose of `a`, into the form that the loop multiplies. */
static TENSOR_NO_INLINE void tensor_gemm_pack(const tensor_gemm_schedule *schedule, tensor_matrix to,
                                              tensor_matrix from, int64_t depth, int64_t columns) {
    if (schedule->pairs)
        schedule->pairs->pack(to, from, depth, columns);
    else
        tensor_gemm_move(schedule->loops, to, from, depth, columns);
}

/* Points `block` at a copy of its `b`, and gives the stride between the panels of that. */
static int64_t tensor_gemm_pack_b(const tensor_gemm_work *work, int worker, tensor_gemm *block) {
    const tensor_gemm_schedule *schedule = &work->schedule;
    const tensor_matrix from = block->at[TENSOR_GEMM_B];
    const int64_t width = schedule->panel_columns;
    tensor_matrix *to = &block->at[TENSOR_GEMM_B];
    if (!schedule->in_panels) {
        bool by_dots = schedule->method == TENSOR_BY_DOTS;
        *to = tensor_gemm_buffer(work, worker, 0, by_dots ? work->depth_stride : work->column_stride);
        if (by_dots) *to = tensor_matrix_transposed(*to);
        tensor_gemm_pack(schedule, *to, from, block->depth, block->columns);
        return width;
    }
    *to = tensor_gemm_buffer(work, worker, 0, width);
    int64_t height = tensor_gemm_packed_depth(schedule, block->depth);
    int64_t step = schedule->pairs ? TENSOR_SQUARE_DEPTH : TENSOR_GEMM_PACK_ROWS;
    if (from.column_stride != 1) step = block->depth;
    for (int64_t top = 0; top < block->depth; top += step)
        for (int64_t left = 0; left < block->columns; left += width)
            tensor_gemm_pack(schedule,
                             tensor_matrix_from(*to, tensor_gemm_packed_depth(schedule, top), left * height),
                             tensor_matrix_from(from, top, left), tensor_lesser(step, block->depth - top),
                             tensor_lesser(width, block->columns - left));
    return width * height;
}

/* Narrows a product to some of its rows. */
static TENSOR_NO_INLINE void tensor_gemm_take_rows(tensor_gemm *gemm, int64_t top, int64_t rows) {
    gemm->rows = rows;
    for (int operand = 0; operand < TENSOR_GEMM_OPERANDS && top > 0; operand++)
        if (operand != TENSOR_GEMM_B) gemm->at[operand] = tensor_matrix_from(gemm->at[operand], top, 0);
}

static void tensor_gemm_take_columns(tensor_gemm *gemm, int64_t left, int64_t columns) {
    gemm->columns = columns;
    for (int operand = 0; operand < TENSOR_GEMM_OPERANDS && left > 0; operand++)
        if (operand != TENSOR_GEMM_A) gemm->at[operand] = tensor_matrix_from(gemm->at[operand], 0, left);
}

static void tensor_gemm_take_depth(tensor_gemm *gemm, int64_t start, int64_t depth) {
    gemm->depth = depth;
    if (start == 0) return;
    gemm->at[TENSOR_GEMM_A] = tensor_matrix_from(gemm->at[TENSOR_GEMM_A], 0, start);
    gemm->at[TENSOR_GEMM_B] = tensor_matrix_from(gemm->at[TENSOR_GEMM_B], start, 0);
}

static bool tensor_is_in_pairs(const tensor_matrix *a, int64_t depth) {
    return a->column_stride == 1 && (a->row_stride | depth) % 2 == 0 &&
           (uintptr_t)a->data % sizeof(float) == 0;
}

static void tensor_gemm_multiply_strip(const tensor_gemm_work *work, int worker, tensor_gemm *strip,
                                       int64_t panel_stride) {
    const tensor_gemm_schedule *schedule = &work->schedule;
    tensor_matrix *a = &strip->at[TENSOR_GEMM_A];
    if (schedule->pairs && !schedule->pairs->needs_padding && tensor_is_in_pairs(a, strip->depth)) {
        a->row_stride /= 2;
    } else if (schedule->copies_a) {
        tensor_matrix copy = tensor_gemm_buffer(work, worker, work->b_size, work->depth_stride);
        tensor_gemm_pack(schedule, tensor_matrix_transposed(copy), tensor_matrix_transposed(*a), strip->depth,
                         strip->rows);
        *a = copy;
    }
    if (schedule->pairs) {
        strip->depth = tensor_divide_up(strip->depth, 2);
        schedule->pairs->tiles(strip, panel_stride);
    } else if (schedule->method == TENSOR_BY_DOTS) {
        schedule->loops->dots(strip);
    } else if (schedule->method == TENSOR_BY_STREAM) {
        schedule->loops->stream(strip);
    } else if (schedule->method == TENSOR_BY_RAKE) {
        schedule->loops->rake(strip, tensor_gemm_buffer(work, worker, 0, 0).data);
    } else {
        tensor_gemm_tiles(schedule->loops, schedule->loops->tile, strip, panel_stride);
    }
}

/* The block of the depth from `start`, of one part of the output. A strip's sums are fetched just before
 * their first block and delivered just after their last, while they are cached. */
static TENSOR_NO_INLINE void tensor_gemm_run_block(const tensor_gemm_work *work, int worker,
                                                   const tensor_gemm *part, int64_t start) {
    const tensor_gemm_schedule *schedule = &work->schedule;
    tensor_gemm block = *part;
    tensor_gemm_take_depth(&block, start, tensor_lesser(schedule->block_depth, part->depth - start));
    int64_t panel_stride =
        schedule->copies_b ? tensor_gemm_pack_b(work, worker, &block) : schedule->panel_columns;
    for (int64_t top = 0; top < block.rows; top += schedule->strip_rows) {
        tensor_gemm strip = block;
        tensor_gemm_take_rows(&strip, top, tensor_lesser(schedule->strip_rows, block.rows - top));
        const tensor_matrix out = strip.at[TENSOR_GEMM_OUT];
        tensor_matrix sums = out;
        if (schedule->copies_out) {
            int64_t offset =
                work->b_size + work->a_size + (block.depth < part->depth ? top * work->column_stride : 0);
            strip.at[TENSOR_GEMM_OUT] = sums = tensor_gemm_buffer(work, worker, offset, work->column_stride);
        }
        if (start > 0)
            strip.beta = 1;
        else if (schedule->copies_addend)
            tensor_gemm_move(schedule->loops, sums, strip.at[TENSOR_GEMM_ADDEND], strip.rows, strip.columns);
        if (start > 0 || schedule->copies_addend) strip.at[TENSOR_GEMM_ADDEND] = sums;
        tensor_gemm_multiply_strip(work, worker, &strip, panel_stride);
        if (schedule->copies_out && start + block.depth == part->depth)
            tensor_gemm_move(schedule->loops, out, sums, strip.rows, strip.columns);
    }
}

/* Moves along the batch from one product to another. */
static void tensor_gemm_seek(tensor_gemm *gemm, const tensor_gemm_task *task, int64_t from, int64_t to) {
    for (int axis = 0; from != to; axis++) {
        int64_t size = task->batch.at[axis], steps = to % size - from % size;
        for (int operand = 0; operand < TENSOR_GEMM_OPERANDS; operand++)
            gemm->at[operand].data +=
                steps * task->batch_strides[axis][operand] * tensor_dtype_bytes(gemm->at[operand].dtype);
        from /= size;
        to /= size;
    }
}

static void tensor_gemm_run_job(void *context, int64_t job, int worker) {
    const tensor_gemm_work *work = (const tensor_gemm_work *)context;
    const tensor_gemm_schedule *schedule = &work->schedule;
    /* Columns first, so that a worker's run of jobs covers whole rows of the output. */
    int64_t column_part = job % schedule->column_parts;
    int64_t row_part = job / schedule->column_parts % schedule->row_parts;
    int64_t first = job / schedule->row_parts / schedule->column_parts * schedule->products_per_job;

    tensor_gemm part = schedule->task.first;
    int64_t panel = schedule->panel_columns;
    int64_t top = tensor_gemm_cut(part.rows, TENSOR_GEMM_ROW_UNIT, row_part, schedule->row_parts);
    int64_t left = tensor_gemm_cut(part.columns, panel, column_part, schedule->column_parts);
    tensor_gemm_take_rows(
        &part, top,
        tensor_gemm_cut(part.rows, TENSOR_GEMM_ROW_UNIT, row_part + 1, schedule->row_parts) - top);
    tensor_gemm_take_columns(
        &part, left, tensor_gemm_cut(part.columns, panel, column_part + 1, schedule->column_parts) - left);
    for (int64_t product = first;
         product < tensor_lesser(first + schedule->products_per_job, schedule->products); product++) {
        tensor_gemm_seek(&part, &schedule->task, product == first ? 0 : product - 1, product);
        if (schedule->is_direct) {
            tensor_gemm_tiles(schedule->loops, schedule->loops->tile, &part, panel);
            continue;
        }
        int64_t start = 0;
        do
            tensor_gemm_run_block(work, worker, &part, start);
        while ((start += schedule->block_depth) < part.depth);
    }
}

/* An odd number of whole cache lines, so that the rows of a buffer spread over all the sets of a cache. */
static int64_t tensor_gemm_padded(const tensor_gemm_loops *loops, int64_t count) {
    return (tensor_divide_up(count * loops->bytes, TENSOR_CACHE_LINE) | 1) * TENSOR_CACHE_LINE / loops->bytes;
}

static void tensor_gemm_size_buffers(tensor_gemm_work *work) {
    const tensor_gemm_schedule *schedule = &work->schedule;
    const tensor_gemm_loops *loops = schedule->loops;
    const int64_t depth = tensor_gemm_packed_depth(schedule, schedule->block_depth);
    const int64_t columns = schedule->part_columns, panel = schedule->panel_columns;
    const bool by_dots = schedule->method == TENSOR_BY_DOTS;
    work->depth_stride = tensor_gemm_padded(loops, depth);
    work->column_stride = by_dots ? columns : tensor_gemm_padded(loops, columns);

    int64_t a_rows = schedule->strip_rows + (schedule->pairs ? TENSOR_PAIR_SQUARE : 0);
    int64_t whole_panels = tensor_divide_up(columns, panel) * panel;
    int64_t b_columns = schedule->in_panels ? whole_panels : work->column_stride;
    int64_t b_size = (by_dots ? work->depth_stride : depth) * b_columns;
    bool sums_wait = schedule->task.first.depth > schedule->block_depth;
    int64_t out_size = (sums_wait ? schedule->part_rows : schedule->strip_rows) * work->column_stride;
    work->a_size = schedule->copies_a ? a_rows * work->depth_stride : 0;
    work->b_size = schedule->copies_b ? tensor_gemm_padded(loops, b_size) : 0;
    work->out_size = schedule->copies_out ? tensor_gemm_padded(loops, out_size) : 0;
    /* A rake keeps its sums where a copy of `b` would be. */
    if (schedule->method == TENSOR_BY_RAKE)
        work->b_size = tensor_gemm_padded(loops, schedule->strip_rows * whole_panels + loops->lanes);
}

static bool tensor_gemm_run(const tensor_gemm_task *task, const tensor_gemm_loops *loops) {
    tensor_gemm_work work;
    const tensor_gemm_schedule *schedule = &work.schedule;
    tensor_gemm_make_schedule(&work.schedule, task, loops);
    tensor_gemm_size_buffers(&work);
    int64_t size = work.a_size + work.b_size + work.out_size;
    work.worker_bytes = tensor_worker_stride(size * loops->bytes, schedule->workers);
    work.buffers = size ? (char *)tensor_scratch(work.worker_bytes, (size_t)schedule->workers) : NULL;
    if (size && !work.buffers) return false;
    tensor_parallel_tasks(schedule->jobs, schedule->workers, tensor_gemm_run_job, &work);
    return true;
}

static int64_t tensor_gemm_slices(const tensor_gemm *gemm) {
    const int64_t area = gemm->rows * gemm->columns;
    bool is_dots = (gemm->columns == 1 && gemm->at[TENSOR_GEMM_A].column_stride == 1) ||
                   (gemm->rows == 1 && gemm->at[TENSOR_GEMM_B].row_stride == 1);
    if (area > (is_dots ? TENSOR_GEMM_SLICED_DOTS : TENSOR_GEMM_SLICED_OUTPUT)) return 1;
    int64_t slices = gemm->depth / tensor_greater(TENSOR_GEMM_SLICE_DEPTH, TENSOR_GEMM_SLICE_WORK / area);
    bool is_stream = !is_dots && (gemm->rows == 1 || gemm->columns == 1);
    for (int64_t more = 2; is_stream && more <= TENSOR_GEMM_STREAM_SLICES; more *= 2)
        if (gemm->depth / more >= TENSOR_GEMM_STREAM_SLICE_DEPTH &&
            gemm->depth / more * area >= more * TENSOR_GEMM_STREAM_SLICE_WORK)
            slices = tensor_greater(slices, more);
    return tensor_lesser(slices, TENSOR_GEMM_MAX_SLICES);
}

/* Three more products: the equal slices as a batch, what is left of the depth, and a row of ones times all of
 * those. The two levels also keep a long sum accurate. */
static bool tensor_gemm_run_sliced(const tensor_gemm *whole, const tensor_gemm_loops *loops, int64_t slices) {
    int64_t depth = whole->depth / slices / TENSOR_CACHE_LINE * TENSOR_CACHE_LINE;
    int64_t area = whole->rows * whole->columns;
    char *memory = (char *)tensor_scratch((slices + 1) * area, (size_t)loops->bytes);
    if (!memory) return false;
    tensor_matrix partial = {memory, whole->columns, 1, loops->dtype};

    tensor_gemm_task task = TENSOR_ZEROED;
    int64_t *strides = task.batch_strides[0];
    task.first = *whole;
    task.first.depth = depth;
    task.first.alpha = 1;
    task.first.beta = 0;
    task.first.at[TENSOR_GEMM_OUT] = task.first.at[TENSOR_GEMM_ADDEND] = partial;
    task.batch.count = 1;
    task.batch.at[0] = slices;
    strides[TENSOR_GEMM_OUT] = area;
    strides[TENSOR_GEMM_A] = depth * whole->at[TENSOR_GEMM_A].column_stride;
    strides[TENSOR_GEMM_B] = depth * whole->at[TENSOR_GEMM_B].row_stride;
    if (!tensor_gemm_run(&task, loops)) return false;

    int64_t rest = whole->depth - slices * depth;
    if (rest > 0) {
        task.batch.count = 0;
        tensor_gemm_take_depth(&task.first, slices * depth, rest);
        task.first.at[TENSOR_GEMM_OUT] = tensor_matrix_from(partial, slices++ * whole->rows, 0);
        if (!tensor_gemm_run(&task, loops)) return false;
    }

    tensor_element one;
    tensor_store_number(&one, loops->dtype, tensor_int_number(1));
    tensor_matrix ones = {(char *)&one, 0, 0, loops->dtype};
    partial.row_stride = area;
    task.first = *whole;
    task.first.rows = 1;
    task.first.depth = slices;
    task.first.at[TENSOR_GEMM_A] = ones;
    task.first.at[TENSOR_GEMM_B] = partial;
    task.batch.count = 1;
    task.batch.at[0] = whole->rows;
    for (int operand = 0; operand < TENSOR_GEMM_OPERANDS; operand++)
        strides[operand] = operand == TENSOR_GEMM_B ? whole->columns : task.first.at[operand].row_stride;
    return tensor_gemm_run(&task, loops);
}

TENSOR_INLINE bool tensor_gemm_converts_nothing(const tensor_gemm *gemm, const tensor_gemm_loops *loops) {
    return (gemm->at[TENSOR_GEMM_OUT].dtype | gemm->at[TENSOR_GEMM_A].dtype |
            gemm->at[TENSOR_GEMM_B].dtype) == loops->dtype;
}

static bool tensor_gemm_is_tiny(const tensor_gemm *gemm, const tensor_gemm_loops *loops) {
    int64_t area = gemm->rows * gemm->columns;
    if (area > TENSOR_GEMM_TINY || gemm->depth > TENSOR_GEMM_SLICE_DEPTH ||
        area * gemm->depth > TENSOR_GEMM_TINY)
        return false;
    if (tensor_gemm_can_stream(gemm, loops)) return false;
    if (gemm->columns < loops->lanes &&
        tensor_greater(gemm->rows, TENSOR_TILE_ROWS) * gemm->depth > TENSOR_GEMM_TINY_NARROW)
        return false;
    return tensor_gemm_converts_nothing(gemm, loops) &&
           (gemm->at[TENSOR_GEMM_OUT].column_stride == 1 || gemm->columns == 1) &&
           gemm->at[TENSOR_GEMM_ADDEND].column_stride <= 1 &&
           (gemm->at[TENSOR_GEMM_B].column_stride == 1 ||
            gemm->depth * gemm->columns <= TENSOR_GEMM_TINY_COPY);
}

typedef struct {
    const tensor_gemm *gemm;
    const tensor_gemm_loops *loops;
} tensor_tiny_product;

/* With narrow vectors, even a tiny product is worth a second thread. One thread takes the same halves,
 * since the tile that a row falls in can decide between two NaNs. */
static void tensor_gemm_run_half(void *context, int64_t half, int worker) {
    const tensor_tiny_product *product = (const tensor_tiny_product *)context;
    tensor_gemm part = *product->gemm;
    const int64_t middle = part.rows / 2;
    (void)worker;
    tensor_gemm_take_rows(&part, half * middle, half ? part.rows - middle : middle);
    tensor_gemm_tiles(product->loops, product->loops->tile, &part, product->loops->panel_columns);
}

static void tensor_gemm_run_tiny(const tensor_gemm *gemm, const tensor_gemm_loops *loops) {
    tensor_element elements[TENSOR_GEMM_TINY_COPY];
    tensor_gemm repacked;
    if (gemm->at[TENSOR_GEMM_B].column_stride != 1) {
        tensor_matrix copy = {(char *)elements, gemm->columns, 1, loops->dtype};
        tensor_gemm_move(loops, copy, gemm->at[TENSOR_GEMM_B], gemm->depth, gemm->columns);
        repacked = *gemm;
        repacked.at[TENSOR_GEMM_B] = copy;
        gemm = &repacked;
    }
    const int64_t cost = gemm->rows * gemm->depth * tensor_divide_up(gemm->columns, loops->lanes);
    if (cost < (int64_t)2 * TENSOR_GEMM_THREAD_COST) {
        tensor_gemm_tiles(loops, loops->tile, gemm, loops->panel_columns);
        return;
    }
    tensor_tiny_product product = {gemm, loops};
    tensor_parallel_tasks(2, 2, tensor_gemm_run_half, &product);
}

/* Out of line, so that a lone tile does not pay for its frame. */
static TENSOR_NO_INLINE bool tensor_gemm_run_any(const tensor_gemm_task *task,
                                                 const tensor_gemm_loops *loops) {
    const tensor_gemm *gemm = &task->first;
    if (task->batch.count > 0) return tensor_gemm_run(task, loops);
    if (tensor_gemm_is_tiny(gemm, loops)) {
        tensor_gemm_run_tiny(gemm, loops);
        return true;
    }
    int64_t slices = tensor_gemm_slices(gemm);
    return slices < 2 ? tensor_gemm_run(task, loops) : tensor_gemm_run_sliced(gemm, loops, slices);
}

/* A plain product that is one narrow tile, as those of geometry are. */
TENSOR_INLINE bool tensor_gemm_is_one_tile(const tensor_gemm *gemm, const tensor_gemm_loops *loops) {
    return gemm->rows <= TENSOR_TILE_ROWS && gemm->columns <= loops->lanes &&
           gemm->depth <= TENSOR_GEMM_ONE_TILE_DEPTH && gemm->alpha == 1 && gemm->beta == 0 &&
           tensor_gemm_converts_nothing(gemm, loops) && gemm->at[TENSOR_GEMM_OUT].column_stride == 1 &&
           gemm->at[TENSOR_GEMM_B].column_stride == 1;
}

TENSOR_PRIVATE bool tensor_cpu_gemm(const tensor_gemm_task *task) {
    const tensor_gemm *gemm = &task->first;
    const tensor_gemm_loops *loops = tensor_gemm_loops_for(gemm->at[TENSOR_GEMM_OUT].dtype);
    if (task->batch.count > 0 || !tensor_gemm_is_one_tile(gemm, loops))
        return tensor_gemm_run_any(task, loops);
    tensor_product_tile tile;
    tensor_tile_start(&tile, gemm);
    tensor_tile_take_rows(&tile, gemm->at[TENSOR_GEMM_A].data,
                          gemm->at[TENSOR_GEMM_A].row_stride * loops->bytes, gemm->rows);
    tile.columns = gemm->columns;
    loops->tile(&tile);
    return true;
}
