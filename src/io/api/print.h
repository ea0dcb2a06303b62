/* ---- Printing --------------------------------------------------------------------------------------------
 *
 * The text is PyTorch's repr in any locale, but for grad_fn, which names our call: grad_fn=<tensor_mul>. */
#ifndef TENSOR_IO_API_PRINT_H
#define TENSOR_IO_API_PRINT_H

#include "core/api/types.h"

#ifndef TENSOR_NO_STDIO
/* Writes it and a newline to stdout. Given NULL, shows the error; TENSOR_NONE is "None". */
TENSOR_API void tensor_print(const tensor_t *t);
#endif
/* Returns as snprintf does. */
TENSOR_API int tensor_snprint(char *buffer, size_t size, const tensor_t *t);

typedef struct {
    tensor_optional precision; /* digits after the point, up to 100: 4 */
    tensor_optional threshold; /* a tensor with more elements is summarised: 1000. INFINITY is allowed */
    tensor_optional edgeitems; /* what a summary shows at each end of an axis: 3 */
    tensor_optional sci_mode;  /* true or false; otherwise chosen from the values */
    int linewidth;             /* 80 */
} tensor_printoptions;

/* Sets all of them, for all threads: unlike in PyTorch, one that is left out returns to its default. */
TENSOR_API bool tensor_set_printoptions(const tensor_printoptions *options);
TENSOR_API tensor_printoptions tensor_get_printoptions(void);

#endif
