/* Makes an x86-64 CPU pass for a Skylake server or for AMD's Zen 3, as POSE_AS_SKYLAKE is 1 or 0. So the
 * paths that tensor_machine_traits chooses between are all tested on any machine. The instruction sets stay
 * as they are.
 */
#ifndef POSE_H
#define POSE_H

#if defined(POSE_AS_SKYLAKE) && defined(__x86_64__)
#include <cpuid.h>

static int posed_cpuid(unsigned leaf, unsigned part, unsigned *eax, unsigned *ebx, unsigned *ecx,
                       unsigned *edx) {
    int exists = __get_cpuid_count(leaf, part, eax, ebx, ecx, edx);
    if (leaf == 1) *eax = POSE_AS_SKYLAKE ? 0x50654 : 0xa00f11;
    if (leaf == 0x80000006) *ecx = 512 << 16; /* the L2 cache, in KiB */
    if (leaf == 4) {
        /* An L2 cache of 1024 sets and 16 ways, or nothing. */
        *eax = POSE_AS_SKYLAKE ? 2 << 5 | 3 : 0;
        *ebx = 15 << 22 | 63;
        *ecx = 1023;
    }
    return exists;
}

#define __get_cpuid_count posed_cpuid /* NOLINT(bugprone-reserved-identifier) */
#endif

#endif
