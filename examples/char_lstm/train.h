/* The training loop. */
#ifndef TRAIN_H
#define TRAIN_H

#include "corpus.h"

typedef struct {
    double seconds;
    long steps; /* if positive, counts instead of the clock, so that a run can be repeated exactly */
} budget;

/* Leaves the model as it was when its validation loss was lowest, and stops early once that only rises. */
bool train(tensor_module *model, const corpus *text, budget limit);

#endif
