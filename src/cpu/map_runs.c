/* Two stages, each skipped where it has nothing to do: a run is converted block by block, and a last part of
 * a group is rounded out. */
#include "cpu/map_runs.h"

#include "cpu/convert.h"

/* The blocks of three or four operands fit in the first-level cache together. */
#define TENSOR_MAP_BLOCK_BYTES 4096

/* Room for a group of any dtype. */
typedef union {
    float floats[TENSOR_MAP_GROUP];
    double doubles[TENSOR_MAP_GROUP];
    int64_t integers[TENSOR_MAP_GROUP];
    char bytes[TENSOR_MAP_GROUP * sizeof(double)];
} tensor_map_group;

/* ---- Tails */

static void tensor_map_padded(const tensor_map_job *job, char *const *data, const int64_t *steps,
                              int64_t count) {
    tensor_map_group groups[TENSOR_MAX_OPERANDS];
    char *padded[TENSOR_MAX_OPERANDS] = {groups[0].bytes};
    for (int k = 1; k < job->plan->operands; k++) {
        padded[k] = steps[k] ? groups[k].bytes : data[k];
        if (!steps[k]) continue;
        for (int lane = 0; lane < TENSOR_MAP_GROUP; lane++)
            groups[k].integers[lane] = 0;
        memcpy(padded[k], data[k], (size_t)(count * steps[k]));
    }
    tensor_map_whole_groups(job->loop, padded, steps, count);
    memcpy(data[0], padded[0], (size_t)(count * steps[0]));
}

/* The last group overlaps the one before. Where the result is one of the inputs, that group is computed first
 * and stored last. */
static void tensor_map_overlapped(const tensor_map_job *job, char *const *data, const int64_t *steps,
                                  int64_t count) {
    tensor_map_group result;
    int64_t start = count - TENSOR_MAP_GROUP, whole = count - count % TENSOR_MAP_GROUP;
    char *last[TENSOR_MAX_OPERANDS] = {data[0] + start * steps[0]};
    bool is_in_place = false;
    for (int k = 1; k < job->plan->operands; k++) {
        last[k] = data[k] + start * steps[k];
        is_in_place |= data[k] == data[0];
    }
    if (is_in_place) last[0] = result.bytes;
    tensor_map_whole_groups(job->loop, is_in_place ? last : data, steps,
                            is_in_place ? TENSOR_MAP_GROUP : whole);
    tensor_map_whole_groups(job->loop, is_in_place ? data : last, steps,
                            is_in_place ? whole : TENSOR_MAP_GROUP);
    if (is_in_place) memcpy(data[0] + start * steps[0], result.bytes, (size_t)(TENSOR_MAP_GROUP * steps[0]));
}

TENSOR_INLINE void tensor_map_call_loop(const tensor_map_job *job, char *const *data, const int64_t *steps,
                                        int64_t count) {
    if (job->custom)
        job->custom->run(job->custom->context, data, job->plan->operands, count);
    else if (count % TENSOR_MAP_GROUP == 0)
        tensor_map_whole_groups(job->loop, data, steps, count);
    else if (count > TENSOR_MAP_GROUP)
        tensor_map_overlapped(job, data, steps, count);
    else
        tensor_map_padded(job, data, steps, count);
}

/* ---- Runs */

static void tensor_map_repeat(tensor_map_group *group, tensor_dtype dtype, const char *element,
                              tensor_dtype from) {
    if (dtype == TENSOR_FLOAT32 && from & (TENSOR_FLOAT32 | TENSOR_FLOAT64)) {
        float value = from == TENSOR_FLOAT32 ? *(const float *)element : (float)*(const double *)element;
        for (int lane = 0; lane < TENSOR_MAP_GROUP; lane++)
            group->floats[lane] = value;
    } else {
        tensor_cpu_convert(group, dtype, tensor_dtype_bytes(dtype), element, from, 0, TENSOR_MAP_GROUP);
    }
}

/* `staged` has a bit for each operand that goes through a block. The others are ready for the loop. */
static void tensor_map_blocks(const tensor_map_job *job, char *const *data, const int64_t *strides,
                              int64_t count, unsigned staged) {
    const tensor_plan *plan = job->plan;
    TENSOR_ALIGNED(TENSOR_CACHE_LINE)
    double blocks[TENSOR_MAX_OPERANDS][TENSOR_MAP_BLOCK_BYTES / sizeof(double)];
    char *pointers[TENSOR_MAX_OPERANDS] = {NULL};
    int64_t steps[TENSOR_MAX_OPERANDS] = {0};
    int64_t capacity = TENSOR_MAP_BLOCK_BYTES / tensor_dtype_bytes(job->dtypes[plan->operands - 1]);

    for (int64_t done = 0; done < count; done += capacity) {
        int64_t size = tensor_lesser(capacity, count - done);
        for (int64_t k = 0; k < plan->operands; k++) {
            char *source = data[k] + done * strides[k];
            bool is_staged = staged >> k & 1;
            pointers[k] = is_staged ? (char *)blocks[k] : source;
            steps[k] = is_staged ? job->bytes[k] : strides[k];
            if (is_staged && k > 0)
                tensor_cpu_convert(pointers[k], job->dtypes[k], steps[k], source, plan->dtypes[k], strides[k],
                                   size);
        }
        tensor_map_call_loop(job, pointers, steps, size);
        if (staged & 1)
            tensor_cpu_convert(data[0] + done * strides[0], plan->dtypes[0], strides[0], pointers[0],
                               job->dtypes[0], steps[0], size);
    }
}

void tensor_map_run(void *context, char *const *data, const int64_t *strides, int64_t count) {
    const tensor_map_job *job = (const tensor_map_job *)context;
    const tensor_plan *plan = job->plan;
    TENSOR_ALIGNED(TENSOR_CACHE_LINE) tensor_map_group repeated[TENSOR_MAX_OPERANDS];
    char *pointers[TENSOR_MAX_OPERANDS] = {data[0]};
    unsigned staged = 0;
    for (int k = 0; k < plan->operands; k++) {
        pointers[k] = data[k];
        /* The user's loop is promised a result that is none of its inputs. */
        if (job->custom && k > 0 && data[k] == data[0]) staged |= 1;
        if (strides[k] == job->bytes[k] && plan->dtypes[k] == job->dtypes[k]) continue;
        if (strides[k] == 0 && k > 0 && !job->custom) {
            tensor_map_repeat(&repeated[k], job->dtypes[k], data[k], plan->dtypes[k]);
            pointers[k] = repeated[k].bytes;
        } else {
            staged |= 1u << k;
        }
    }
    if (staged)
        tensor_map_blocks(job, pointers, strides, count, staged);
    else
        tensor_map_call_loop(job, pointers, strides, count);
}
