/* A radix sort. Each key becomes one word, which has its place in the low bits and as much of the key as fits
 * above them. Many words are first split by their top digit into buckets that fit the cache. Only the wanted
 * buckets are kept, and each is sorted from the bottom digit up. Words that tie take in the rest of their
 * keys.
 */
#include "cpu/order/radix.h"

#include "base/pool.h"

/* The first split. Floats use few of their exponents, so it needs some bits of the fraction too. */
#define TENSOR_TOP_DIGIT 12
/* The splits of a bucket that is still too large, whose tables are on the stack. */
#define TENSOR_SPLIT_DIGIT 8
/* Within the cache, 2048 buckets are as many places to write as it keeps up with. */
#define TENSOR_CACHED_DIGIT 11
/* These words and as many spare ones fit the second-level cache, or nearly. */
#define TENSOR_CACHED_WORDS 65536
/* With fewer keys, it is quicker to sort them all than to select some. */
#define TENSOR_SELECTION_LEAST 128
/* A word takes this many more bits of its key than of its place, so that ties are rare: those of an exponent,
 * and a few of the fraction. */
#define TENSOR_EXTRA_NARROW_BITS 12
#define TENSOR_EXTRA_WIDE_BITS 20

static int tensor_bit_length(uint64_t value) {
#ifdef __GNUC__
    return value ? 64 - __builtin_clzll(value) : 0;
#else
    int length = 0;
    for (; value; value >>= 1)
        length++;
    return length;
#endif
}

/* ---- Words, by their bits from `low` up to `high`. Those that tie stay in order. ---- */

static TENSOR_NO_INLINE void tensor_sort_cached(uint64_t *words, uint64_t *spare, int64_t count, int low,
                                                int high) {
    uint32_t tables[2][1 << TENSOR_CACHED_DIGIT], *places = tables[0], *tallies = tables[1];
    int widest = (int)tensor_lesser(tensor_bit_length((uint64_t)count) + 1, TENSOR_CACHED_DIGIT);
    int passes = (high - low + widest - 1) / widest, digit = (high - low + passes - 1) / passes;
    const uint64_t mask = tensor_low_bits(digit);
    uint64_t *from = words, *to = spare;
    memset(tallies, 0, sizeof *tallies << digit);
    for (int64_t i = 0; i < count; i++)
        tallies[from[i] >> low & mask]++;
    for (; low < high; low += digit) {
        for (uint32_t bucket = 0, start = 0; bucket <= mask; start += tallies[bucket++])
            places[bucket] = start;
        if (low + digit < high) {
            memset(tallies, 0, sizeof *tallies << digit);
            for (int64_t i = 0; i < count; i++) {
                uint64_t word = from[i], rest = word >> low;
                to[places[rest & mask]++] = word;
                tallies[rest >> digit & mask]++;
            }
        } else {
            for (int64_t i = 0; i < count; i++)
                to[places[from[i] >> low & mask]++] = from[i];
        }
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != words) memcpy(words, from, (size_t)count * sizeof *words);
}

static void tensor_sort_words(uint64_t *words, uint64_t *spare, int64_t count, int low, int high) {
    if (count < 2 || high <= low) return;
    if (count <= TENSOR_FEW_WORDS) {
        tensor_pick_key_loops()->sort_few(words, count);
        return;
    }
    if (count <= TENSOR_CACHED_WORDS) {
        tensor_sort_cached(words, spare, count, low, high);
        return;
    }
    const int shift = (int)tensor_greater(high - TENSOR_SPLIT_DIGIT, low);
    const uint64_t mask = tensor_low_bits(high - shift);
    int64_t places[(1 << TENSOR_SPLIT_DIGIT) + 1] = {0};
    for (int64_t i = 0; i < count; i++)
        places[(words[i] >> shift & mask) + 1]++;
    for (uint64_t bucket = 1; bucket <= mask; bucket++)
        places[bucket] += places[bucket - 1];
    for (int64_t i = 0; i < count; i++)
        spare[places[words[i] >> shift & mask]++] = words[i];
    int64_t start = 0;
    for (uint64_t bucket = 0; bucket <= mask; start = places[bucket++]) {
        memcpy(words + start, spare + start, (size_t)(places[bucket] - start) * sizeof *words);
        tensor_sort_words(words + start, spare, places[bucket] - start, low, shift);
    }
}

/* ---- Keys. Less the least of them, they have no bits outside `low` to `high`. ---- */

typedef struct {
    const uint64_t *keys;
    uint64_t least;
    int low, high;
    int place_bits, key_bits; /* of a word */
} tensor_word_format;

/* Where the bits of a key that a word holds begin, if they end at `high`. */
TENSOR_INLINE int tensor_word_bottom(const tensor_word_format *format, int high) {
    return (int)tensor_greater(high - format->key_bits, format->low);
}

TENSOR_INLINE bool tensor_holds_whole_keys(const tensor_word_format *format) {
    return format->high - format->low <= format->key_bits;
}

/* The words agree in the bits of their keys from `high` up, and hold those just below `top`. */
static void tensor_sort_bucket(const tensor_word_format *format, uint64_t *words, uint64_t *spare,
                               int64_t count, int high, int top) {
    const int place_bits = format->place_bits, bottom = tensor_word_bottom(format, top);
    tensor_sort_words(words, spare, count, place_bits, place_bits + high - bottom);
    if (bottom == format->low) return;
    const int next = tensor_word_bottom(format, bottom);
    for (int64_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && (words[start] ^ words[end]) >> place_bits == 0)
            end++;
        if (end - start == 1) continue;
        for (int64_t i = start; i < end; i++) {
            uint64_t place = words[i] & tensor_low_bits(place_bits);
            words[i] =
                ((format->keys[place] - format->least) & tensor_low_bits(bottom)) >> next << place_bits |
                place;
        }
        tensor_sort_bucket(format, words + start, spare, end - start, bottom, bottom);
    }
}

typedef struct {
    const tensor_ordering *ordering;
    tensor_word_format format;
    uint64_t *words, *spare;
    int shift;       /* of the top digit, in a key */
    int64_t buckets; /* that it has */
    int64_t *tables; /* [parts, buckets]: how many each part has for each, and then where it puts them */
    uint64_t first, count; /* the wanted buckets */
} tensor_split_job;

static int64_t tensor_part_start(const tensor_ordering *ordering, int64_t part) {
    return tensor_lesser(tensor_divide_up(ordering->count, ordering->parts) * part, ordering->count);
}

static void tensor_tally_part(void *context, int64_t part, int worker) {
    const tensor_split_job job = *(const tensor_split_job *)context;
    int64_t *tallies = job.tables + part * job.buckets, end = tensor_part_start(job.ordering, part + 1);
    (void)worker;
    memset(tallies, 0, (size_t)job.buckets * sizeof *tallies);
    for (int64_t i = tensor_part_start(job.ordering, part); i < end; i++)
        tallies[(job.format.keys[i] - job.format.least) >> job.shift]++;
}

/* Turns the tallies into places among the wanted buckets. Returns the rank at which those begin. */
static int64_t tensor_place_buckets(tensor_split_job *job) {
    const tensor_ordering *ordering = job->ordering;
    int64_t skipped = 0, placed = 0;
    for (int64_t bucket = 0; skipped + placed < ordering->end; bucket++) {
        for (int part = 0; part < ordering->parts; part++) {
            int64_t *entry = job->tables + part * job->buckets + bucket, tally = *entry;
            *entry = placed;
            placed += tally;
        }
        job->count++;
        if (skipped + placed > ordering->begin) continue;
        skipped += placed;
        placed = 0;
        job->first++;
        job->count = 0;
    }
    return skipped;
}

static void tensor_split_part(void *context, int64_t part, int worker) {
    const tensor_split_job job = *(const tensor_split_job *)context;
    const int bottom = tensor_word_bottom(&job.format, job.format.high);
    int64_t *places = job.tables + part * job.buckets, end = tensor_part_start(job.ordering, part + 1);
    (void)worker;
    for (int64_t i = tensor_part_start(job.ordering, part); i < end; i++) {
        uint64_t key = job.format.keys[i] - job.format.least, bucket = key >> job.shift;
        if (bucket - job.first < job.count)
            job.words[places[bucket]++] = key >> bottom << job.format.place_bits | (uint64_t)i;
    }
}

/* The last part's places have moved on to the end of each bucket. */
static void tensor_sort_wanted_bucket(void *context, int64_t number, int worker) {
    const tensor_split_job *job = (const tensor_split_job *)context;
    const int64_t *ends = job->tables + (job->ordering->parts - 1) * job->buckets + job->first;
    int64_t start = number > 0 ? ends[number - 1] : 0;
    (void)worker;
    /* One thread keeps to the same spare words, which are in its cache. */
    tensor_sort_bucket(&job->format, job->words + start, job->spare + (job->ordering->parts > 1 ? start : 0),
                       ends[number] - start, job->shift, job->format.high);
}

static const uint64_t *tensor_split_and_sort(const tensor_ordering *ordering,
                                             const tensor_word_format *format) {
    tensor_split_job job = {ordering, *format, ordering->words, ordering->memory, 0, 0, NULL, 0, 0};
    int digit = (int)tensor_lesser(format->place_bits - 1, TENSOR_TOP_DIGIT);
    job.shift = (int)tensor_greater(format->high - digit, tensor_word_bottom(format, format->high));
    job.buckets = (int64_t)((ordering->range.greatest - format->least) >> job.shift) + 1;
    job.tables = (int64_t *)(ordering->memory + ordering->count);
    /* Once split, words that hold their whole keys can reuse that memory. */
    if (ordering->end - ordering->begin == ordering->count && tensor_holds_whole_keys(format))
        job.spare = ordering->keys;
    tensor_parallel_tasks(ordering->parts, ordering->parts, tensor_tally_part, &job);
    int64_t skipped = tensor_place_buckets(&job);
    tensor_parallel_tasks(ordering->parts, ordering->parts, tensor_split_part, &job);
    tensor_parallel_tasks((int64_t)job.count, ordering->parts, tensor_sort_wanted_bucket, &job);
    return job.words + (ordering->begin - skipped);
}

static const uint64_t *tensor_sort_unsplit(const tensor_ordering *ordering, tensor_word_format format) {
    const int bottom = tensor_word_bottom(&format, format.high);
    const int64_t count = ordering->count;
    uint64_t *words = ordering->words;
    for (int64_t i = 0; i < count; i++)
        words[i] = (format.keys[i] - format.least) >> bottom << format.place_bits | (uint64_t)i;
    tensor_sort_bucket(&format, words, ordering->memory, count, format.high, format.high);
    return words + ordering->begin;
}

int64_t tensor_ordering_room(int64_t count, int parts) {
    return count + parts * tensor_lesser(count, 1 << TENSOR_TOP_DIGIT);
}

tensor_key_order tensor_order_keys(const tensor_ordering *ordering) {
    const int64_t count = ordering->count;
    const tensor_key_range *range = &ordering->range;
    const bool selects = count >= TENSOR_SELECTION_LEAST && ordering->end - ordering->begin < count / 2;
    const bool splits = selects || count > TENSOR_CACHED_WORDS / 2;
    tensor_word_format format = {ordering->keys, range->least, 0, 0, 0, 0};
    format.low = tensor_bit_length((range->differing & (0 - range->differing)) >> 1);
    format.high = tensor_bit_length(range->greatest - range->least);
    format.place_bits = tensor_bit_length((uint64_t)count - 1);
    bool is_narrow = format.high <= 32 && !splits;
    int extra = count <= TENSOR_FEW_WORDS ? 64
                : is_narrow               ? TENSOR_EXTRA_NARROW_BITS
                                          : TENSOR_EXTRA_WIDE_BITS;
    format.key_bits = (int)tensor_lesser(format.place_bits + extra, 63 - format.place_bits);
    tensor_key_order order = {splits ? tensor_split_and_sort(ordering, &format)
                                     : tensor_sort_unsplit(ordering, format),
                              format.place_bits, format.low, format.least, tensor_holds_whole_keys(&format)};
    return order;
}
