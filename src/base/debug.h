/* The points at which TENSOR_DEBUG watches objects and handles. Without it, each of them is nothing. */
#ifndef TENSOR_BASE_DEBUG_H
#define TENSOR_BASE_DEBUG_H

#include "base/platform.h"

/* Has AddressSanitizer report any use of these bytes, or stop that. */
#ifdef TENSOR_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#define TENSOR_POISON(address, bytes) ASAN_POISON_MEMORY_REGION(address, bytes)
#define TENSOR_UNPOISON(address, bytes) ASAN_UNPOISON_MEMORY_REGION(address, bytes)
#else
#define TENSOR_POISON(address, bytes) ((void)0)
#define TENSOR_UNPOISON(address, bytes) ((void)0)
#endif

#ifdef TENSOR_DEBUG

struct tensor_object;
struct tensor_handle;

/* An object is on the list of the living from the first of these to the second. */
TENSOR_PRIVATE void tensor_debug_birth(struct tensor_object *object);
TENSOR_PRIVATE void tensor_debug_death(struct tensor_object *object);
/* Leaves a handle without its object, but with a note of what that was. */
TENSOR_PRIVATE void tensor_debug_end_handle(struct tensor_handle *handle);
/* True for such a handle, after raising an error in the name of `call`. Accepts NULL. */
TENSOR_PRIVATE bool tensor_debug_refuses(const void *handle, const char *call);
/* Frees memory that holds a handle, but only much later, so that its note can still be read. */
TENSOR_PRIVATE void tensor_debug_deallocate(void *block, size_t bytes);
TENSOR_PRIVATE void tensor_debug_empty_quarantine(void);

#else

#define tensor_debug_birth(object) ((void)0)
#define tensor_debug_death(object) ((void)0)
#define tensor_debug_end_handle(handle) TENSOR_POISON(handle, sizeof *(handle)) /* its object may live on */
#define tensor_debug_refuses(handle, call) false
#define tensor_debug_deallocate(block, bytes) tensor_deallocate(block, bytes)
#define tensor_debug_empty_quarantine() ((void)0)

#endif

#endif
