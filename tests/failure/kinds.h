/* What to pass for each type of parameter. */
#ifndef TESTS_FAILURE_KINDS_H
#define TESTS_FAILURE_KINDS_H

#include "calls.h"
#include "recipe.h"

/* The memory that a call may have. Caller's memory of no stated size has as much. */
#define MEMORY_CAP ((size_t)2 << 20)
/* Of a list, and of the room for results. */
#define LONGEST_LIST 40

/* `before` is the value of the slot before. */
typedef value make_fn(const recipe *from, const slot *place, const value *before);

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

/* How often the destroy function that the kinds supply has run. */
extern int destroy_count;

#endif
