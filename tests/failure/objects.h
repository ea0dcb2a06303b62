/* Small objects of every kind, by name. */
#ifndef TESTS_FAILURE_OBJECTS_H
#define TESTS_FAILURE_OBJECTS_H

#include "recipe.h"

/* Each takes inputs whose sizes are 2. */
#define MODULE_WORDS                                                                                   \
    "linear sequential batch_norm container rnn gru lstm rnn_cell gru_cell lstm_cell attention layer " \
    "encoder"
#define OPTIM_WORDS "adam sgd rmsprop"
#define SCHEDULER_WORDS "step_lr cosine_lr sequential_lr"
#define DICT_WORDS "parameters no_names lists nested optim_state scheduler_state scaler_state"
#define DATASET_WORDS "columns no_rows subset folder"
#define SAMPLER_WORDS "in_order shuffled"
#define OTHER_OBJECT_WORDS "generator hook scaler loader"

/* Files for them, in the current folder. */
void write_fixtures(void);

/* One of the words above, or else as tensor_of. A dictionary with a shape or a fill has them in the entry
 * that its length aspect numbers. Optimizers and schedulers made in one scope belong together. */
void *object_of(const recipe *from);
/* Before that scope ends. */
void forget_objects(void);
tensor_optim *shared_optim(void);

/* float32, and 0.5 throughout. */
tensor_t *halves(tensor_dims shape);
tensor_t *decode_blank(const char *path, void *user);

#endif
