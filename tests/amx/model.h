/* A software model of AMX, written from Intel's Software Developer's Manual. On a CPU without tiles each of
 * their instructions raises SIGILL, and the model then decodes it and does its work. So the code under test
 * is the library's own machine code. x86-64 Linux only. */
#ifndef TESTS_AMX_MODEL_H
#define TESTS_AMX_MODEL_H

#include <stdbool.h>

/* False if this CPU runs the instructions itself, so that the model would never see them. */
bool amx_model_install(void);

/* Why a CPU would have faulted since the last call, or NULL. The model skips such an instruction. */
const char *amx_model_take_fault(void);
/* The threads that have configured their tiles and not released them. */
int amx_model_holders(void);
/* The TDPBF16PS instructions so far. */
long amx_model_products(void);

#endif
