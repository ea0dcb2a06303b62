/* What the emulator offers beyond CUDA's own names: settings for tests, and the entry points behind the
 * stand-in headers. docs/cuda-testing.md says what is emulated and what is not. */
#ifndef EMULATOR_H
#define EMULATOR_H

#include <stddef.h>
#include <stdint.h>

namespace emulator {

/* ---- For tests ---- */

/* After this, the next `after` calls of cudaMalloc succeed and all later ones fail; -1 ends that. */
void fail_allocation(long after);
/* Counts since the program began. A synchronisation is any call that makes the host wait. */
struct statistics {
    long allocations, launches, synchronizations;
};
statistics counted();

/* ---- For the stand-in headers ---- */

/* Reports what would be undefined on a card, and aborts. */
[[noreturn]] __attribute__((format(printf, 1, 2))) void fault(const char *format, ...);

/* Faults unless the bytes lie in one allocation that the running device can reach. */
void require_device_bytes(const void *data, size_t bytes, const char *what);

/* Waits for the whole block. */
void meet_block(int line);

/* Waits for the lanes of `mask`, each of which offers a value. */
struct exchange {
    uint64_t value;  /* that of lane `source`, or garbage if that lane took no part */
    unsigned ballot; /* the lanes whose value is not 0 */
};
exchange meet_warp(unsigned mask, uint64_t value, int source);
int lane();

/* Accesses between these two calls are atomic, and so race with none of their kind. */
void begin_atomic();
void end_atomic();

} // namespace emulator

#endif
