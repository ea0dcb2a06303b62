/* Tells whether an object has changed. */
#ifndef TESTS_FAILURE_FINGERPRINT_H
#define TESTS_FAILURE_FINGERPRINT_H

#include "tensor.h"

/* `type` is as in the header, "tensor_module *", and `object` is of that type. */
uint64_t fingerprint(const char *type, const void *object);

#endif
