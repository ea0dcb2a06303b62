/* Chooses how to compute a product. Tiles or dot products, of the task or of its transpose: each of the four
 * wants other layouts, and the cheapest by a rough count of instructions wins. */
#include "cpu/product/schedule.h"

#include "base/machine.h"
#include "base/pool.h"

/* What it costs to transpose one vector, to move one element alone, and to sum a vector's lanes. */
#define TENSOR_GEMM_TRANSPOSE_COST 12
#define TENSOR_GEMM_GATHER_COST 2
#define TENSOR_GEMM_REDUCE_COST 8
/* Addresses this many bytes apart share a set of the L1 cache. */
#define TENSOR_GEMM_SET_PERIOD 4096
/* Transposing into rows that crowd into one or two sets costs so many times as much. */
#define TENSOR_GEMM_CROWDED_COST 3
/* Dot products load more than they multiply, so they serve only up to this many columns. */
#define TENSOR_GEMM_DOT_COLUMNS 12
/* A `b` that is not packed is read a few long rows at a time, as prefetchers like it. */
#define TENSOR_GEMM_STREAM_DEPTH 32
#define TENSOR_GEMM_STREAM_COLUMNS 2048
/* A rake needs this depth to pay for clearing and delivering its sums, this many columns for each row to pay
 * for gathering the weights, and a `b` of more than this size. */
#define TENSOR_GEMM_RAKE_DEPTH 128
#define TENSOR_GEMM_RAKE_COLUMNS 16
#define TENSOR_GEMM_RAKE_BYTES 262144
/* Runs of a dot product that are read again: long enough to pay for summing the lanes, short enough for L1.
 */
#define TENSOR_GEMM_DOT_DEPTH 2048
/* A matrix that spans no more than this stays in the L1 cache whatever its layout. */
#define TENSOR_GEMM_SMALL_BYTES 32768
/* A `b` that spans no more than so many rows of a panel is read in place. The narrower a panel, the less a
 * tile takes from each row that it visits, and the sooner packing pays. */
#define TENSOR_GEMM_COMPACT_ROWS 256
/* Bounds on a packed block of `b`. Within them, measured speeds differ by a few percent. */
#define TENSOR_GEMM_LEAST_BLOCK_DEPTH 256
#define TENSOR_GEMM_BLOCK_DEPTH 1024
#define TENSOR_GEMM_LEAST_BLOCK_WIDTH 1024 /* bytes */
#define TENSOR_GEMM_BLOCK_COLUMNS 512
/* Rows of `a` or of the output that are copied at a time: whole tiles of any kind, and runs of several cache
 * lines in a transposed matrix. */
#define TENSOR_GEMM_STRIP_ROWS 96
/* Rows of a part: enough to pay for packing `b`, and few enough to stay cached from one block of the depth to
 * the next. Sums that wait in a buffer meanwhile have fewer, to bound its size. */
#define TENSOR_GEMM_PART_ROWS 2040
#define TENSOR_GEMM_BUFFERED_ROWS 528
/* Threads that keep coming back to the same rows of the output prefetch each other's lines. Where that is
 * slow, each takes rows of its own, if it gets this many to pay for packing all of `b`. */
#define TENSOR_GEMM_OWN_ROWS 512
/* With this many jobs for each worker, an odd one out no longer matters. */
#define TENSOR_GEMM_JOBS_PER_WORKER 4

static bool tensor_has_contiguous_rows(tensor_matrix matrix, int64_t columns) {
    return matrix.column_stride == 1 || columns <= 1;
}

static bool tensor_gemm_stays_cached(const tensor_gemm_loops *loops, tensor_matrix matrix, int64_t rows,
                                     int64_t columns) {
    return (rows - 1) * matrix.row_stride + (columns - 1) * matrix.column_stride <
           TENSOR_GEMM_SMALL_BYTES / loops->bytes;
}

/* Whether rows that are `stride` apart all start in at most two sets of the L1 cache. */
static bool tensor_gemm_is_crowded(const tensor_gemm_loops *loops, int64_t stride) {
    return stride * loops->bytes % (TENSOR_GEMM_SET_PERIOD / 2) == 0;
}

/* Tiles take `a` with any strides, but long steps through the depth defeat the caches. */
static bool tensor_gemm_a_suits_tiles(const tensor_gemm_loops *loops, const tensor_gemm *gemm) {
    tensor_matrix a = gemm->at[TENSOR_GEMM_A];
    return a.column_stride * loops->bytes <= TENSOR_CACHE_LINE ||
           tensor_gemm_stays_cached(loops, a, gemm->rows, gemm->depth);
}

/* Of giving a matrix contiguous rows. */
static TENSOR_NO_INLINE double tensor_gemm_layout_cost(const tensor_gemm_loops *loops, tensor_matrix matrix,
                                                       int64_t rows, int64_t columns) {
    if (tensor_has_contiguous_rows(matrix, columns)) return 0;
    double elements = (double)rows * (double)columns;
    bool by_vectors =
        matrix.row_stride == 1 && loops->lanes > 1 && tensor_lesser(rows, columns) >= loops->lanes;
    return by_vectors ? elements * TENSOR_GEMM_TRANSPOSE_COST / loops->lanes
                      : elements * TENSOR_GEMM_GATHER_COST;
}

static double tensor_gemm_tiles_cost(const tensor_gemm_loops *loops, const tensor_gemm *gemm) {
    /* Rows go in pairs. A lone vector waits for its own sums, and costs a third more. */
    int64_t vectors = tensor_divide_up(gemm->columns, loops->lanes);
    double cost = (double)(gemm->rows + gemm->rows % 2) * (vectors == 1 ? 4.0 / 3 : (double)vectors) *
                  (double)(gemm->depth + 1);
    if (!tensor_gemm_a_suits_tiles(loops, gemm))
        cost += tensor_gemm_layout_cost(loops, gemm->at[TENSOR_GEMM_A], gemm->rows, gemm->depth);
    tensor_matrix out = gemm->at[TENSOR_GEMM_OUT];
    double delivery = tensor_gemm_layout_cost(loops, out, gemm->rows, gemm->columns);
    if (tensor_gemm_is_crowded(loops, out.column_stride)) delivery *= TENSOR_GEMM_CROWDED_COST;
    return cost + delivery +
           tensor_gemm_layout_cost(loops, gemm->at[TENSOR_GEMM_B], gemm->depth, gemm->columns);
}

static double tensor_gemm_dots_cost(const tensor_gemm_loops *loops, const tensor_gemm *gemm) {
    if (!loops->dots || gemm->columns > TENSOR_GEMM_DOT_COLUMNS) return DBL_MAX;
    /* Four sums keep only one of a core's two multipliers busy. */
    double each = 2 * (double)tensor_divide_up(gemm->depth, loops->lanes) + TENSOR_GEMM_REDUCE_COST;
    return (double)gemm->rows * (double)gemm->columns * each +
           tensor_gemm_layout_cost(loops, gemm->at[TENSOR_GEMM_A], gemm->rows, gemm->depth) +
           tensor_gemm_layout_cost(loops, tensor_matrix_transposed(gemm->at[TENSOR_GEMM_B]), gemm->columns,
                                   gemm->depth);
}

/* Leaves the task transposed if that is cheaper. Gives the cost of one product. */
static double tensor_gemm_choose_loop(tensor_gemm_schedule *schedule) {
    double tiles[2], dots[2], least[2];
    for (int transposed = 0; transposed < 2; transposed++) {
        if (transposed) tensor_gemm_transpose(&schedule->task);
        tiles[transposed] = tensor_gemm_tiles_cost(schedule->loops, &schedule->task.first);
        dots[transposed] = tensor_gemm_dots_cost(schedule->loops, &schedule->task.first);
        least[transposed] = dots[transposed] < tiles[transposed] ? dots[transposed] : tiles[transposed];
    }
    bool transposed = least[1] < least[0];
    if (!transposed) tensor_gemm_transpose(&schedule->task);
    schedule->method = dots[transposed] < tiles[transposed] ? TENSOR_BY_DOTS : TENSOR_BY_TILES;
    return least[transposed];
}

static void tensor_gemm_block_for_dots(tensor_gemm_schedule *schedule) {
    const tensor_gemm *gemm = &schedule->task.first;
    if (schedule->loops->widens && gemm->depth % schedule->loops->lanes == 0) schedule->copies_a = false;
    schedule->copies_a |= !tensor_has_contiguous_rows(gemm->at[TENSOR_GEMM_A], gemm->depth);
    schedule->copies_b |=
        !tensor_has_contiguous_rows(tensor_matrix_transposed(gemm->at[TENSOR_GEMM_B]), gemm->depth);
    if (schedule->copies_a) schedule->strip_rows = TENSOR_DOT_ROWS;
    bool reuses_runs = schedule->copies_a || gemm->columns > 1;
    schedule->block_depth =
        reuses_runs ? TENSOR_GEMM_DOT_DEPTH : (int64_t)TENSOR_GEMM_BLOCK_DEPTH * schedule->loops->lanes;
    schedule->part_columns = TENSOR_GEMM_DOT_COLUMNS;
}

static void tensor_gemm_block_for_stream(tensor_gemm_schedule *schedule) {
    schedule->method = TENSOR_BY_STREAM;
    schedule->copies_b = false;
    schedule->block_depth = TENSOR_GEMM_BLOCK_DEPTH;
    schedule->part_columns = TENSOR_STREAM_BYTES / schedule->loops->bytes;
}

/* Tiles are faster on a `b` that they can read from a near cache as it is. */
static bool tensor_gemm_suits_rake(const tensor_gemm *gemm, const tensor_gemm_loops *loops) {
    if (!loops->rake || gemm->rows > TENSOR_GEMM_FEW_ROWS || gemm->depth < TENSOR_GEMM_RAKE_DEPTH ||
        !tensor_gemm_b_needs_no_copy(gemm, loops))
        return false;
    if (gemm->at[TENSOR_GEMM_B].dtype != loops->dtype) return true;
    return gemm->columns >= TENSOR_GEMM_RAKE_COLUMNS * gemm->rows &&
           gemm->depth * gemm->columns > TENSOR_GEMM_RAKE_BYTES / loops->bytes;
}

/* Long runs of `b` matter more than sums in the L1 cache, so those take a quarter of the L2. */
static void tensor_gemm_block_for_rake(tensor_gemm_schedule *schedule) {
    const int64_t panel = schedule->panel_columns;
    const int64_t sums = tensor_machine_traits().cache_bytes / 4 / schedule->loops->bytes;
    schedule->method = TENSOR_BY_RAKE;
    schedule->copies_b = false;
    schedule->block_depth = TENSOR_GEMM_BLOCK_DEPTH;
    schedule->part_columns = tensor_divide_up(sums, schedule->task.first.rows * panel) * panel;
}

/* A block of `b` takes about half of the L2 cache, or less if float32 sums wait beside it. A deep one visits
 * the output less often, but `a` is read again for each, so it is at least `narrowest` wide. The blocks of
 * the depth are nearly equal. */
static void tensor_gemm_fit_block_to_cache(tensor_gemm_schedule *schedule, int64_t bytes, int64_t narrowest) {
    const int64_t eighths = schedule->copies_out && !schedule->pairs ? 3 : 4;
    const int64_t elements = tensor_machine_traits().cache_bytes / 8 * eighths / bytes,
                  unit = TENSOR_SQUARE_DEPTH;
    int64_t most = tensor_lesser(tensor_greater(elements / narrowest, TENSOR_GEMM_LEAST_BLOCK_DEPTH),
                                 TENSOR_GEMM_BLOCK_DEPTH);
    int64_t depth = tensor_greater(schedule->task.first.depth, 1);
    if (depth > most) depth = tensor_divide_up(depth, tensor_divide_up(depth, most) * unit) * unit;
    int64_t columns = tensor_lesser(elements / depth, TENSOR_GEMM_BLOCK_COLUMNS);
    schedule->block_depth = depth;
    schedule->part_columns = tensor_divide_up(columns, schedule->panel_columns) * schedule->panel_columns;
}

static void tensor_gemm_block_for_pairs(tensor_gemm_schedule *schedule) {
    schedule->method = TENSOR_BY_PAIRS;
    schedule->in_panels = true;
    schedule->panel_columns = schedule->pairs->panel_columns;
    schedule->strip_rows = TENSOR_GEMM_STRIP_ROWS;
    tensor_gemm_fit_block_to_cache(schedule, sizeof(uint16_t), TENSOR_GEMM_LEAST_BLOCK_WIDTH / sizeof(float));
}

static void tensor_gemm_block_for_tiles(tensor_gemm_schedule *schedule) {
    const tensor_gemm *gemm = &schedule->task.first;
    const tensor_gemm_loops *loops = schedule->loops;
    tensor_matrix b = gemm->at[TENSOR_GEMM_B];
    bool b_has_rows = tensor_has_contiguous_rows(b, gemm->columns);
    bool b_is_compact =
        b.row_stride <= loops->panel_columns ||
        gemm->depth * b.row_stride <= TENSOR_GEMM_COMPACT_ROWS * (int64_t)loops->panel_columns;
    bool streams = b_has_rows && !b_is_compact && gemm->rows <= TENSOR_GEMM_FEW_ROWS;

    schedule->in_panels = !b_has_rows || (!schedule->copies_b && !b_is_compact && !streams);
    schedule->copies_b |= schedule->in_panels;
    schedule->copies_a |= !tensor_gemm_a_suits_tiles(loops, gemm);
    if (schedule->copies_a || schedule->copies_out) schedule->strip_rows = TENSOR_GEMM_STRIP_ROWS;
    schedule->block_depth = TENSOR_GEMM_STREAM_DEPTH;
    schedule->part_columns = TENSOR_GEMM_STREAM_COLUMNS;
    /* Where each reading of `a` means a copy, the block is wide. Where sums would wait in a buffer, it is
     * deep. */
    int64_t narrowest = TENSOR_GEMM_LEAST_BLOCK_WIDTH / loops->bytes;
    if (schedule->copies_a)
        narrowest = TENSOR_GEMM_BLOCK_COLUMNS;
    else if (schedule->copies_out)
        narrowest /= 2;
    if (!streams) tensor_gemm_fit_block_to_cache(schedule, loops->bytes, narrowest);
}

/* The four methods that make rows of the output, a vector at a time. */
static void tensor_gemm_block_for_rows(tensor_gemm_schedule *schedule) {
    const tensor_gemm *gemm = &schedule->task.first;
    const tensor_gemm_loops *loops = schedule->loops;
    tensor_matrix b = gemm->at[TENSOR_GEMM_B], addend = gemm->at[TENSOR_GEMM_ADDEND];
    schedule->copies_out |= !tensor_has_contiguous_rows(gemm->at[TENSOR_GEMM_OUT], gemm->columns);
    schedule->copies_addend |=
        addend.column_stride != 0 && !tensor_has_contiguous_rows(addend, gemm->columns);
    if (tensor_gemm_can_stream(gemm, loops)) {
        tensor_gemm_block_for_stream(schedule);
        return;
    }
    if (gemm->at[TENSOR_GEMM_A].dtype == TENSOR_BFLOAT16 && b.dtype == TENSOR_BFLOAT16)
        schedule->pairs = tensor_pair_loops_for(gemm);
    if (schedule->pairs)
        tensor_gemm_block_for_pairs(schedule);
    else if (tensor_gemm_suits_rake(gemm, loops))
        tensor_gemm_block_for_rake(schedule);
    else
        tensor_gemm_block_for_tiles(schedule);
}

/* Cuts the output until the workers can share the parts evenly. Each part reads its own rows of `a` and
 * columns of `b`, so the squarer the better. */
static void tensor_gemm_share_out(tensor_gemm_schedule *schedule, double cost) {
    const tensor_gemm *gemm = &schedule->task.first;
    int64_t row_units = tensor_divide_up(gemm->rows, TENSOR_GEMM_ROW_UNIT);
    int64_t panels =
        schedule->method == TENSOR_BY_DOTS ? 1 : tensor_divide_up(gemm->columns, schedule->panel_columns);
    double worthwhile = cost * (double)schedule->products / TENSOR_GEMM_THREAD_COST;
    int workers = worthwhile < 2 ? 1 : tensor_get_num_threads();
    if (worthwhile >= 2 && worthwhile < workers) workers = (int)worthwhile;

    if (gemm->depth > schedule->block_depth && schedule->products == 1 &&
        tensor_machine_traits().sharing_is_slow)
        schedule->row_parts =
            tensor_greater(schedule->row_parts, tensor_lesser(workers, gemm->rows / TENSOR_GEMM_OWN_ROWS));

    int64_t plenty = (int64_t)workers * TENSOR_GEMM_JOBS_PER_WORKER;
    schedule->products_per_job =
        tensor_greater(1, schedule->products / (plenty * TENSOR_GEMM_JOBS_PER_WORKER));
    int64_t groups = tensor_divide_up(schedule->products, schedule->products_per_job);
    for (;;) {
        schedule->jobs = groups * schedule->row_parts * schedule->column_parts;
        bool can_cut_rows = schedule->row_parts < row_units,
             can_cut_columns = schedule->column_parts < panels;
        if (schedule->jobs >= plenty || schedule->jobs % workers == 0 || !(can_cut_rows || can_cut_columns))
            break;
        bool is_tall = gemm->rows / schedule->row_parts > gemm->columns / schedule->column_parts;
        if (can_cut_rows && (is_tall || !can_cut_columns))
            schedule->row_parts++;
        else
            schedule->column_parts++;
    }
    schedule->workers = (int)tensor_lesser(workers, schedule->jobs);
}

TENSOR_PRIVATE void tensor_gemm_make_schedule(tensor_gemm_schedule *schedule, const tensor_gemm_task *task,
                                              const tensor_gemm_loops *loops) {
    const tensor_gemm *gemm = &schedule->task.first;
    schedule->task.first = task->first;
    tensor_dims_assign(&schedule->task.batch, &task->batch);
    memcpy(schedule->task.batch_strides, task->batch_strides,
           (size_t)task->batch.count * sizeof task->batch_strides[0]);
    schedule->loops = loops;
    schedule->products = tensor_dims_product(&task->batch);
    double cost = tensor_gemm_choose_loop(schedule);

    schedule->copies_a = gemm->at[TENSOR_GEMM_A].dtype != loops->dtype;
    schedule->copies_b = gemm->at[TENSOR_GEMM_B].dtype != loops->dtype;
    schedule->copies_out = gemm->at[TENSOR_GEMM_OUT].dtype != loops->dtype;
    schedule->copies_addend = gemm->at[TENSOR_GEMM_ADDEND].dtype != loops->dtype;
    schedule->pairs = NULL;
    schedule->in_panels = false;
    schedule->panel_columns = loops->panel_columns;
    schedule->strip_rows = TENSOR_GEMM_PART_ROWS;
    if (schedule->method == TENSOR_BY_DOTS)
        tensor_gemm_block_for_dots(schedule);
    else
        tensor_gemm_block_for_rows(schedule);
    schedule->copies_addend &= gemm->beta != 0;

    bool sums_wait = schedule->copies_out && gemm->depth > schedule->block_depth;
    schedule->part_rows =
        tensor_lesser(gemm->rows, sums_wait ? TENSOR_GEMM_BUFFERED_ROWS : TENSOR_GEMM_PART_ROWS);
    schedule->part_columns = tensor_lesser(gemm->columns, schedule->part_columns);
    schedule->block_depth = tensor_lesser(gemm->depth, schedule->block_depth);
    schedule->is_direct =
        schedule->method == TENSOR_BY_TILES && gemm->depth == schedule->block_depth &&
        !(schedule->copies_a || schedule->copies_b || schedule->copies_out || schedule->copies_addend);
    schedule->row_parts = tensor_divide_up(gemm->rows, schedule->part_rows);
    schedule->column_parts = tensor_divide_up(gemm->columns, schedule->part_columns);
    tensor_gemm_share_out(schedule, cost);

    /* The buffers are made for the first part, which is the largest. */
    schedule->part_rows = tensor_gemm_cut(gemm->rows, TENSOR_GEMM_ROW_UNIT, 1, schedule->row_parts);
    schedule->part_columns =
        tensor_gemm_cut(gemm->columns, schedule->panel_columns, 1, schedule->column_parts);
    schedule->strip_rows = tensor_lesser(schedule->strip_rows, schedule->part_rows);
}
