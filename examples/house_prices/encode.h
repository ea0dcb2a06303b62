/* From the cells of the two files to tensors. */
#ifndef HOUSE_PRICES_ENCODE_H
#define HOUSE_PRICES_ENCODE_H

#include "sheet.h"

#define ID_COLUMN "Id"
#define PRICE_COLUMN "SalePrice"

/* A float32 row for each house, those of `sold` first. A column of numbers is standardised over both files,
 * with 0 where one is missing. Any other becomes one column for each of its values, and one for missing. */
tensor_t *encode_features(const sheet *sold, const sheet *unsold);
/* float32, with shape [houses, 1]. */
tensor_t *encode_prices(const sheet *sold);

#endif
