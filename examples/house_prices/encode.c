#define _POSIX_C_SOURCE 200809L

#include "encode.h"
#include "../common/program.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_ELEMENTS = 1 << 26 }; /* of the features: 256 MiB */
static const char digits[] = "0123456789";

/* ---- Cells ---- */

/* "None" is not among these: it is a kind of masonry veneer. */
static bool is_missing(const char *cell) {
    static const char *const spellings[] = {"", "NA", "N/A", "#N/A", "NaN", "NULL"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
        if (strcasecmp(cell, spellings[i]) == 0) return true;
    return false;
}

/* NaN for anything but a plain decimal number that float32 can hold. */
static double plain_number(const char *cell) {
    char *end;
    double value = strtod(cell, &end);
    bool is_plain = end != cell && !*end && !cell[strspn(cell, "0123456789+-.eE")] && fabs(value) <= FLT_MAX;
    return is_plain ? value : NAN;
}

/* Also true of "8,450" and "$200", which must not pass for categories. */
static bool resembles_number(const char *cell) {
    bool has_letter = strpbrk(cell, "abcdfghijklmnopqrstuvwxyzABCDFGHIJKLMNOPQRSTUVWXYZ") != NULL;
    return strpbrk(cell, digits) && !has_letter;
}

/* Where the comma is the decimal sign, spreadsheets separate cells otherwise, and 8.450 is 8450. */
static bool may_be_thousands(const sheet *table, const char *cell) {
    cell += *cell == '-';
    size_t whole = strspn(cell, digits);
    return table->separator != ',' && whole >= 1 && whole <= 3 && *cell != '0' && cell[whole] == '.' &&
           strspn(cell + whole + 1, digits) == 3 && !cell[whole + 4];
}

/* A missing one is NaN. */
static bool read_number(const sheet *table, int64_t row, int column, double *value) {
    const char *cell = sheet_cell(table, row, column);
    *value = plain_number(cell);
    if (isnan(*value) && !is_missing(cell))
        return sheet_refuse(table, row, column, "is in a column of numbers: write it like 1234.5, or NA");
    return !may_be_thousands(table, cell) ||
           sheet_refuse(table, row, column,
                        "may mean thousands or a fraction: save with commas between cells");
}

/* ---- Columns ---- */

/* One column of both files, end to end. */
typedef struct {
    const sheet *tables[2];
    int columns[2];
    int64_t rows;
} field;

typedef struct {
    const sheet *table;
    int64_t row;
    int column;
} location;

static location locate(const field *source, int64_t row) {
    int file = row >= source->tables[0]->rows;
    return (location){source->tables[file], row - file * source->tables[0]->rows, source->columns[file]};
}

static const char *field_cell(const field *source, int64_t row) {
    location at = locate(source, row);
    return sheet_cell(at.table, at.row, at.column);
}

static bool holds_numbers(const field *source) {
    int64_t majority = 0;
    for (int64_t row = 0; row < source->rows; row++)
        if (!is_missing(field_cell(source, row)))
            majority += resembles_number(field_cell(source, row)) ? 1 : -1;
    return majority >= 0;
}

static tensor_t *standardised(const field *source) {
    tensor_t *values = tensor_empty(TENSOR_DIMS(source->rows, 1), TENSOR_FLOAT64);
    for (int64_t row = 0; values && row < source->rows; row++) {
        location at = locate(source, row);
        if (!read_number(at.table, at.row, at.column, (double *)tensor_data_ptr(values) + row)) return NULL;
    }
    tensor_t *known = tensor_masked_select(values, tensor_eq(values, values));
    tensor_t *scores = tensor_div(tensor_sub(values, tensor_mean(known)), tensor_std(known));
    return tensor_float(tensor_where(tensor_isfinite(scores), scores, tensor_scalar(0)));
}

static int compare_cells(const void *a, const void *b) {
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

/* Fills `categories` with the different values in order, and returns their number. */
static size_t list_categories(const field *source, const char **categories) {
    size_t known = 0, count = 0;
    for (int64_t row = 0; row < source->rows; row++)
        if (!is_missing(field_cell(source, row))) categories[known++] = field_cell(source, row);
    qsort(categories, known, sizeof *categories, compare_cells);
    for (size_t i = 0; i < known; i++)
        if (count == 0 || strcasecmp(categories[i], categories[count - 1]) != 0)
            categories[count++] = categories[i];
    return count;
}

static tensor_t *one_hot(const field *source, int64_t most_elements) {
    const char **categories = malloc((size_t)source->rows * sizeof *categories);
    if (!categories) return tensor_fail(TENSOR_ERROR_MEMORY, "out of memory");
    int64_t count = (int64_t)list_categories(source, categories);
    tensor_t *flags = NULL;
    if (source->rows * (count + 1) <= most_elements)
        flags = tensor_zeros(TENSOR_DIMS(source->rows, count + 1), TENSOR_FLOAT32);
    else
        fail(TENSOR_ERROR_FORMAT,
             "\"%s\" has %lld different values, which takes the features past %d elements",
             sheet_name(source->tables[0], source->columns[0]), (long long)count, MOST_ELEMENTS);
    for (int64_t row = 0; flags && row < source->rows; row++) {
        const char *cell = field_cell(source, row);
        const char **found = bsearch(&cell, categories, (size_t)count, sizeof *categories, compare_cells);
        tensor_set_at_(flags, TENSOR_DIMS(row, found ? found - categories : count), 1);
    }
    free(categories);
    return flags;
}

/* ---- Sheets ---- */

static bool is_feature(const char *name) {
    return *name && strcasecmp(name, ID_COLUMN) != 0 && strcasecmp(name, PRICE_COLUMN) != 0;
}

static bool starts_with_digit(const char *cell) {
    return strspn(cell, digits) > 0;
}

/* Where most Ids are numbers, a word among them heads a summary or a note. */
static bool check_ids(const sheet *table) {
    int ids = sheet_find(table, ID_COLUMN);
    int64_t numbers = 0;
    for (int64_t row = 0; row < table->rows; row++)
        numbers += starts_with_digit(sheet_cell(table, row, ids));
    for (int64_t row = 0; row < table->rows; row++) {
        const char *id = sheet_cell(table, row, ids);
        bool stands_out = 2 * numbers > table->rows && !starts_with_digit(id + (*id == '-'));
        if (stands_out || !*id || strcasecmp(id, "Total") == 0 || strcasecmp(id, ID_COLUMN) == 0)
            return sheet_refuse(table, row, ids,
                                "does not name a house: give it an Id like the others, or remove the row");
    }
    return true;
}

static bool check_sheet(const sheet *table, const sheet *other) {
    if (table->rows == 0) return fail(TENSOR_ERROR_FORMAT, "\"%s\" has no houses", table->path);
    for (int column = 0; column < table->columns; column++)
        if (is_feature(sheet_name(table, column)) && sheet_find(other, sheet_name(table, column)) < 0)
            return fail(TENSOR_ERROR_FORMAT, "\"%s\" has a column \"%s\", but \"%s\" does not", table->path,
                        sheet_name(table, column), other->path);
    return check_ids(table);
}

tensor_t *encode_features(const sheet *sold, const sheet *unsold) {
    if (!check_sheet(sold, unsold) || !check_sheet(unsold, sold)) return NULL;
    const char *names[SHEET_MOST_COLUMNS];
    size_t count = 0;
    for (int column = 0; column < sold->columns; column++)
        if (is_feature(sheet_name(sold, column))) names[count++] = sheet_name(sold, column);
    if (count == 0) fail(TENSOR_ERROR_FORMAT, "\"%s\" has no column that describes the houses", sold->path);
    /* So that the order of the files' columns does not matter. */
    qsort(names, count, sizeof *names, compare_cells);

    tensor_scope temporaries = tensor_scope_begin();
    tensor_t *pieces[SHEET_MOST_COLUMNS] = {NULL};
    int64_t rows = sold->rows + unsold->rows, room = MOST_ELEMENTS;
    for (size_t i = 0; i < count && !tensor_error(); i++) {
        field source = {{sold, unsold}, {sheet_find(sold, names[i]), sheet_find(unsold, names[i])}, rows};
        pieces[i] = holds_numbers(&source) ? standardised(&source) : one_hot(&source, room);
        room -= tensor_numel(pieces[i]);
    }
    return tensor_scope_return(temporaries, tensor_cat((tensor_list){count, pieces}, 1));
}

tensor_t *encode_prices(const sheet *sold) {
    int column = sheet_find(sold, PRICE_COLUMN);
    if (column < 0) {
        fail(TENSOR_ERROR_FORMAT, "\"%s\" has no column \"%s\": the training file comes first", sold->path,
             PRICE_COLUMN);
        return NULL;
    }
    tensor_t *prices = tensor_empty(TENSOR_DIMS(sold->rows, 1), TENSOR_FLOAT32);
    for (int64_t row = 0; row < sold->rows; row++) {
        double price;
        if (!read_number(sold, row, column, &price)) return NULL;
        if (!(price > 0) && !sheet_refuse(sold, row, column, "is not a price above 0")) return NULL;
        prices = tensor_set_at_(prices, TENSOR_DIMS(row, 0), price);
    }
    return prices;
}
