/* The file that Kaggle scores. */
#ifndef HOUSE_PRICES_SUBMISSION_H
#define HOUSE_PRICES_SUBMISSION_H

#include "sheet.h"

/* Writes each house's Id and its element of `prices`, which has shape [houses, 1]. */
bool submission_save(const char *path, const sheet *houses, const tensor_t *prices);

#endif
