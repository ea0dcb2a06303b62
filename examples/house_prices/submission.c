#include "submission.h"
#include "../common/program.h"
#include "encode.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

/* Spreadsheets run a cell that starts like a formula, quoted or not, unless an apostrophe goes before it. */
static void write_id(FILE *file, const char *id) {
    size_t length = strlen(id), sign = *id == '-';
    if (length > sign && strspn(id + sign, "0123456789") == length - sign) {
        fputs(id, file);
        return;
    }
    char *text = malloc(length + 2);
    if (text)
        csv_fwrite(file, text, (size_t)sprintf(text, "%s%s", strchr("=+-@\t\r\n", *id) ? "'" : "", id));
    else
        fail(TENSOR_ERROR_MEMORY, "out of memory");
    free(text);
}

bool submission_save(const char *path, const sheet *houses, const tensor_t *prices) {
    FILE *file = prices ? output_open(path) : NULL;
    if (!file) return false;
    fputs(ID_COLUMN "," PRICE_COLUMN "\n", file);
    int ids = sheet_find(houses, ID_COLUMN);
    for (int64_t row = 0; row < houses->rows; row++) {
        write_id(file, sheet_cell(houses, row, ids));
        fprintf(file, ",%.2f\n", tensor_at(prices, TENSOR_DIMS(row, 0)));
    }
    return output_close(file, path) && !tensor_error();
}
