/* The kernels for random numbers. They use the generator's words exactly as PyTorch's CPU kernels do, so the
 * streams of the two stay in step from call to call. */
#include "core/plan.h"
#include "cpu/convert.h"
#include "cpu/formulas/distributions.h"
#include "cpu/kernels.h"
#include "cpu/twister.h"
#include "cpu/vector/maths.h"

/* Numbers made at a time: they and their words stay in the first-level cache. Whole groups. */
#define TENSOR_DRAW_BLOCK 512
#define TENSOR_FULL_TURN 6.283185307179586
/* From this length on, the remainder of a 32-bit draw is skewed by over 5%, and PyTorch shuffles otherwise.
 */
#define TENSOR_LONG_SHUFFLE (UINT32_MAX / 20)

#define TENSOR_TEMPLATE "cpu/draw.inc"
#include "cpu/vector/each_float.inc"

typedef void tensor_draw_loop(tensor_random_state *state, void *block, int count, double first,
                              double second);
static tensor_draw_loop *const tensor_uniform_loops[TENSOR_ISA_COUNT][2] =
    TENSOR_FLOAT_TABLE(tensor_draw_uniform);
static tensor_draw_loop *const tensor_normal_loops[TENSOR_ISA_COUNT][2] =
    TENSOR_FLOAT_TABLE(tensor_draw_normal);

typedef union {
    float singles[TENSOR_DRAW_BLOCK];
    double doubles[TENSOR_DRAW_BLOCK];
    uint64_t integers[TENSOR_DRAW_BLOCK];
} tensor_draw_block;

static void tensor_draw_unit_doubles(tensor_random_state *state, double *units, int count) {
    TENSOR_PICK(tensor_uniform_loops, TENSOR_FLOAT64)(state, units, count, 0, 1);
}

static void tensor_draw_integers(const tensor_draw_task *task, uint64_t *integers, int count) {
    uint32_t words[2 * TENSOR_DRAW_BLOCK];
    tensor_twister_draw(task->state, words, task->is_wide ? 2 * count : count);
    uint64_t low = (uint64_t)task->low;
    uint64_t range = task->range;
    if (task->is_wide) {
        for (int64_t i = 0; i < count; i++)
            integers[i] = low + tensor_twister_wide(words + 2 * i) % range;
        return;
    }
    /* Barrett's reduction spares a division: the quotient from the reciprocal is at most 1 too small. */
    uint64_t reciprocal = (UINT64_C(1) << 32) / range;
    for (int64_t i = 0; i < count; i++) {
        uint64_t rest = words[i] - (words[i] * reciprocal >> 32) * range;
        integers[i] = low + (rest >= range ? rest - range : rest);
    }
}

/* A number that would round up to the excluded end of the range becomes its start instead. */
static void tensor_keep_halves_in_range(const tensor_draw_task *task, float *values, int count) {
    tensor_dtype dtype = task->target->dtype;
    uint16_t narrowed[TENSOR_DRAW_BLOCK];
    uint16_t end = 0;
    tensor_store_number(&end, dtype, tensor_float_number((float)task->second));
    float excluded = (float)tensor_load_number(&end, dtype).real;
    tensor_cpu_convert(narrowed, dtype, sizeof(uint16_t), values, TENSOR_FLOAT32, sizeof(float), count);
    tensor_cpu_convert(values, TENSOR_FLOAT32, sizeof(float), narrowed, dtype, sizeof(uint16_t), count);
    for (int i = 0; i < count; i++)
        if (values[i] == excluded) values[i] = (float)task->first;
}

static double tensor_draw_one_normal(tensor_random_state *state) {
    state->has_spare = !state->has_spare;
    if (!state->has_spare) return state->spare;
    double units[TENSOR_RANDOM_GROUP];
    tensor_draw_unit_doubles(state, units, 2);
    double angle = TENSOR_FULL_TURN * units[0];
    double radius = sqrt(-2 * log1p(-units[1]));
    state->spare = radius * sin(angle);
    return radius * cos(angle);
}

/* Returns the dtype in which it has filled the block. */
static tensor_dtype tensor_draw_into_block(const tensor_draw_task *task, tensor_draw_block *block,
                                           int count) {
    tensor_dtype compute = tensor_compute_dtype(task->target->dtype);
    double *doubles = block->doubles;
    switch (task->distribution) {
    case TENSOR_DRAW_INTEGER: tensor_draw_integers(task, block->integers, count); return TENSOR_INT64;
    case TENSOR_DRAW_UNIFORM:
        TENSOR_PICK(tensor_uniform_loops, compute)(task->state, block, count, task->first, task->second);
        if (task->target->dtype & TENSOR_HALVES) tensor_keep_halves_in_range(task, block->singles, count);
        return compute;
    case TENSOR_DRAW_NORMAL:
    case TENSOR_DRAW_LOG_NORMAL:
        for (int i = 0; i < count; i++) {
            double normal = tensor_draw_one_normal(task->state) * task->second + task->first;
            doubles[i] = task->distribution == TENSOR_DRAW_NORMAL ? normal : exp(normal);
        }
        return TENSOR_FLOAT64;
    case TENSOR_DRAW_BERNOULLI:
        tensor_draw_unit_doubles(task->state, doubles, count);
        for (int i = 0; i < count; i++)
            doubles[i] = doubles[i] < task->first;
        return TENSOR_FLOAT64;
    default:
        tensor_draw_unit_doubles(task->state, doubles, count);
        for (int i = 0; i < count; i++)
            doubles[i] = tensor_shape_unit(task->distribution, task->first, task->second, doubles[i]);
        return TENSOR_FLOAT64;
    }
}

static void tensor_draw_run(void *context, char *const *data, const int64_t *strides, int64_t count) {
    const tensor_draw_task *task = (const tensor_draw_task *)context;
    tensor_draw_block block;
    for (int64_t first = 0; first < count; first += TENSOR_DRAW_BLOCK) {
        int length = (int)tensor_lesser(count - first, TENSOR_DRAW_BLOCK);
        tensor_dtype made = tensor_draw_into_block(task, &block, length);
        tensor_cpu_convert(data[0] + first * strides[0], task->target->dtype, strides[0], &block, made,
                           tensor_dtype_bytes(made), length);
    }
}

/* Fills whole groups of a contiguous target, from `begin` to `end`. */
static void tensor_draw_normal_groups(const tensor_draw_task *task, int64_t begin, int64_t end) {
    const tensor_array *target = task->target;
    tensor_dtype compute = tensor_compute_dtype(target->dtype);
    int64_t bytes = tensor_dtype_bytes(target->dtype);
    tensor_draw_block block;
    for (int64_t first = begin; first < end; first += TENSOR_DRAW_BLOCK) {
        int length = (int)tensor_lesser(end - first, TENSOR_DRAW_BLOCK);
        TENSOR_PICK(tensor_normal_loops, compute)(task->state, &block, length, task->first, task->second);
        tensor_cpu_convert(target->data + first * bytes, target->dtype, bytes, &block, compute,
                           tensor_dtype_bytes(compute), length);
    }
}

/* A tail is covered by one more group, which ends with the target. Before it, PyTorch draws and discards a
 * uniform number for each element of the tail, except in 16-bit dtypes. */
static void tensor_draw_contiguous_normals(const tensor_draw_task *task, int64_t count) {
    int tail = (int)(count % TENSOR_RANDOM_GROUP);
    tensor_draw_normal_groups(task, 0, count - tail);
    if (tail == 0) return;
    tensor_dtype dtype = task->target->dtype;
    double discarded[TENSOR_RANDOM_GROUP];
    if (!(dtype & TENSOR_HALVES))
        TENSOR_PICK(tensor_uniform_loops, dtype)(task->state, discarded, tail, 0, 1);
    tensor_draw_normal_groups(task, count - TENSOR_RANDOM_GROUP, count);
}

bool tensor_cpu_draw(const tensor_draw_task *task) {
    tensor_plan plan;
    tensor_plan_build(&plan, &task->target->shape, &task->target, 1, TENSOR_MEMORY_ORDER);
    tensor_lock(TENSOR_LOCK_RANDOM);
    if (task->distribution == TENSOR_DRAW_NORMAL && plan.count >= TENSOR_RANDOM_GROUP &&
        tensor_array_is_contiguous(task->target))
        tensor_draw_contiguous_normals(task, plan.count);
    else
        tensor_plan_visit(&plan, 0, plan.count, tensor_draw_run, (void *)task);
    tensor_unlock(TENSOR_LOCK_RANDOM);
    return true;
}

/* Fisher and Yates's shuffle: each element swaps with one from itself onward or, in a long one, backward. */
bool tensor_cpu_shuffle(const tensor_shuffle_task *task) {
    int64_t *values = (int64_t *)task->target->data;
    int64_t length = task->target->shape.at[0];
    bool is_long = length >= TENSOR_LONG_SHUFFLE;
    int64_t swaps = is_long ? length : length - 1;
    uint32_t words[2 * TENSOR_DRAW_BLOCK];

    tensor_lock(TENSOR_LOCK_RANDOM);
    for (int64_t first = 0; first < swaps; first += TENSOR_DRAW_BLOCK) {
        int count = (int)tensor_lesser(swaps - first, TENSOR_DRAW_BLOCK);
        tensor_twister_draw(task->state, words, is_long ? 2 * count : count);
        for (int64_t i = 0; i < count; i++) {
            int64_t here = first + i;
            int64_t there = is_long ? (int64_t)(tensor_twister_wide(words + 2 * i) % (uint64_t)(here + 1))
                                    : here + words[i] % (uint32_t)(length - here);
            int64_t moved = values[here];
            values[here] = values[there];
            values[there] = moved;
        }
    }
    tensor_unlock(TENSOR_LOCK_RANDOM);
    return true;
}
