/* Asks the system how many cores this process may use. */
#include "base/cores.h"
#include "base/win32.h"

#if !defined(TENSOR_NO_THREADS) && !defined(_WIN32)
#include <fcntl.h>
#include <unistd.h>
#endif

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

#elif !defined(TENSOR_NO_THREADS) && defined(_WIN32)

/* Both masks are 0 for a process that spans several groups of processors. */
int tensor_machine_cores(void) {
    const unsigned short all_groups = 0xffff;
    tensor_win32_word allowed = 0, present = 0;
    if (!GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) || allowed == present)
        return (int)tensor_greater(1, GetActiveProcessorCount(all_groups));
    int cores = 0;
    for (; allowed; allowed &= allowed - 1)
        cores++;
    return (int)tensor_greater(1, cores);
}

#elif !defined(TENSOR_NO_THREADS) && defined(__APPLE__)

/* Under another name, because _POSIX_C_SOURCE hides both it and sysconf's name for the cores. */
extern int tensor_libc_sysctl(const char *name, void *value, size_t *bytes, void *new_value,
                              size_t new_bytes) __asm__("_sysctlbyname");

int tensor_machine_cores(void) {
    int cores = 1;
    size_t bytes = sizeof cores;
    return tensor_libc_sysctl("hw.activecpu", &cores, &bytes, NULL, 0) == 0 && cores > 1 ? cores : 1;
}

#elif !defined(TENSOR_NO_THREADS)

int tensor_machine_cores(void) {
    return (int)tensor_greater(1, sysconf(_SC_NPROCESSORS_ONLN));
}

#endif
