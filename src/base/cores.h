/* The cores that this process may keep busy. */
#ifndef TENSOR_BASE_CORES_H
#define TENSOR_BASE_CORES_H

#include "base/platform.h"

#ifndef TENSOR_NO_THREADS
TENSOR_PRIVATE int tensor_machine_cores(void);
#endif

#endif
