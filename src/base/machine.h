/* What this machine offers: its instruction sets and its cores. */
#ifndef TENSOR_BASE_MACHINE_H
#define TENSOR_BASE_MACHINE_H

#include "base/platform.h"

typedef enum {
    TENSOR_ISA_GENERIC,
    TENSOR_ISA_AVX2,   /* with FMA, F16C, BMI1 and BMI2 */
    TENSOR_ISA_AVX512, /* F, DQ, BW and VL */
    TENSOR_ISA_COUNT
} tensor_isa;

/* The best that the CPU, the system, the build and TENSOR_CPU_CAPABILITY all allow. */
TENSOR_PRIVATE tensor_isa tensor_machine_isa(void);
#ifndef TENSOR_NO_THREADS
/* The cores that this process may keep busy. */
TENSOR_PRIVATE int tensor_machine_cores(void);
#endif

#endif
