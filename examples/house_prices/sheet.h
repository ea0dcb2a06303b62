/* A CSV file as a spreadsheet saves it, read into cells of text. */
#ifndef HOUSE_PRICES_SHEET_H
#define HOUSE_PRICES_SHEET_H

#include "tensor.h"

enum { SHEET_MOST_COLUMNS = 2000 };

typedef struct {
    size_t first, count; /* of the sheet's cells */
    long line;           /* where it ends in the file */
} sheet_row;

typedef struct {
    const char *path;
    char separator;
    int columns;
    int64_t rows;      /* under the header */
    sheet_row *places; /* the header's, and then each row's */
    char **cells;
} sheet;

/* The header is the first row with a cell named `key`. What is above it, and empty rows, are left out. The
 * sheet is to be freed even if this fails. */
bool sheet_read(sheet *table, const char *path, const char *key);
void sheet_free(sheet *table);

/* Names match in any letter case. -1 if there is none. */
int sheet_find(const sheet *table, const char *name);
const char *sheet_name(const sheet *table, int column);
const char *sheet_cell(const sheet *table, int64_t row, int column);
/* Fails with the file, the line, the column and the cell's text, followed by `complaint`. */
bool sheet_refuse(const sheet *table, int64_t row, int column, const char *complaint);

#endif
