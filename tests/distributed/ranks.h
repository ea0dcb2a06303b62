/* Suites that run in several processes. Define _POSIX_C_SOURCE as 200809L before any include. */
#ifndef TESTS_DISTRIBUTED_RANKS_H
#define TESTS_DISTRIBUTED_RANKS_H

#define TENSOR_MPI
#include "support.h"

#include <unistd.h>

#define RANK (tensor_distributed_get_rank())

/* Starts this program again under mpirun, unless it is there already. A failure in any rank fails them all.
 */
static inline void run_in_processes(const char *count, char *program) {
    if (getenv("OMPI_COMM_WORLD_SIZE")) return;
    unsetenv("TENSOR_NUM_THREADS");
    execlp("mpirun", "mpirun", "-n", count, program, (char *)NULL);
    perror("mpirun");
    exit(EXIT_FAILURE);
}

#define TEST_PROGRAM_IN_PROCESSES(count, suite) \
    GREATEST_MAIN_DEFS();                       \
    int main(int argc, char **argv) {           \
        run_in_processes(#count, argv[0]);      \
        GREATEST_MAIN_BEGIN();                  \
        RUN_SUITE(suite);                       \
        GREATEST_MAIN_END();                    \
    }

#endif
