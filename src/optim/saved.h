/* What the states of optimizers, schedulers and scalers share. Each is a flat dictionary that names its kind
 * and layout in an entry such as "AdamW.version". docs/training.md gives the layouts. */
#ifndef TENSOR_OPTIM_SAVED_H
#define TENSOR_OPTIM_SAVED_H

#include "core/body.h"
#include "core/table.h"

/* Saved files must open for ever: a change to any layout raises this, and keeps a reader for each before. */
#define TENSOR_STATE_VERSION 1

/* A dictionary with only the version in it. */
TENSOR_PRIVATE tensor_dict *tensor_begin_state(const char *kind);
/* As 0-dim tensors on the CPU: float64 and int64. */
TENSOR_PRIVATE bool tensor_put_real(tensor_dict *state, const char *name, double value);
TENSOR_PRIVATE bool tensor_put_count(tensor_dict *state, const char *name, int64_t value);

/* It notes each name that is read, so that the rest can be refused. It lasts with the scope. */
typedef struct {
    const tensor_dict *state;
    tensor_dict *taken;
} tensor_state_reader;

/* Checks the kind and the version. */
TENSOR_PRIVATE bool tensor_begin_reading(tensor_state_reader *reader, const tensor_dict *state,
                                         const char *kind);
/* Each fails if the name is missing. A count is an int64 of at least 0, which may be the largest. */
TENSOR_PRIVATE const tensor_t *tensor_take_entry(tensor_state_reader *reader, const char *name,
                                                 const tensor_dims *shape);
TENSOR_PRIVATE bool tensor_take_real(tensor_state_reader *reader, const char *name, double *value);
TENSOR_PRIVATE bool tensor_take_count(tensor_state_reader *reader, const char *name, int64_t *value);
/* Fails if the state has a name that was not taken. */
TENSOR_PRIVATE bool tensor_finish_reading(const tensor_state_reader *reader);

#define TENSOR_GROUPS_SECTION "param_groups"
#define TENSOR_SLOTS_SECTION "state"

/* "state.3.step". */
typedef struct {
    char text[64];
} tensor_state_name;

TENSOR_PRIVATE const char *tensor_name_entry(tensor_state_name *name, const char *section, size_t number,
                                             const char *field);

#endif
