/* The machine's limits, timed in the same rounds as the libraries. It is compiled for this very processor.
 *
 *     fma(FLOPS)           so many float32 operations, in fused multiply-adds on registers
 *     move(READ, WRITTEN)  reads and writes so many bytes, and computes next to nothing
 *
 * A move has the footprint of the row that it stands beside, so the caches help both alike. */
#define _POSIX_C_SOURCE 200809L
#include "contestant.h"

#include <stdlib.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define VECTORS "512-bit vectors"
#define STORE_PAST_CACHE(to, value) _mm512_stream_ps((float *)(to), value)
#elif defined(__AVX2__)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define VECTORS "256-bit vectors"
#define STORE_PAST_CACHE(to, value) _mm256_stream_ps((float *)(to), value)
#else
#define VECTOR_BYTES 16
#define VECTORS "128-bit vectors"
#define STORE_PAST_CACHE(to, value) (*(to) = (value))
#endif

typedef float vector __attribute__((vector_size(VECTOR_BYTES)));

enum {
    CHAINS = 12,                  /* independent sums: enough for two units with a latency of up to six */
    BURST = 256 / VECTOR_BYTES,   /* vectors taken from one stream before turning to the next */
    STREAM_CHOICES = 4,           /* 1, 2, 4 or 8 streams: prefetchers differ in what they like best */
    VARIANTS = 2 * STREAM_CHOICES /* each with ordinary stores, and with those that pass the cache by */
};

static bench_work job;
static bool moves;
static vector *source, *target;
static volatile float opaque = 0.5f;

static void keep(vector value) {
    volatile vector kept = value;
    (void)kept;
}

static void multiply_and_add(int64_t flops) {
    vector sums[CHAINS], factor = (vector){0} + opaque;
    for (int i = 0; i < CHAINS; i++)
        sums[i] = factor + (float)i;
    for (int64_t left = flops; left > 0; left -= (int64_t)2 * CHAINS * (VECTOR_BYTES / 4))
        for (int i = 0; i < CHAINS; i++)
            sums[i] = sums[i] * factor + factor;
    for (int i = 0; i < CHAINS; i++)
        keep(sums[i]);
}

/* Counts are in bursts. The writes are spread evenly among the reads. */
static void move(const vector *from, int64_t reads, vector *to, int64_t writes) {
    int64_t streams = 1 << (job.variant % STREAM_CHOICES), length = reads / streams, owed = 0;
    bool past_cache = job.variant >= STREAM_CHOICES;
    vector sums[BURST] = {{0}};
    for (int64_t at = 0; at < length; at++) {
        for (int64_t stream = 0; stream < streams; stream++)
            for (int i = 0; i < BURST; i++)
                sums[i] += from[(stream * length + at) * BURST + i];
        for (owed += writes; owed >= length; owed -= length, to += BURST) {
            if (past_cache)
                for (int i = 0; i < BURST; i++)
                    STORE_PAST_CACHE(&to[i], sums[i]);
            else
                for (int i = 0; i < BURST; i++)
                    to[i] = sums[i];
        }
    }
    for (int i = 0; i < BURST; i++)
        keep(sums[i]);
}

static void do_share(int thread) {
    int64_t reads = job.arguments[0] / job.threads / (int64_t)sizeof(vector[BURST]);
    int64_t writes = job.arguments[1] / job.threads / (int64_t)sizeof(vector[BURST]);
    if (moves)
        move(source + thread * reads * BURST, reads, target + thread * writes * BURST, writes);
    else
        multiply_and_add(job.arguments[0] / job.threads);
}

/* Every page is written, since untouched ones all stand for the same page of zeros. */
static void renew(vector **block, int64_t *bytes, int64_t wanted) {
    if (*block && *bytes == wanted) return;
    free(*block);
    bench_require(posix_memalign((void **)block, 4096, (size_t)wanted + 1) == 0, "out of memory");
    memset(*block, 0x30, (size_t)wanted);
    *bytes = wanted;
}

const char *contestant_describe(void) {
    return VECTORS;
}

int contestant_prepare(const bench_work *work) {
    static int64_t source_bytes, target_bytes;
    job = *work;
    moves = strcmp(job.op, "move") == 0;
    if (!moves) return strcmp(job.op, "fma") == 0;
    renew(&source, &source_bytes, job.arguments[0]);
    renew(&target, &target_bytes, job.arguments[1]);
    return target_bytes > 0 ? VARIANTS : STREAM_CHOICES;
}

void contestant_run(int64_t calls) {
    while (calls-- > 0) {
#ifdef _OPENMP
#pragma omp parallel for num_threads(job.threads)
#endif
        for (int thread = 0; thread < job.threads; thread++)
            do_share(thread);
    }
}

void contestant_send_results(void) {
}
