/* Every public function, callable with an array of values. calls.awk writes the table from the header. */
#ifndef TESTS_FAILURE_CALLS_H
#define TESTS_FAILURE_CALLS_H

#include "tensor.h"

#include <string.h>

#define MOST_SLOTS 24

/* A parameter, or a field of a struct that is one. */
typedef struct {
    const char *type, *name;
    bool is_option; /* a field of options, so zero is its default */
    int choices;    /* of an enum */
} slot;

typedef struct {
    void *pointer;
    int64_t integer; /* for an array, its length */
    double real;
    void (*function)(void);
    tensor_dims dims;
    tensor_list tensors;
    tensor_module_list modules;
    tensor_optional optional;
    tensor_scope scope;
} value;

typedef struct {
    const char *name;
    void (*invoke)(const value *values);
    int slot_count;
    const slot *slots;
} call;

extern const call public_calls[];
extern const int public_call_count;

static inline bool is_type(const char *type, const char *wanted) {
    return strcmp(type, wanted) == 0;
}

/* `invoke` reports each result to one of these. The failure values are false, -1 and NaN. */
void note_pointer(const char *type, const void *pointer);
void note_failure_value(bool is_one);

#endif
