/* What the files of tensor.h's side share. */
#ifndef BENCH_OURS_H
#define BENCH_OURS_H

#include "contestant.h"
#include "tensor.h"

typedef struct {
    tensor_t *at[BENCH_MAX_OUTPUTS];
} results;

/* Both run inside a scope: that of `start` lasts until the next row, and that of `call` for the one call. */
typedef struct {
    const char *name;
    results (*call)(void);
    void (*start)(void); /* may be NULL */
} op;

/* Each ends with an entry that has no name. */
extern const op operators[], training_steps[], models[];

/* The row's inputs and arguments. */
extern tensor_t *x[BENCH_MAX_INPUTS];
extern int x_count;
extern int64_t arguments[BENCH_MAX_ARGUMENTS];

/* For an argument that is a bench_dtype. */
extern const tensor_dtype dtypes[BENCH_DTYPES];

#endif
