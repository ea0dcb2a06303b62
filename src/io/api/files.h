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

/* Each name is UTF-8, is not "__metadata__" and holds one tensor. Tied tensors are saved once for each name.
 */
TENSOR_API bool tensor_save_safetensors(const char *path, const tensor_dict *tensors);
/* In the order of the header, which may have 100,000,000 bytes and nest 128 deep. Metadata is passed over. */
TENSOR_API tensor_dict *tensor_load_safetensors(const char *path);
#endif

#endif
