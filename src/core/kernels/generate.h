/* Kernels that fill with sequences and random numbers. */
#ifndef TENSOR_CORE_KERNELS_GENERATE_H
#define TENSOR_CORE_KERNELS_GENERATE_H

#include "core/array.h"
#include "core/number.h"

typedef enum {
    TENSOR_SEQUENCE_STEPS,  /* start + step * i: in int64 if the numbers are ints, and otherwise in float64 */
    TENSOR_SEQUENCE_SPREAD, /* the same in float64, but the second half counts back from `stop` */
    TENSOR_SEQUENCE_POWERS  /* `base` to the power of such a spread */
} tensor_sequence_kind;

typedef struct {
    const tensor_array *target; /* one dimension, contiguous */
    tensor_sequence_kind kind;
    tensor_number start, step;
    double stop, base;
} tensor_sequence_task;

#define TENSOR_TWISTER_WORDS 624

/* A generator's state. A kernel holds TENSOR_LOCK_RANDOM while it touches one. A counter-based backend uses
 * only the first two fields: under the lock it claims a run of counters by advancing `offset`. */
typedef struct {
    uint64_t seed, offset;

    /* The CPU's Mersenne Twister. */
    bool has_spare; /* normals come in pairs, and the second waits for the next draw */
    double spare;
    int used; /* of the words */
    uint32_t words[TENSOR_TWISTER_WORDS];
} tensor_random_state;

typedef enum {
    TENSOR_DRAW_INTEGER,     /* low + draw % range */
    TENSOR_DRAW_UNIFORM,     /* in [first, second), even once rounded to the target's dtype */
    TENSOR_DRAW_NORMAL,      /* mean, standard deviation */
    TENSOR_DRAW_LOG_NORMAL,  /* the same, of the logarithm */
    TENSOR_DRAW_EXPONENTIAL, /* rate */
    TENSOR_DRAW_CAUCHY,      /* median, half width */
    TENSOR_DRAW_GEOMETRIC,   /* probability */
    TENSOR_DRAW_BERNOULLI    /* probability */
} tensor_distribution;

typedef struct {
    const tensor_array *target; /* not empty; any strides under which it does not overlap itself */
    tensor_random_state *state;
    tensor_distribution distribution;
    double first, second; /* its parameters, as listed above */
    int64_t low;
    uint64_t range;
    bool is_wide; /* an integer is drawn from 64 bits, not 32 */
} tensor_draw_task;

/* Puts the elements of `target`, which is int64, contiguous and of one dimension, in a random order. */
typedef struct {
    const tensor_array *target;
    tensor_random_state *state;
} tensor_shuffle_task;

#define TENSOR_GENERATE_KERNELS(X) X(sequence) X(draw) X(shuffle)

#endif
