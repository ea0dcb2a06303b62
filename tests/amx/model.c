/* The five kinds of tile instruction that the library uses, for palette 1. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for the names of the saved registers */
#include "model.h"

#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#define ATOMIC_ADD(counter, amount) __atomic_add_fetch(&(counter), amount, __ATOMIC_SEQ_CST)

enum { TILES = 8, MOST_ROWS = 16, MOST_ROW_BYTES = 64 };

typedef struct {
    int rows, row_bytes;
    uint8_t data[MOST_ROWS][MOST_ROW_BYTES];
} tile;

static __thread tile tiles[TILES];
static __thread bool is_configured;
static const char *fault;
static int holders;
static long instructions, products;

static bool require(bool condition, const char *otherwise) {
    if (!condition) __atomic_store_n(&fault, otherwise, __ATOMIC_SEQ_CST);
    return condition;
}

/* ---- The instructions ---- */

static void release(void) {
    ATOMIC_ADD(holders, -is_configured);
    is_configured = false;
    memset(tiles, 0, sizeof tiles);
}

static void configure(const uint8_t *bytes) {
    release();
    if (bytes[0] == 0) return;
    bool is_legal = require(bytes[0] == 1, "no such palette") && require(bytes[1] == 0, "a start row is set");
    for (int at = 2; at < 64; at++)
        if (at < 16 || (at >= 32 && at < 48) || at >= 56)
            is_legal &= require(bytes[at] == 0, "a reserved byte is set");
    for (int i = 0; i < TILES; i++) {
        tiles[i].row_bytes = bytes[16 + 2 * i] | bytes[17 + 2 * i] << 8;
        tiles[i].rows = bytes[48 + i];
        is_legal &= require(tiles[i].rows <= MOST_ROWS && tiles[i].row_bytes <= MOST_ROW_BYTES &&
                                (tiles[i].rows == 0) == (tiles[i].row_bytes == 0),
                            "a shape is outside the palette");
    }
    is_configured = is_legal;
    ATOMIC_ADD(holders, is_configured);
}

static bool is_usable(int name) {
    return require(is_configured, "this thread has not configured its tiles") &&
           require(name < TILES && tiles[name].rows > 0, "no such tile") &&
           require(tiles[name].row_bytes % 4 == 0, "a row is not whole words");
}

static void transfer(tile *t, uint8_t *memory, int64_t stride, bool stores) {
    for (int row = 0; row < t->rows; row++) {
        uint8_t *place = memory + row * stride;
        memcpy(stores ? place : t->data[row], stores ? t->data[row] : place, (size_t)t->row_bytes);
    }
}

static float flushed(float x) {
    return fpclassify(x) == FP_SUBNORMAL ? copysignf(0, x) : x;
}

static float element(const tile *t, int row, int column) {
    const uint8_t bytes[] = {0, 0, t->data[row][column + column], t->data[row][column + column + 1]};
    float x = 0;
    memcpy(&x, bytes, sizeof x);
    return flushed(x);
}

/* The even and the odd steps have sums of their own. */
static void multiply(tile *sums, const tile *a, const tile *b) {
    if (!require(sums != a && sums != b && a != b, "a product names a tile twice") ||
        !require(sums->rows == a->rows && sums->row_bytes == b->row_bytes && a->row_bytes == 4 * b->rows,
                 "the shapes of a product do not fit"))
        return;
    ATOMIC_ADD(products, 1);
    for (int row = 0; row < sums->rows; row++) {
        float totals[MOST_ROW_BYTES / sizeof(float)];
        memcpy(totals, sums->data[row], sizeof totals);
        for (int column = 0; column < sums->row_bytes / 4; column++) {
            float halves[2] = {0, 0};
            for (int step = 0; step < 2 * b->rows; step++)
                halves[step % 2] = flushed(fmaf(
                    element(a, row, step), element(b, step / 2, 2 * column + step % 2), halves[step % 2]));
            totals[column] = flushed(flushed(totals[column]) + flushed(halves[0] + halves[1]));
        }
        memcpy(sums->data[row], totals, sizeof totals);
    }
}

/* ---- Decoding ---- */

typedef struct {
    int operation;     /* the implied prefix, then the opcode */
    int reg, rm, vvvv; /* the fields that name registers */
    bool has_memory;
    int64_t base, scaled_index; /* the base includes the displacement */
    int length;
} instruction;

enum { CONFIGURE_OR_RELEASE = 0x049, ZERO = 0x349, LOAD = 0x34b, STORE = 0x24b, MULTIPLY = 0x25c };

static void decode_address(instruction *found, const uint8_t *code, const greg_t *saved) {
    static const int registers[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    const int mode = code[4] >> 6;
    const bool has_index_byte = found->rm % 8 == 4;
    int base = found->rm;
    if (has_index_byte) {
        int byte = code[found->length++], index = (byte >> 3 & 7) | (code[1] & 0x40 ? 0 : 8);
        base = (byte & 7) | (found->rm & 8);
        if (index != 4) found->scaled_index = saved[registers[index]] * (1 << (byte >> 6));
    }
    const bool lacks_base = mode == 0 && base % 8 == 5;
    int32_t displacement = 0;
    if (mode == 1) {
        displacement = (code[found->length++] ^ 0x80) - 0x80;
    } else if (mode == 2 || lacks_base) {
        memcpy(&displacement, code + found->length, sizeof displacement);
        found->length += 4;
    }
    found->base = displacement;
    if (!lacks_base)
        found->base += saved[registers[base]];
    else if (!has_index_byte)
        found->base += saved[REG_RIP] + found->length;
}

/* All have a three-byte VEX prefix for map 0F38, with W and L clear. Its register bits are inverted. */
static instruction decode(const uint8_t *code, const greg_t *saved) {
    instruction found = {0};
    if (code[0] != 0xc4 || (code[1] & 0x1f) != 2 || code[2] & 0x84) return found;
    found.operation = (code[2] & 3) << 8 | code[3];
    found.reg = (code[4] >> 3 & 7) | (code[1] & 0x80 ? 0 : 8);
    found.rm = (code[4] & 7) | (code[1] & 0x20 ? 0 : 8);
    found.vvvv = ~code[2] >> 3 & 15;
    found.has_memory = code[4] >> 6 != 3;
    found.length = 5;
    if (found.has_memory) decode_address(&found, code, saved);
    return found;
}

static uint8_t *pointer(int64_t address) {
    return (uint8_t *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void on_illegal_instruction(int number, siginfo_t *information, void *context) {
    greg_t *saved = ((ucontext_t *)context)->uc_mcontext.gregs;
    const instruction found = decode(pointer(saved[REG_RIP]), saved);
    switch (found.operation) {
    case CONFIGURE_OR_RELEASE:
        if (found.has_memory)
            configure(pointer(found.base + found.scaled_index));
        else
            release();
        break;
    case ZERO:
        if (is_usable(found.reg)) memset(tiles[found.reg].data, 0, sizeof tiles[0].data);
        break;
    case LOAD:
    case STORE:
        if (is_usable(found.reg))
            transfer(&tiles[found.reg], pointer(found.base), found.scaled_index, found.operation == STORE);
        break;
    case MULTIPLY:
        if (is_usable(found.reg) && is_usable(found.rm) && is_usable(found.vvvv))
            multiply(&tiles[found.reg], &tiles[found.rm], &tiles[found.vvvv]);
        break;
    default: /* Not ours: it runs again, and ends the program. */ (void)signal(number, SIG_DFL); return;
    }
    (void)information;
    ATOMIC_ADD(instructions, 1);
    saved[REG_RIP] += found.length;
}

bool amx_model_install(void) {
    struct sigaction action = {.sa_sigaction = on_illegal_instruction, .sa_flags = SA_SIGINFO};
    sigaction(SIGILL, &action, NULL);
    __asm__ volatile("tilerelease" : : : "memory");
    bool was_caught = ATOMIC_ADD(instructions, 0) > 0;
    if (!was_caught) (void)signal(SIGILL, SIG_DFL);
    return was_caught;
}

const char *amx_model_take_fault(void) {
    return __atomic_exchange_n(&fault, NULL, __ATOMIC_SEQ_CST);
}

int amx_model_holders(void) {
    return ATOMIC_ADD(holders, 0);
}

long amx_model_products(void) {
    return ATOMIC_ADD(products, 0);
}
