/* A loader's workers, which make the batches of an epoch ahead of their use. */
#ifndef TENSOR_DATA_CREW_H
#define TENSOR_DATA_CREW_H

#include "data/batch.h"

typedef struct tensor_crew tensor_crew;

/* For `epoch`, which outlives it and whose options give its size. No thread starts yet. NULL with an error.
 */
TENSOR_PRIVATE tensor_crew *tensor_crew_new(tensor_epoch *epoch);
TENSOR_PRIVATE void tensor_crew_free(tensor_crew *crew);

/* Waits for a batch. A crew at rest starts work at that one; after that the numbers are consecutive. */
TENSOR_PRIVATE void tensor_crew_take(tensor_crew *crew, int64_t number, tensor_outcome *outcome);
/* Joins the threads and drops what they made. Only then may the epoch change. */
TENSOR_PRIVATE void tensor_crew_rest(tensor_crew *crew);

#endif
