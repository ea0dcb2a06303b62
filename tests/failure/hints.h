/* What the types of a function's parameters do not say. */
#ifndef TESTS_FAILURE_HINTS_H
#define TESTS_FAILURE_HINTS_H

#include "trial.h"

/* A first guess at valid arguments. */
trial first_guess(const call *function);
/* Whether the function documents a use for this word, which its kind lists as wrong. */
bool is_legal_after_all(const call *function, const slot *place, const char *word);

#endif
