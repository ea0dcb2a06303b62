/* ==== The implementation: every part, layer by layer. Nothing below is public. ======================== */

/* clang-format off */
/* base */

/* core */

/* core: dictionaries */
#include "core/table.c"
#include "core/dict.c"

/* cpu: vectors, casts and copies */
#include "cpu/convert.c"
#include "cpu/copy.c"

/* cpu: elementwise */

/* cpu: reductions and ordering */

/* cpu: products */

/* cpu: indexing */

/* cpu: sequences and random numbers */

/* cpu: fused kernels */

/* autograd */

/* ops: recording, copies and views */

/* ops: creation */

/* ops: elementwise */

/* ops: reductions and ordering */

/* ops: products */

/* ops: joining and indexing */

/* io */

/* nn and optim */

/* clang-format on */
