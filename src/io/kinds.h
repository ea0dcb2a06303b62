/* Telling what a file is from its first bytes, for the user who has the wrong one. */
#ifndef TENSOR_IO_KINDS_H
#define TENSOR_IO_KINDS_H

#include "io/source.h"

typedef enum { TENSOR_FILE_NPY, TENSOR_FILE_SAFETENSORS } tensor_file_kind;

/* Refuses a source that is plainly of another kind, and says which. One of no known kind passes. */
TENSOR_PRIVATE bool tensor_check_file_kind(tensor_source *source, tensor_file_kind wanted);

#endif
