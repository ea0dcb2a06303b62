/* Does with an object what it is for, since a bad setting may do no harm until then. */
#ifndef TESTS_FAILURE_USES_H
#define TESTS_FAILURE_USES_H

#include "tensor.h"

/* `type` is as in the header. The use may fail; this is false only if a backward pass misreports that. */
bool put_to_use(const char *type, void *object);
/* The output for the first of a few inputs that it takes, or NULL. */
tensor_t *forward_something(tensor_module *m);

#endif
