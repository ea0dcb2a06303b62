/* ---- DLPack: sharing memory with other libraries ---------------------------------------------------------
 *
 * Nothing is copied, and no gradient crosses. The structs are those of dlpack.h, which may be included before
 * this header, after it or not at all. Autograd does not notice writes that the other library makes.
 *
 * On a GPU, an export waits for the current stream, and memory that was imported goes back only once the
 * device is idle. The other library's own work must be done, or queued on our current stream. */
#ifndef TENSOR_IO_API_DLPACK_H
#define TENSOR_IO_API_DLPACK_H

#include "core/api/types.h"

struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* The result belongs to no scope. It keeps the memory alive until its deleter is called: once, on any thread.
 */
TENSOR_API struct DLManagedTensorVersioned *tensor_to_dlpack(const tensor_t *t);
/* On success the tensor owns `managed`, and calls its deleter when the last view is gone, on whichever thread
 * that happens. On failure it is still the caller's. Memory that is flagged read-only refuses writes.
 * Negative strides and data that is not aligned for its dtype are errors. */
TENSOR_API tensor_t *tensor_from_dlpack(struct DLManagedTensorVersioned *managed);

/* The same with the struct from before DLPack 1.0. It has no read-only flag, so such a tensor is refused. */
TENSOR_API struct DLManagedTensor *tensor_to_dlpack_legacy(const tensor_t *t);
TENSOR_API tensor_t *tensor_from_dlpack_legacy(struct DLManagedTensor *managed);

#endif
