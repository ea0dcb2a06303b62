/* Asks the CPU and the system which instructions may run. The answer is a rung of one ladder: first the
 * instruction sets, then the features. It also asks the CPU for its traits. */
#include "base/machine.h"
#include "base/api/runtime.h"

#define TENSOR_FEATURE_RUNG(feature) ((int)TENSOR_ISA_COUNT + (int)(feature))
/* The smallest L2 cache of any recent core, which stands in where the CPU does not tell. */
#define TENSOR_LEAST_CACHE_BYTES (256 << 10)
/* Up to Zen 3, a die's cores together bypass hardly faster than one. It pays once its L3 cache, of 32 MiB, is
 * well outgrown. */
#define TENSOR_EARLY_ZEN_BYPASS_BYTES (40 << 20)

#ifdef TENSOR_X86_KERNELS
#include <cpuid.h>

static const char *const tensor_rung_names[] = {"generic", "avx2", "avx512", "avx512_bf16", "amx"};

typedef struct {
    unsigned eax, ebx, ecx, edx;
} tensor_cpu_leaf;

/* A leaf that the CPU lacks is all zeros. */
static tensor_cpu_leaf tensor_read_cpu_leaf(unsigned number, unsigned part) {
    tensor_cpu_leaf leaf = TENSOR_ZEROED;
    (void)__get_cpuid_count(number, part, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
    return leaf;
}

static bool tensor_has_all(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

/* `saved` has the registers that the system saves. Some virtual machines claim AMX but list no palette of
 * tiles, and fault on the first instruction. */
static bool tensor_has_tiles(unsigned saved) {
    const unsigned tile_state = 0x60000, palettes_leaf = 0x1d;
    const unsigned amx_bf16 = 1u << 22, amx_tile = 1u << 24; /* which gcc and clang name differently */
    return tensor_has_all(saved, tile_state) &&
           tensor_has_all(tensor_read_cpu_leaf(7, 0).edx, amx_bf16 | amx_tile) &&
           tensor_read_cpu_leaf(palettes_leaf, 0).eax >= 1;
}

static int tensor_detect_rung(void) {
    const unsigned ymm_state = 0x06, zmm_state = 0xe6;
    const unsigned avx512 = bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | (unsigned)bit_AVX512VL;
    if (!tensor_has_all(tensor_read_cpu_leaf(1, 0).ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
        return TENSOR_ISA_GENERIC;
    /* The system, too, has to save the wide registers. */
    unsigned saved = 0, unused = 0;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
    tensor_cpu_leaf extended = tensor_read_cpu_leaf(7, 0);
    if (!tensor_has_all(saved, ymm_state) || !tensor_has_all(extended.ebx, bit_AVX2 | bit_BMI | bit_BMI2))
        return TENSOR_ISA_GENERIC;
    if (!tensor_has_all(saved, zmm_state) || !tensor_has_all(extended.ebx, avx512)) return TENSOR_ISA_AVX2;
#ifndef TENSOR_PAIR_KERNELS
    return TENSOR_ISA_AVX512;
#endif
    if (!tensor_has_all(tensor_read_cpu_leaf(7, 1).eax, bit_AVX512BF16)) return TENSOR_ISA_AVX512;
    return TENSOR_FEATURE_RUNG(tensor_has_tiles(saved) ? TENSOR_FEATURE_AMX : TENSOR_FEATURE_BF16);
}

/* Intel describes each cache in a part of leaf 4, which AMD leaves empty. */
static int tensor_intel_core_cache_bytes(void) {
    const unsigned most_parts = 8;
    for (unsigned part = 0; part < most_parts; part++) {
        tensor_cpu_leaf cache = tensor_read_cpu_leaf(4, part);
        unsigned level = cache.eax >> 5 & 7, ways = (cache.ebx >> 22) + 1, sets = cache.ecx + 1;
        if (level == 2) return (int)(ways * sets * TENSOR_CACHE_LINE);
    }
    return 0;
}

/* What the traits follow from, in one word for atomic steps: the cache's size, with these in its low bits. */
enum { TENSOR_MADE_BY_INTEL = 1, TENSOR_SKYLAKE_SERVER = 2 };

/* Both makers have the extended leaf, but there Skylake's servers claim a quarter of their size. Cascade Lake
 * and Cooper Lake share their model number. */
static TENSOR_COLD int tensor_identify_cpu(void) {
    const unsigned family_and_model = 0x0fff0ff0, skylake_server = 0x00050650;
    int bytes = tensor_intel_core_cache_bytes(), kind = bytes ? TENSOR_MADE_BY_INTEL : 0;
    if (!bytes) bytes = (int)(tensor_read_cpu_leaf(0x80000006u, 0).ecx >> 16 << 10);
    if ((tensor_read_cpu_leaf(1, 0).eax & family_and_model) == skylake_server) kind |= TENSOR_SKYLAKE_SERVER;
    return (int)tensor_greater(bytes, TENSOR_LEAST_CACHE_BYTES) | kind;
}
#elif defined(TENSOR_NEON_KERNELS)
static const char *const tensor_rung_names[] = {"generic", "neon"};

static int tensor_detect_rung(void) {
    return TENSOR_ISA_NEON;
}
#else
static const char *const tensor_rung_names[] = {"generic"};

static int tensor_detect_rung(void) {
    return TENSOR_ISA_GENERIC;
}
#endif

#if defined(TENSOR_X86_KERNELS) && defined(__linux__)
/* Linux ends a process that touches the tiles without leave, and refuses leave if a signal stack is too small
 * for them. This is arch_prctl(ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA), which libc does not declare. */
static bool tensor_request_tiles(void) {
    const long arch_prctl = 158, request_permission = 0x1023, tile_data = 18;
    long status = 0;
    __asm__ volatile("syscall"
                     : "=a"(status)
                     : "a"(arch_prctl), "D"(request_permission), "S"(tile_data)
                     : "rcx", "r11", "memory");
    return status == 0;
}
#else
static bool tensor_request_tiles(void) {
    return true;
}
#endif

static TENSOR_COLD int tensor_choose_rung(void) {
    int best = tensor_detect_rung();
    const char *wanted = getenv("TENSOR_CPU_CAPABILITY");
    for (int rung = 0; wanted && rung < best; rung++)
        if (strcmp(wanted, tensor_rung_names[rung]) == 0) return rung;
    return best;
}

TENSOR_INLINE int tensor_machine_rung(void) {
    static int chosen = -1;
    int rung = TENSOR_ATOMIC_LOAD(&chosen);
    if (TENSOR_LIKELY(rung >= 0)) return rung;
    rung = tensor_choose_rung();
    TENSOR_ATOMIC_STORE(&chosen, rung);
    return rung;
}

tensor_isa tensor_machine_isa(void) {
    return (tensor_isa)tensor_lesser(tensor_machine_rung(), TENSOR_ISA_AVX512);
}

bool tensor_machine_has(tensor_feature feature) {
    static int tiles_granted = -1;
    if (tensor_machine_rung() < TENSOR_FEATURE_RUNG(feature)) return false;
    if (feature != TENSOR_FEATURE_AMX) return true;
    if (TENSOR_ATOMIC_LOAD(&tiles_granted) < 0) TENSOR_ATOMIC_STORE(&tiles_granted, tensor_request_tiles());
    return TENSOR_ATOMIC_LOAD(&tiles_granted) != 0;
}

tensor_cpu_traits tensor_machine_traits(void) {
    tensor_cpu_traits traits = {TENSOR_LEAST_CACHE_BYTES, false, false, 0};
#ifdef TENSOR_X86_KERNELS
    /* Asking takes microseconds in a virtual machine. The first answer stands, as cores may differ. */
    static int known;
    int word = TENSOR_ATOMIC_LOAD(&known);
    if (word == 0) {
        TENSOR_ATOMIC_REPLACE(&known, &word, tensor_identify_cpu());
        word = TENSOR_ATOMIC_LOAD(&known);
    }
    traits.cache_bytes = word & -TENSOR_CACHE_LINE;
    traits.wide_division_is_slow = (word & TENSOR_MADE_BY_INTEL) != 0;
    if (word & TENSOR_SKYLAKE_SERVER) traits.least_bypass_bytes = INT64_MAX;
    if (!(word & TENSOR_MADE_BY_INTEL) && traits.cache_bytes <= TENSOR_SMALL_CACHE_BYTES) {
        traits.least_bypass_bytes = TENSOR_EARLY_ZEN_BYPASS_BYTES;
        traits.sharing_is_slow = true;
    }
#endif
    return traits;
}

const char *tensor_cpu_capability(void) {
    return tensor_rung_names[tensor_machine_isa()];
}
