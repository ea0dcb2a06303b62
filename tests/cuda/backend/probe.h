/* Stands between the library and whichever backend is installed, and notes the slots that are called. */
#ifndef BACKEND_PROBE_H
#define BACKEND_PROBE_H

#include <string>

/* Each is a list of names, which is empty when all is well. An elementwise op must be reached in every dtype
 * that the op list allows it. */
std::string empty_slots();
std::string unreached_slots();

/* Gives each tensor an allocation of exactly its size, so that the first byte past its end is out of bounds
 * to the emulator and to compute-sanitizer. Freeing it then waits for the device. */
void bypass_cache(bool bypasses);

#endif
