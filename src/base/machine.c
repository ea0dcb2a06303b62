/* Asks the CPU and the system what they offer. */
#include "base/machine.h"
#include "base/api/runtime.h"

#ifdef TENSOR_X86_KERNELS
#include <cpuid.h>
#endif
#ifndef TENSOR_NO_THREADS
#include <fcntl.h>
#include <unistd.h>
#endif

static const char *const tensor_isa_names[TENSOR_ISA_COUNT] = {"generic", "avx2", "avx512"};

#ifdef TENSOR_X86_KERNELS
static bool tensor_has_all(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

static tensor_isa tensor_detect_isa(void) {
    const unsigned ymm_state = 0x06;
    const unsigned zmm_state = 0xe6;
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) ||
        !tensor_has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
        return TENSOR_ISA_GENERIC;
    /* The system, too, has to save the wide registers. */
    unsigned saved = 0;
    __asm__("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
    if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) || !tensor_has_all(saved, ymm_state) ||
        !tensor_has_all(ebx, bit_AVX2 | bit_BMI | bit_BMI2))
        return TENSOR_ISA_GENERIC;
    bool has_avx512 = tensor_has_all(saved, zmm_state) &&
                      tensor_has_all(ebx, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | (unsigned)bit_AVX512VL);
    return has_avx512 ? TENSOR_ISA_AVX512 : TENSOR_ISA_AVX2;
}
#else
static tensor_isa tensor_detect_isa(void) {
    return TENSOR_ISA_GENERIC;
}
#endif

static TENSOR_COLD int tensor_choose_isa(void) {
    int best = (int)tensor_detect_isa();
    const char *wanted = getenv("TENSOR_CPU_CAPABILITY");
    for (int isa = 0; wanted && isa < best; isa++)
        if (strcmp(wanted, tensor_isa_names[isa]) == 0) return isa;
    return best;
}

tensor_isa tensor_machine_isa(void) {
    static int chosen = -1;
    int isa = TENSOR_ATOMIC_LOAD(&chosen);
    if (TENSOR_LIKELY(isa >= 0)) return (tensor_isa)isa;
    isa = tensor_choose_isa();
    TENSOR_ATOMIC_STORE(&chosen, isa);
    return (tensor_isa)isa;
}

const char *tensor_cpu_capability(void) {
    return tensor_isa_names[tensor_machine_isa()];
}

#if !defined(TENSOR_NO_THREADS) && defined(__linux__) && defined(__GNUC__)

/* Under another name, because only _GNU_SOURCE shows the real declaration. */
extern int tensor_libc_getaffinity(int process, size_t bytes, void *mask) __asm__("sched_getaffinity");

static int64_t tensor_affinity_cores(void) {
    unsigned long mask[128] = {0};
    if (tensor_libc_getaffinity(0, sizeof mask, mask) != 0) return sysconf(_SC_NPROCESSORS_ONLN);
    int64_t cores = 0;
    for (size_t word = 0; word < TENSOR_COUNT_OF(mask); word++)
        cores += __builtin_popcountl(mask[word]);
    return cores;
}

/* A missing file reads as empty. */
static char *tensor_read_system_file(const char *path, char *text, size_t size) {
    int file = open(path, O_RDONLY);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0) close(file);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

/* No quota is written as "max" or -1. */
static int64_t tensor_quota_cores(int64_t quota, int64_t period) {
    return quota > 0 && period > 0 ? tensor_divide_up(quota, period) : INT_MAX;
}

static int64_t tensor_cgroup1_cores(void) {
    char text[64];
    int64_t quota =
        strtol(tensor_read_system_file("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", text, sizeof text), NULL, 10);
    int64_t period =
        strtol(tensor_read_system_file("/sys/fs/cgroup/cpu/cpu.cfs_period_us", text, sizeof text), NULL, 10);
    return tensor_quota_cores(quota, period);
}

/* The tightest quota from this process's own group up to the root. */
static int64_t tensor_cgroup2_cores(void) {
    char groups[1024];
    char *group = strstr(tensor_read_system_file("/proc/self/cgroup", groups, sizeof groups), "0::/");
    if (!group) return INT_MAX;
    group += strlen("0::");
    group[strcspn(group, "\n")] = '\0';

    int64_t cores = INT_MAX;
    for (;;) {
        char path[sizeof groups + 32];
        char text[64];
        char *period = NULL;
        (void)snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.max", group);
        int64_t quota = strtol(tensor_read_system_file(path, text, sizeof text), &period, 10);
        cores = tensor_lesser(cores, tensor_quota_cores(quota, strtol(period, NULL, 10)));
        char *last = strrchr(group, '/');
        if (!last) return cores;
        *last = '\0';
    }
}

int tensor_machine_cores(void) {
    int64_t quota = tensor_lesser(tensor_cgroup1_cores(), tensor_cgroup2_cores());
    return (int)tensor_greater(1, tensor_lesser(tensor_affinity_cores(), quota));
}

#elif !defined(TENSOR_NO_THREADS)

int tensor_machine_cores(void) {
    return (int)tensor_greater(1, sysconf(_SC_NPROCESSORS_ONLN));
}

#endif
