/* ---- The version ---------------------------------------------------------------------------------------
 *
 * A program that builds against one release builds and works against every later one, and each release opens
 * the files that earlier ones saved. Option structs grow at their end, so recompile after an upgrade. */
#ifndef TENSOR_BASE_API_VERSION_H
#define TENSOR_BASE_API_VERSION_H

#include "base/api/linkage.h"

#define TENSOR_VERSION "1.0.0"
#define TENSOR_VERSION_MAJOR 1
#define TENSOR_VERSION_MINOR 0
#define TENSOR_VERSION_PATCH 0

/* TENSOR_VERSION, as it was where the implementation was compiled. */
TENSOR_API const char *tensor_version(void);

#endif
