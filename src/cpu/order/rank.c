/* The kernel that sorts and selects. Threads take whole lines, or if there is only one, share each pass. */
#include "base/pool.h"
#include "core/number.h"
#include "cpu/kernels.h"
#include "cpu/order/radix.h"

/* Sorting costs some twenty cycles an element. */
#define TENSOR_RANK_GRAIN (TENSOR_LINES_GRAIN / 16)

typedef struct {
    const tensor_rank_task *task;
    const tensor_key_loops *loops;
    int parts;
    bool shortlists;      /* so few of the first ranks are wanted that most blocks of a line have none */
    bool orders_in_place; /* the indices have room for all the words, until they replace them */
    int64_t capacity;     /* of each array of keys */
} tensor_rank_job;

typedef struct {
    const tensor_rank_job *job;
    tensor_tile_view source, values, indices;
    uint64_t *keys;
    tensor_key_range ranges[TENSOR_ORDER_PARTS];
    const int64_t *places; /* in the line, of each key on the shortlist */
    tensor_key_order order;
} tensor_rank_line;

static tensor_key_range tensor_range_of_key(uint64_t key) {
    tensor_key_range range = {key, key, 0};
    return range;
}

/* Makes the keys of one part of a line or, for a shortlist, only the least of each block. */
static void tensor_key_part(void *context, int64_t part, int worker) {
    tensor_rank_line *line = (tensor_rank_line *)context;
    const tensor_rank_job *job = line->job;
    const int64_t length = job->task->lines.length, batches = tensor_divide_up(length, TENSOR_KEY_BATCH);
    const int64_t begin = batches * part / job->parts * TENSOR_KEY_BATCH;
    const int64_t end = tensor_lesser(batches * (part + 1) / job->parts * TENSOR_KEY_BATCH, length);
    uint64_t batch[TENSOR_KEY_BATCH];
    tensor_key_range range = TENSOR_ZEROED;
    (void)worker;
    for (int64_t first = begin; first < end; first += TENSOR_KEY_BATCH) {
        uint64_t *keys = job->shortlists ? batch : line->keys + first;
        int64_t blocks = tensor_make_keys(
            keys, &line->source, first, tensor_lesser(TENSOR_KEY_BATCH, end - first), job->task->descending);
        if (first == begin) range = tensor_range_of_key(keys[0]);
        if (job->shortlists)
            job->loops->find_minima(line->keys + first / TENSOR_KEY_BLOCK, keys, blocks);
        else
            job->loops->widen(&range, keys, blocks);
    }
    line->ranges[part] = range;
}

/* Values are read from the source, all over it. This many ahead hides the wait for memory. */
#define TENSOR_VALUES_AHEAD 32

static void tensor_write_gathered(void *context, int64_t begin, int64_t end) {
    const tensor_rank_line *line = (const tensor_rank_line *)context;
    const tensor_tile_view source = line->source, values = line->values, indices = line->indices;
    const uint64_t *words = line->order.words, mask = tensor_low_bits(line->order.place_bits);
    const int64_t *places = line->places;
    const int bytes = tensor_dtype_bytes(source.dtype);
    for (int64_t i = begin; i < end; i++) {
        if (i + TENSOR_VALUES_AHEAD < end)
            TENSOR_PREFETCH(source.data + (int64_t)(words[i + TENSOR_VALUES_AHEAD] & mask) * source.step);
        int64_t index = places ? places[words[i] & mask] : (int64_t)(words[i] & mask);
        const char *from = source.data + index * source.step;
        char *to = values.data + i * values.step;
        if (bytes == 4)
            memcpy(to, from, 4);
        else if (bytes == 8)
            memcpy(to, from, 8);
        else if (bytes == 2)
            memcpy(to, from, 2);
        else
            *to = *from;
        *(int64_t *)(indices.data + i * indices.step) = index;
    }
}

/* A float32 follows from its key, unless it is a zero or a NaN, which have several forms. */
static void tensor_write_decoded(void *context, int64_t begin, int64_t end) {
    const tensor_rank_line *line = (const tensor_rank_line *)context;
    const tensor_tile_view source = line->source, values = line->values, indices = line->indices;
    const tensor_key_order order = line->order;
    const uint32_t sign = 0x80000000u, infinity = 0x7f800000u,
                   flip = line->job->task->descending ? UINT32_MAX : 0;
    for (int64_t i = begin; i < end; i++) {
        int64_t index = (int64_t)(order.words[i] & tensor_low_bits(order.place_bits));
        uint32_t key = (uint32_t)((order.words[i] >> order.place_bits << order.shift) + order.least) ^ flip;
        uint32_t bits = key < sign ? 0 - key : key - sign;
        if (!TENSOR_LIKELY((bits & ~sign) - 1 < infinity))
            memcpy(&bits, source.data + index * source.step, sizeof bits);
        memcpy(values.data + i * values.step, &bits, sizeof bits);
        *(int64_t *)(indices.data + i * indices.step) = index;
    }
}

/* ---- The whole line ---- */

static int64_t tensor_first_rank(const tensor_rank_task *task, const tensor_ordering *ordering) {
    int64_t length = ordering->count, numbers = length;
    if (task->rule == TENSOR_RANK_GIVEN) return task->first;
    if (task->lines.plan.dtypes[0] & TENSOR_FLOATS) {
        uint64_t nan[TENSOR_KEY_BLOCK];
        tensor_element element;
        tensor_tile_view line = tensor_tile_at(&element, task->lines.plan.dtypes[0], 0, 0);
        tensor_store_number(&element, line.dtype, tensor_float_number(NAN));
        tensor_make_keys(nan, &line, 0, 1, false);
        for (int64_t i = 0; ordering->range.greatest == nan[0] && i < length; i++)
            numbers -= ordering->keys[i] == nan[0];
    }
    if (task->rule == TENSOR_RANK_MEDIAN && numbers < length) return numbers;
    return ((numbers > 0 ? numbers : length) - 1) / 2;
}

static void tensor_order_whole_line(tensor_rank_line *line) {
    const tensor_rank_job *job = line->job;
    uint64_t *words = line->keys + job->capacity, *memory = words + job->capacity;
    if (job->orders_in_place) {
        memory = words;
        words = (uint64_t *)line->indices.data;
    }
    tensor_ordering ordering = {line->keys, job->task->lines.length, line->ranges[0], 0, 0, job->parts, words,
                                memory};
    for (int part = 1; part < job->parts; part++)
        tensor_join_ranges(&ordering.range, &line->ranges[part]);
    ordering.begin = tensor_first_rank(job->task, &ordering);
    ordering.end = ordering.begin + job->task->count;
    line->order = tensor_order_keys(&ordering);
}

/* ---- A shortlist. The first k elements lie within the k blocks whose least elements come first. ---- */

static void tensor_order_listed(tensor_rank_line *line, uint64_t *keys, int64_t count, int64_t begin,
                                int64_t end) {
    tensor_ordering ordering = {
        keys, count, tensor_range_of_key(keys[0]),         begin,
        end,  1,     line->keys + 3 * line->job->capacity, line->keys + 4 * line->job->capacity};
    line->job->loops->widen(&ordering.range, keys, tensor_pad_keys(keys, count));
    line->order = tensor_order_keys(&ordering);
}

static void tensor_order_shortlist(tensor_rank_line *line) {
    const tensor_rank_task *task = line->job->task;
    const int64_t length = task->lines.length, wanted = task->first + task->count;
    const int64_t blocks = tensor_divide_up(length, TENSOR_KEY_BLOCK);
    uint64_t *minima = line->keys, *listed = minima + line->job->capacity;
    int64_t *places = (int64_t *)(listed + line->job->capacity), count = 0;
    tensor_order_listed(line, minima, blocks, wanted - 1, wanted);
    const int64_t last = (int64_t)(line->order.words[0] & tensor_low_bits(line->order.place_bits));
    const uint64_t bar = minima[last];
    for (int64_t block = 0; block < blocks; block++) {
        if (TENSOR_LIKELY(minima[block] > bar) || (minima[block] == bar && block > last)) continue;
        uint64_t keys[TENSOR_KEY_BLOCK];
        int64_t first = block * TENSOR_KEY_BLOCK, size = tensor_lesser(TENSOR_KEY_BLOCK, length - first);
        tensor_make_keys(keys, &line->source, first, size, task->descending);
        for (int64_t i = 0; i < size; i++) {
            listed[count] = keys[i];
            places[count] = first + i;
            count += keys[i] <= bar;
        }
    }
    line->places = places;
    tensor_order_listed(line, listed, count, task->first, wanted);
}

static void tensor_rank_run(void *context, char *const *data, void *memory, int64_t count) {
    const tensor_rank_job *job = (const tensor_rank_job *)context;
    const tensor_rank_task *task = job->task;
    tensor_rank_line line;
    line.job = job;
    line.keys = (uint64_t *)memory;
    line.places = NULL;
    for (int64_t number = 0; number < count; number++) {
        line.source = tensor_tile_of(&task->lines, 0, data, number, 0);
        line.values = tensor_tile_of(&task->lines, 1, data, number, 0);
        line.indices = tensor_tile_of(&task->lines, 2, data, number, 0);
        tensor_parallel_tasks(job->parts, job->parts, tensor_key_part, &line);
        (job->shortlists ? tensor_order_shortlist : tensor_order_whole_line)(&line);
        bool decodes = line.order.has_keys && !job->shortlists && line.source.dtype == TENSOR_FLOAT32;
        tensor_parallel_for(task->count, job->parts > 1 ? TENSOR_LINES_GRAIN : task->count,
                            decodes ? tensor_write_decoded : tensor_write_gathered, &line);
    }
}

bool tensor_cpu_rank(const tensor_rank_task *task) {
    const int64_t length = task->lines.length, wanted = task->first + task->count;
    /* An expanded line can be longer than any memory. */
    if (length > INT64_MAX / (int64_t)(8 * sizeof(uint64_t)))
        return TENSOR_REFUSE(TENSOR_ERROR_MEMORY, "out of memory for sorting %" PRId64 " elements", length);
    tensor_rank_job job = {task, tensor_pick_key_loops(), 1, false, false, length};
    if (task->lines.plan.count == 1 && length > TENSOR_LINES_GRAIN)
        job.parts = (int)tensor_lesser(tensor_lesser(tensor_get_num_threads(), TENSOR_ORDER_PARTS),
                                       length / TENSOR_LINES_GRAIN);
    job.shortlists = task->rule == TENSOR_RANK_GIVEN && 2 * wanted <= length / TENSOR_KEY_BLOCK;
    if (job.shortlists)
        job.capacity = tensor_greater(wanted * TENSOR_KEY_BLOCK, length / TENSOR_KEY_BLOCK + 1);
    job.capacity = tensor_divide_up(job.capacity, TENSOR_KEY_BLOCK) * TENSOR_KEY_BLOCK;
    job.orders_in_place = task->count == length && task->lines.steps[2] == sizeof(int64_t);
    int64_t arrays = job.shortlists ? 4 : job.orders_in_place ? 1 : 2;
    int64_t words = arrays * job.capacity + tensor_ordering_room(job.capacity, job.parts);
    return tensor_run_lines(&task->lines, tensor_divide_up(TENSOR_RANK_GRAIN, length),
                            words * (int64_t)sizeof(uint64_t), tensor_rank_run, &job);
}
