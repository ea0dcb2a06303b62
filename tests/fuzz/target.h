/* What the fuzz targets share. Each defines try_input, which checks more than that nothing crashes. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include "tensor.h"

#include <stdlib.h>
#include <string.h>

/* Runs in a scope that must leak nothing, with memory in proportion to `size`. */
void try_input(const uint8_t *data, size_t size);

/* Ends the program, so that libFuzzer keeps the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : report_broken(#condition, __FILE__, __LINE__))
__attribute__((noreturn)) void report_broken(const char *condition, const char *file, int line);

/* Whether there is a result. If not, the error must name `call`, and is cleared. It must not be for lack of
 * memory: no input may make a parser ask for much more than its own size. */
bool accepted(const void *result, const char *call);

/* The input with a NUL after it, in memory that belongs to the scope. */
const char *text_of(const uint8_t *data, size_t size);

/* The bytes of a file, as a uint8 tensor. Few mutations keep a header's length right, so an input that starts
 * with "{" stands for `magic`, a length in `length_bytes`, and the input less the "#" that ends its header.
 */
tensor_t *file_of(const uint8_t *data, size_t size, const char *magic, size_t magic_bytes,
                  size_t length_bytes);

#endif
