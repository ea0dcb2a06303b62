/* ---- Memory, threads and the CPU -------------------------------------------------------------------- */
#ifndef TENSOR_BASE_API_RUNTIME_H
#define TENSOR_BASE_API_RUNTIME_H

#include "base/api/linkage.h"

typedef struct {
    void *(*allocate)(size_t bytes, size_t alignment, void *user);
    void (*deallocate)(void *block, size_t bytes, void *user);
    void *user;
} tensor_allocator;

/* Every host allocation goes through it. Fails while any object lives. Two NULL functions restore malloc. */
TENSOR_API bool tensor_set_allocator(tensor_allocator allocator);
/* Freed host memory is kept for reuse up to this many bytes: 1 GiB at first (128 MiB in a 32-bit program),
 * and under 1 MiB more for each thread. With 0, nothing is kept. Returns the limit before. */
TENSOR_API size_t tensor_set_cache_limit(size_t bytes);
/* Lists the objects that are alive, one line for each kind and call that made them: "tensor from tensor_add:
 * 3". Without TENSOR_DEBUG, one line counts them all. The text is empty if none is. Returns as snprintf does.
 */
TENSOR_API int tensor_snprint_live_objects(char *buffer, size_t size);
/* Joins the threads and frees the caches; later calls start anew. No other thread may be in a call. */
TENSOR_API void tensor_shutdown(void);

/* From 1 to 256. The default is TENSOR_NUM_THREADS in the environment, or else the cores that affinity and
 * the cgroup quota allow. At most two run for each core. Results are bit-identical for any count. */
TENSOR_API bool tensor_set_num_threads(int count);
TENSOR_API int tensor_get_num_threads(void);
/* The kernels in use: "avx512", "avx2", "neon" or "generic". TENSOR_CPU_CAPABILITY in the environment lowers
 * the choice: to "generic", "avx2", "avx512" (without bf16 and AMX) or "avx512_bf16" (without AMX). */
TENSOR_API const char *tensor_cpu_capability(void);

#endif
