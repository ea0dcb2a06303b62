/* One call with one set of arguments, held to the rules of errors.h and lifetime.h. */
#ifndef TESTS_FAILURE_TRIAL_H
#define TESTS_FAILURE_TRIAL_H

#include "budget.h"
#include "kinds.h"

typedef struct {
    const call *function;
    const kind *kinds[MOST_SLOTS];
    recipe recipes[MOST_SLOTS];
    bool must_fail;
    bool is_short; /* of memory, as these two say */
    long failing_allocation;
    shortage shortage_kind;
} trial;

typedef struct {
    bool succeeded;
    bool ran_short;    /* the failing allocation was reached */
    const char *fault; /* the rule that was broken, or NULL */
} verdict;

verdict run_trial(const trial *attempt);
/* As a call, with the words of each argument. */
void print_trial(FILE *stream, const trial *attempt);

#endif
