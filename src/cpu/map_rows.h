/* The layouts in which an elementwise op does better than by one run at a time. Each function is false, with
 * nothing done, for any other. */
#ifndef TENSOR_CPU_MAP_ROWS_H
#define TENSOR_CPU_MAP_ROWS_H

#include "cpu/map_runs.h"

/* Rows that are short, or that each have one number of their own. */
TENSOR_PRIVATE bool tensor_map_by_rows(tensor_map_job *job, int64_t grain);
/* An input that is transposed against the result. */
TENSOR_PRIVATE bool tensor_map_across(tensor_map_job *job, int64_t grain);

#endif
