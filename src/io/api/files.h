/* ---- Files -----------------------------------------------------------------------------------------------
 *
 * A save writes a new file beside `path` and renames it, so one that fails or is killed leaves the old file
 * whole. Any view may be saved, from any device; gradients are not. A load gives tensors on the CPU. It
 * checks sizes against the file's before it allocates, and its errors name the file and the cause. */
#ifndef TENSOR_IO_API_FILES_H
#define TENSOR_IO_API_FILES_H

#include "core/api/dict.h"

#ifndef TENSOR_NO_STDIO
/* NumPy's format, which has no bfloat16. */
TENSOR_API bool tensor_save_npy(const char *path, const tensor_t *t);
/* One array of versions 1 to 3, in either byte order, with a header of up to 1 MiB. One in Fortran order
 * keeps its column-major strides. */
TENSOR_API tensor_t *tensor_load_npy(const char *path);

/* Saves the dictionary's metadata too. Each name is UTF-8, is not "__metadata__" and holds one tensor. Tied
 * tensors are saved once for each name. */
TENSOR_API bool tensor_save_safetensors(const char *path, const tensor_dict *tensors);
/* The tensors and metadata, in the order of the header, which may have 100,000,000 bytes and nest 128 deep.
 *
 * Tensors are mapped where they can be: read as they are first used, and not counted by tensor_memory_stats.
 * Writes to them stay out of the file. While they live, the file may be removed or saved over, but a program
 * that rewrites it in place changes their values, and one that shortens it makes their use crash. */
TENSOR_API tensor_dict *tensor_load_safetensors(const char *path);

typedef struct {
    bool no_mmap; /* read everything now, and depend on the file no longer */
    /* A floating dtype. Floating tensors of any other are cast as they are read, piece by piece, so that only
     * the result takes memory. The rest load as ever. */
    tensor_dtype dtype;
} tensor_load_safetensors_options;

TENSOR_API tensor_dict *tensor_load_safetensors_with(const char *path,
                                                     const tensor_load_safetensors_options *options);
#endif

/* The same formats in memory. A save gives the file's bytes as a uint8 tensor on the CPU. A load copies. */
TENSOR_API tensor_t *tensor_save_npy_to_memory(const tensor_t *t);
TENSOR_API tensor_t *tensor_load_npy_from_memory(const void *data, size_t size);
TENSOR_API tensor_t *tensor_save_safetensors_to_memory(const tensor_dict *tensors);
TENSOR_API tensor_dict *tensor_load_safetensors_from_memory(const void *data, size_t size);
/* Shares `data`, which must outlast the tensors and be aligned to 8 bytes to spare them all a copy. Those
 * that share it refuse writes. */
TENSOR_API tensor_dict *tensor_load_safetensors_from_blob(const void *data, size_t size);

#endif
