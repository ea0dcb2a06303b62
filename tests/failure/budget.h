/* An allocator that has a cap, counts its bytes, and fails when it is told to. */
#ifndef TESTS_FAILURE_BUDGET_H
#define TESTS_FAILURE_BUDGET_H

#include "tensor.h"

/* Installs it, with nothing cached, so that every allocation reaches it. No object may be alive. */
void use_budget(size_t cap);
tensor_allocator budget_allocator(void);
size_t bytes_in_use(void);

/* Memory may run out for good. Or one request may fail and the next succeed, which shows up a failure that
 * the code passes over. */
typedef enum { FAIL_FROM_THERE_ON, FAIL_ONLY_THAT } shortage;

/* Fails allocation `number`, counted from 0, among those that follow. */
void begin_shortage(long number, shortage kind);
/* Whether that allocation was reached. */
bool end_shortage(void);

#endif
