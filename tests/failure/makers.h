/* Turns the words of a recipe into the value of an argument. */
#ifndef TESTS_FAILURE_MAKERS_H
#define TESTS_FAILURE_MAKERS_H

#include "calls.h"
#include "recipe.h"

/* The memory that a call may have. Caller's memory of no stated size has as much. */
#define MEMORY_CAP ((size_t)2 << 20)
/* Of a list, and of the room for results. */
#define LONGEST_LIST 40

/* `before` is the value of the slot before. */
typedef value make_fn(const recipe *from, const slot *place, const value *before);

make_fn make_integer, make_enum, make_extent, make_real, make_dims, make_scope, make_tensor, make_object,
    make_list, make_context, make_dlpack, make_room, make_numbers, make_data, make_text, make_path;

/* In callbacks.c. The word is "working", "failing" or "NULL". */
make_fn make_callback;
/* How often the destroy function that it gives has run. */
extern int destroy_count;

#endif
