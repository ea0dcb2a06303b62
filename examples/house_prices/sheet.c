#define _POSIX_C_SOURCE 200809L

#include "sheet.h"
#include "../common/program.h"

#include <csv.h>
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_MEBIBYTES = 16 };
static const char separators[] = ",;\t|";
static const char byte_order_mark[] = "\xEF\xBB\xBF";

/* ---- Text ---- */

static bool check_utf8(const char *path, char *text, size_t size) {
    iconv_t decoder = iconv_open("UTF-8", "UTF-8");
    if ((intptr_t)decoder == -1) return fail(TENSOR_ERROR_IO, "cannot decode UTF-8: %s", strerror(errno));
    char *next = text;
    for (size_t left = strlen(text); left > 0;) {
        char decoded[4096], *end = decoded;
        size_t room = sizeof decoded;
        if (iconv(decoder, &next, &left, &end, &room) == (size_t)-1 && errno != E2BIG) break;
    }
    iconv_close(decoder);
    return next == text + size ||
           fail(TENSOR_ERROR_FORMAT, "\"%s\" is not UTF-8 text at byte %td: save it as \"CSV UTF-8\"", path,
                next - text + 1);
}

static char *read_text(const char *path) {
    const size_t limit = (size_t)MOST_MEBIBYTES << 20;
    char *text = malloc(limit + 2);
    FILE *file = text ? fopen(path, "rb") : NULL;
    size_t size = file ? fread(text, 1, limit + 1, file) : 0;
    bool is_read = file && !ferror(file);
    if (!is_read) fail(TENSOR_ERROR_IO, "cannot read \"%s\": %s", path, strerror(errno));
    if (file) fclose(file);
    if (is_read && size > limit)
        is_read = fail(TENSOR_ERROR_FORMAT, "\"%s\" is over %d MiB", path, MOST_MEBIBYTES);
    if (is_read) text[size] = '\0';
    if (is_read && check_utf8(path, text, size)) return text;
    free(text);
    return NULL;
}

/* ---- Cells ---- */

typedef struct {
    sheet *table;
    const char *key;
    size_t cells, row_start; /* the row being read is those from `row_start` on */
    long line;
    bool has_failed;
} reader;

/* Arrays double when their count reaches a power of two. */
static void *with_room(void *items, size_t count, size_t item_bytes) {
    return count & (count - 1) ? items : realloc(items, (2 * count + 1) * item_bytes);
}

static void take_cell(void *text, size_t length, void *context) {
    reader *state = context;
    char **cells = state->has_failed ? NULL : with_room(state->table->cells, state->cells, sizeof *cells);
    if (cells) state->table->cells = cells;
    /* libcsv trims only the cells that have no quotes. */
    const char *start = (const char *)text + strspn(text, " \t");
    for (length -= (size_t)(start - (char *)text); length > 0 && strchr(" \t", start[length - 1]);)
        length--;
    char *cell = cells ? strndup(start, length) : NULL;
    if (cell) cells[state->cells++] = cell;
    state->has_failed = !cell;
}

static void drop_row(reader *state) {
    while (state->cells > state->row_start)
        free(state->table->cells[--state->cells]);
}

static void take_row(int terminator, void *context) {
    (void)terminator;
    reader *state = context;
    sheet *table = state->table;
    bool is_wanted = false;
    for (size_t i = state->row_start; i < state->cells; i++)
        is_wanted |= table->places ? *table->cells[i] != '\0' : strcasecmp(table->cells[i], state->key) == 0;
    size_t count = table->places ? (size_t)table->rows + 1 : 0;
    sheet_row *places = is_wanted ? with_room(table->places, count, sizeof *places) : NULL;
    if (!places) {
        state->has_failed |= is_wanted;
        drop_row(state);
        return;
    }
    places[count] = (sheet_row){state->row_start, state->cells - state->row_start, state->line};
    table->places = places;
    table->rows = (int64_t)count;
    state->row_start = state->cells;
}

/* Feeds libcsv a line at a time, to know where each row is. Returns libcsv's status, and in *line how far it
 * came. */
static int parse(sheet *table, const char *text, const char *key, long *line) {
    struct csv_parser parser;
    if (csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL) != 0) return CSV_ENOMEM;
    csv_set_delim(&parser, (unsigned char)table->separator);
    reader state = {.table = table, .key = key};
    for (size_t length; *text && csv_error(&parser) == CSV_SUCCESS; text += length) {
        length = strcspn(text, "\r\n");
        length += strncmp(text + length, "\r\n", 2) == 0 ? 2 : text[length] != '\0';
        state.line++;
        csv_parse(&parser, text, length, take_cell, take_row, &state);
    }
    if (csv_error(&parser) == CSV_SUCCESS && csv_fini(&parser, take_cell, take_row, &state) != 0)
        parser.status = CSV_EPARSE;
    int status = state.has_failed ? CSV_ENOMEM : csv_error(&parser);
    csv_free(&parser);
    drop_row(&state);
    *line = state.line;
    return status;
}

/* ---- Columns ---- */

/* Spreadsheets may add empty cells after the last column. */
static size_t filled_cells(const sheet *table, const sheet_row *place) {
    size_t count = place->count;
    while (!*table->cells[place->first + count - 1])
        count--;
    return count;
}

static bool check_columns(sheet *table) {
    size_t columns = filled_cells(table, table->places);
    if (columns > SHEET_MOST_COLUMNS)
        return fail(TENSOR_ERROR_FORMAT, "\"%s\" has over %d columns", table->path, SHEET_MOST_COLUMNS);
    table->columns = (int)columns;
    for (const sheet_row *place = table->places + 1; place <= table->places + table->rows; place++)
        if (place->count < columns || filled_cells(table, place) > columns)
            return fail(TENSOR_ERROR_FORMAT, "\"%s\", line %ld has %zu cells, but the header has %zu",
                        table->path, place->line, place->count, columns);
    for (int column = 0; column < table->columns; column++) {
        const char *name = sheet_name(table, column);
        if (*name && sheet_find(table, name) != column)
            return fail(TENSOR_ERROR_FORMAT, "\"%s\" has two columns named \"%s\"", table->path, name);
        for (int64_t row = 0; !*name && row < table->rows; row++)
            if (*sheet_cell(table, row, column)) return sheet_refuse(table, row, column, "has no heading");
    }
    return true;
}

/* The separator is the one under which the header appears. */
static bool parse_with_any_separator(sheet *table, const char *text, const char *key) {
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0) text += strlen(byte_order_mark);
    for (const char *separator = separators; *separator; separator++) {
        sheet_free(table);
        table->separator = *separator;
        long line = 0;
        int status = parse(table, text, key, &line);
        if (status != CSV_SUCCESS && status != CSV_EPARSE) return fail(TENSOR_ERROR_MEMORY, "out of memory");
        if (!table->places || table->places->count < 2) continue;
        if (status == CSV_SUCCESS) return check_columns(table);
        return fail(TENSOR_ERROR_FORMAT,
                    "\"%s\": a quotation mark is out of place or never closed, in lines %ld to %ld",
                    table->path, table->places[table->rows].line + 1, line);
    }
    return fail(TENSOR_ERROR_FORMAT,
                "\"%s\" has no header with \"%s\" and other names between commas, semicolons, tabs or bars",
                table->path, key);
}

bool sheet_read(sheet *table, const char *path, const char *key) {
    *table = (sheet){.path = path};
    char *text = read_text(path);
    bool is_read = text && parse_with_any_separator(table, text, key);
    free(text);
    return is_read;
}

void sheet_free(sheet *table) {
    const sheet_row *last = table->places ? &table->places[table->rows] : NULL;
    for (size_t i = 0; last && i < last->first + last->count; i++)
        free(table->cells[i]);
    free(table->cells);
    free(table->places);
    table->cells = NULL;
    table->places = NULL;
    table->rows = table->columns = 0;
}

int sheet_find(const sheet *table, const char *name) {
    for (int column = 0; column < table->columns; column++)
        if (strcasecmp(sheet_name(table, column), name) == 0) return column;
    return -1;
}

const char *sheet_name(const sheet *table, int column) {
    return table->cells[column];
}

const char *sheet_cell(const sheet *table, int64_t row, int column) {
    return table->cells[table->places[row + 1].first + (size_t)column];
}

bool sheet_refuse(const sheet *table, int64_t row, int column, const char *complaint) {
    return fail(TENSOR_ERROR_FORMAT, "\"%s\", line %ld, column %d (%.80s): \"%.80s\" %s", table->path,
                table->places[row + 1].line, column + 1, sheet_name(table, column),
                sheet_cell(table, row, column), complaint);
}
