/* The kernel that sorts and selects. Elements become unsigned keys in the same order, which a stable radix
 * sort splits from the top digit down. Buckets outside the wanted ranks are left unsorted, so it also
 * selects. */
#include "core/number.h"
#include "cpu/convert.h"
#include "cpu/kernels.h"
#include "cpu/reduce/tile.h"

/* 2048 buckets are as many places to write as the caches keep up with. */
#define TENSOR_RADIX_BITS 11
/* Every level of the recursion takes a table, and between them they use up the 64 bits of a key. */
#define TENSOR_RADIX_TABLES ((64 / TENSOR_RADIX_BITS + 2) << TENSOR_RADIX_BITS)
/* Up to here, insertion beats another split. */
#define TENSOR_INSERTION_LENGTH 32
/* Elements that are turned into keys at a time. */
#define TENSOR_KEY_BLOCK 512
/* Sorting costs some fifty cycles an element. */
#define TENSOR_RANK_GRAIN (TENSOR_LINES_GRAIN / 16)

typedef struct {
    uint64_t key;
    int64_t index;
} tensor_keyed;

/* ---- Keys ---- */

static void tensor_make_keys(uint64_t *keys, const tensor_tile_view *line, int64_t first, int64_t count,
                             uint64_t flip) {
    const uint64_t top = (uint64_t)1 << 63;
    const char *from = line->data + first * line->step;
    tensor_dtype compute = tensor_compute_dtype(line->dtype);
    if (compute == TENSOR_FLOAT32) {
        float floats[TENSOR_KEY_BLOCK];
        tensor_cpu_convert(floats, compute, sizeof *floats, from, line->dtype, line->step, count);
        for (int64_t i = 0; i < count; i++)
            keys[i] = tensor_float_key(tensor_float_bits(floats[i]), 0x80000000u, 0x7f800000u) ^ flip;
        return;
    }
    tensor_cpu_convert(keys, compute, sizeof *keys, from, line->dtype, line->step, count);
    if (compute == TENSOR_INT64) {
        for (int64_t i = 0; i < count; i++)
            keys[i] ^= top ^ flip;
        return;
    }
    for (int64_t i = 0; i < count; i++)
        keys[i] = tensor_float_key(keys[i], top, (uint64_t)0x7ff << 52) ^ flip;
}

static uint64_t tensor_nan_key(tensor_dtype dtype) {
    tensor_element element;
    uint64_t key;
    tensor_store_number(&element, dtype, tensor_float_number(NAN));
    tensor_tile_view line = tensor_tile_at(&element, dtype, 0, 0);
    tensor_make_keys(&key, &line, 0, 1, 0);
    return key;
}

/* ---- Sorting ---- */

/* The entries before `place` are sorted, and the one there is free. */
TENSOR_INLINE void tensor_insert_entry(tensor_keyed *entries, int64_t place, tensor_keyed entry) {
    for (; place > 0 && entries[place - 1].key > entry.key; place--)
        entries[place] = entries[place - 1];
    entries[place] = entry;
}

static void tensor_insertion_sort(tensor_keyed *entries, int64_t count) {
    for (int64_t i = 1; i < count; i++)
        tensor_insert_entry(entries, i, entries[i]);
}

static int tensor_bit_length(uint64_t value) {
    int length = 0;
    for (int step = 32; step > 0; step /= 2) {
        int shift = value >> step ? step : 0;
        value >>= shift;
        length += shift;
    }
    return length + (int)value;
}

/* Puts the entries of ranks `begin` to `end` in their places, with the lesser ones before them. `spare` has
 * room for `count` entries, and `table` for the tables of this level and those below. */
static void tensor_radix_sort(tensor_keyed *entries, tensor_keyed *spare, int64_t count, int64_t begin,
                              int64_t end, int64_t *table) {
    if (count <= TENSOR_INSERTION_LENGTH) {
        tensor_insertion_sort(entries, count);
        return;
    }
    uint64_t least = UINT64_MAX, greatest = 0;
    for (int64_t i = 0; i < count; i++) {
        least = entries[i].key < least ? entries[i].key : least;
        greatest = entries[i].key > greatest ? entries[i].key : greatest;
    }
    if (least == greatest) return;
    int bits = (int)tensor_lesser(tensor_bit_length((uint64_t)count), TENSOR_RADIX_BITS);
    int shift = (int)tensor_greater(tensor_bit_length(greatest - least) - bits, 0);
    int64_t buckets = (int64_t)((greatest - least) >> shift) + 1, largest = 0;

    memset(table, 0, (size_t)buckets * sizeof *table);
    for (int64_t i = 0; i < count; i++)
        table[(entries[i].key - least) >> shift]++;
    for (int64_t bucket = 0, start = 0; bucket < buckets; bucket++) {
        int64_t size = table[bucket];
        table[bucket] = start;
        start += size;
        largest = tensor_greater(largest, size);
    }
    for (int64_t i = 0; i < count; i++)
        spare[table[(entries[i].key - least) >> shift]++] = entries[i];
    memcpy(entries, spare, (size_t)count * sizeof *entries);
    if (shift == 0) return;
    if (largest <= TENSOR_INSERTION_LENGTH) {
        /* No entry is far from its place, and one pass has fewer branches than one for each bucket. */
        tensor_insertion_sort(entries, count);
        return;
    }
    for (int64_t bucket = 0, start = 0; start < end && bucket < buckets; start = table[bucket++]) {
        if (table[bucket] > begin && table[bucket] - start > 1)
            tensor_radix_sort(entries + start, spare, table[bucket] - start, begin - start, end - start,
                              table + buckets);
    }
}

/* ---- Lines ---- */

typedef struct {
    const tensor_rank_task *task;
    int64_t capacity; /* of the entries. Less than the length if only the first few ranks are wanted */
} tensor_rank_job;

/* Fills `entries` with the elements that may be wanted, and returns how many. Whenever they run out of room,
 * all but the best are dropped, and the worst of those is the bar for the rest of the line. */
static int64_t tensor_collect_entries(const tensor_rank_job *job, const tensor_tile_view *line,
                                      tensor_keyed *entries, int64_t *table) {
    const tensor_rank_task *task = job->task;
    int64_t count = 0, wanted = task->first + task->count;
    uint64_t keys[TENSOR_KEY_BLOCK], bar = UINT64_MAX;
    for (int64_t first = 0; first < task->lines.length; first += TENSOR_KEY_BLOCK) {
        int64_t length = tensor_lesser(TENSOR_KEY_BLOCK, task->lines.length - first);
        if (count + length > job->capacity) {
            tensor_radix_sort(entries, entries + job->capacity, count, wanted - 1, wanted, table);
            count = wanted;
            if (entries[wanted - 1].key == 0) break;
            bar = entries[wanted - 1].key - 1;
        }
        tensor_make_keys(keys, line, first, length, task->descending ? UINT64_MAX : 0);
        for (int64_t i = 0; i < length; i++) {
            if (keys[i] > bar) continue;
            entries[count].key = keys[i];
            entries[count++].index = first + i;
        }
    }
    return count;
}

/* The same when so few are wanted that they are best kept in order as they come. */
static int64_t tensor_collect_few(const tensor_rank_task *task, const tensor_tile_view *line,
                                  tensor_keyed *entries) {
    const int64_t wanted = task->first + task->count;
    int64_t count = 0;
    uint64_t keys[TENSOR_KEY_BLOCK], worst = 0;
    for (int64_t first = 0; first < task->lines.length; first += TENSOR_KEY_BLOCK) {
        int64_t length = tensor_lesser(TENSOR_KEY_BLOCK, task->lines.length - first);
        tensor_make_keys(keys, line, first, length, task->descending ? UINT64_MAX : 0);
        for (int64_t i = 0; i < length; i++) {
            if (TENSOR_LIKELY(keys[i] >= worst && count == wanted)) continue;
            tensor_keyed entry = {keys[i], first + i};
            count += count < wanted;
            tensor_insert_entry(entries, count - 1, entry);
            worst = entries[count - 1].key;
        }
    }
    return count;
}

static int64_t tensor_first_rank(const tensor_rank_task *task, const tensor_keyed *entries) {
    tensor_dtype dtype = task->lines.plan.dtypes[0];
    int64_t length = task->lines.length, numbers = length;
    if (task->rule == TENSOR_RANK_GIVEN) return task->first;
    if (dtype & TENSOR_FLOATS) {
        uint64_t nan = tensor_nan_key(dtype);
        for (int64_t i = 0; i < length; i++)
            numbers -= entries[i].key == nan;
    }
    if (task->rule == TENSOR_RANK_MEDIAN && numbers < length) return numbers;
    return ((numbers > 0 ? numbers : length) - 1) / 2;
}

/* The values come from the source, since keys forget the sign of a zero. */
static void tensor_write_ranks(const tensor_lines *lines, char *const *data, int64_t line,
                               const tensor_keyed *entries, int64_t count) {
    const tensor_tile_view source = tensor_tile_of(lines, 0, data, line, 0),
                           values = tensor_tile_of(lines, 1, data, line, 0),
                           indices = tensor_tile_of(lines, 2, data, line, 0);
    int bytes = tensor_dtype_bytes(source.dtype);
    for (int64_t i = 0; i < count; i++) {
        const char *from = source.data + entries[i].index * source.step;
        char *to = values.data + i * values.step;
        switch (bytes) {
        case 1: *to = *from; break;
        case 2: memcpy(to, from, 2); break;
        case 4: memcpy(to, from, 4); break;
        default: memcpy(to, from, 8);
        }
        *(int64_t *)(indices.data + i * indices.step) = entries[i].index;
    }
}

static void tensor_rank_run(void *context, char *const *data, void *memory, int64_t count) {
    const tensor_rank_job *job = (const tensor_rank_job *)context;
    const tensor_rank_task *task = job->task;
    tensor_keyed *entries = (tensor_keyed *)memory, *spare = entries + job->capacity;
    int64_t *table = (int64_t *)(spare + job->capacity);
    bool few = task->rule == TENSOR_RANK_GIVEN && task->first + task->count <= TENSOR_INSERTION_LENGTH;
    for (int64_t line = 0; line < count; line++) {
        tensor_tile_view source = tensor_tile_of(&task->lines, 0, data, line, 0);
        int64_t collected = few ? tensor_collect_few(task, &source, entries)
                                : tensor_collect_entries(job, &source, entries, table);
        int64_t first = tensor_first_rank(task, entries);
        tensor_radix_sort(entries, spare, collected, first, first + task->count, table);
        tensor_write_ranks(&task->lines, data, line, entries + first, task->count);
    }
}

bool tensor_cpu_rank(const tensor_rank_task *task) {
    tensor_rank_job job = {task, task->lines.length};
    /* An expanded line can be longer than any memory. */
    if (job.capacity > INT64_MAX / (int64_t)(4 * sizeof(tensor_keyed)))
        return TENSOR_REFUSE(TENSOR_ERROR_MEMORY, "out of memory for sorting %" PRId64 " elements",
                             job.capacity);
    if (task->rule == TENSOR_RANK_GIVEN)
        job.capacity = tensor_lesser(job.capacity, 2 * (task->first + task->count) + TENSOR_KEY_BLOCK);
    int64_t bytes = 2 * job.capacity * (int64_t)sizeof(tensor_keyed);
    if (job.capacity > TENSOR_INSERTION_LENGTH) bytes += TENSOR_RADIX_TABLES * (int64_t)sizeof(int64_t);
    return tensor_run_lines(&task->lines, tensor_divide_up(TENSOR_RANK_GRAIN, task->lines.length), bytes,
                            tensor_rank_run, &job);
}
