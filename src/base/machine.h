/* The instructions that this machine offers, and the traits that kernels are tuned by. */
#ifndef TENSOR_BASE_MACHINE_H
#define TENSOR_BASE_MACHINE_H

#include "base/platform.h"

#if defined(__GNUC__) && defined(__AARCH64EL__) && defined(__ARM_NEON) && !defined(TENSOR_NO_SIMD)
#define TENSOR_NEON_KERNELS
#endif

/* A compiler that has the header of an instruction can also assemble it. */
#if defined(TENSOR_X86_KERNELS) && defined(__has_include)
#if __has_include(<avx512bf16intrin.h>)
#define TENSOR_PAIR_KERNELS
#endif
#endif

typedef enum {
    TENSOR_ISA_GENERIC,
    TENSOR_ISA_AVX2,   /* with FMA, F16C, BMI1 and BMI2 */
    TENSOR_ISA_AVX512, /* F, DQ, BW and VL */
    TENSOR_ISA_COUNT,
    TENSOR_ISA_NEON = TENSOR_ISA_AVX2 /* no build has both */
} tensor_isa;

/* What a machine may have beyond TENSOR_ISA_AVX512. Each implies those before it. */
typedef enum {
    TENSOR_FEATURE_BF16, /* AVX-512's conversions and dot products of bfloat16 */
    TENSOR_FEATURE_AMX   /* tiles, and their products of bfloat16 */
} tensor_feature;

/* The best that the CPU, the system, the build and TENSOR_CPU_CAPABILITY all allow. */
TENSOR_PRIVATE tensor_isa tensor_machine_isa(void);
/* Whether they all allow a feature. The first question about AMX has Linux enlarge the signal frames of the
 * whole process, so ask it only when there is work for the tiles. */
TENSOR_PRIVATE bool tensor_machine_has(tensor_feature feature);

/* The L2 cache of AMD's cores up to Zen 3, and no less than that of Intel's desktops of the time. */
#define TENSOR_SMALL_CACHE_BYTES (512 << 10)

/* How a processor differs from others with the same instructions. */
typedef struct {
    int32_t cache_bytes;        /* the size of one core's L2 cache */
    bool wide_division_is_slow; /* 512 bits take longer than twice 256 */
    bool sharing_is_slow;       /* cores may be on different dies, and wait long for each other's lines */
    /* A result that is written in order goes faster through the caches than past them, unless it takes this
     * much with its inputs. */
    int64_t least_bypass_bytes;
} tensor_cpu_traits;

TENSOR_PRIVATE tensor_cpu_traits tensor_machine_traits(void);

#endif
