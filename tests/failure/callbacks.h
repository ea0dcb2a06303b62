/* A callback of each type. Each does the least that its contract asks, or else fails as it may. */
#ifndef TESTS_FAILURE_CALLBACKS_H
#define TESTS_FAILURE_CALLBACKS_H

#include "kinds.h"

/* The word is "working", "failing" or "NULL". */
make_fn make_callback;

#endif
