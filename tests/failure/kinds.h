/* What to pass for each type of parameter. */
#ifndef TESTS_FAILURE_KINDS_H
#define TESTS_FAILURE_KINDS_H

#include "makers.h"

typedef struct {
    const char *type;
    const char *names; /* a pattern for fnmatch; the first row that matches counts */
    make_fn *make;
    const char *start;     /* the first guess at a valid argument */
    const char *plausible; /* further guesses */
    const char *odd;       /* legal for some calls, and an error for others */
    const char *wrong;     /* an error for every call */
} kind;

const kind *kind_of(const slot *place);

#endif
