/* Whether a machine counts as having AMX, with CPUID's answers made up as Intel's manual lays them out. */
#include "../harness.h"

#include <cpuid.h>

static unsigned extended_features, last_palette;

static int answer(unsigned leaf, unsigned part, unsigned *eax, unsigned *ebx, unsigned *ecx, unsigned *edx) {
    *eax = leaf == 0x1d && part == 0 ? last_palette : 0;
    *edx = leaf == 7 && part == 0 ? extended_features : 0;
    *ebx = *ecx = 0;
    return 1;
}

#define __get_cpuid_count answer /* NOLINT(bugprone-reserved-identifier) */
#include "base/machine.c"        /* NOLINT(bugprone-suspicious-include) */

enum { AMX_BF16 = 1 << 22, AMX_TILE = 1 << 24, SAVES_VECTORS = 0xe7, SAVES_TILES = 0x600e7 };

static bool has_tiles(unsigned features, unsigned saved, unsigned palette) {
    extended_features = features;
    last_palette = palette;
    return tensor_has_tiles(saved);
}

TEST tiles_need_the_cpu_the_system_and_a_palette(void) {
    ASSERT(has_tiles(AMX_TILE | AMX_BF16, SAVES_TILES, 1));
    ASSERT(has_tiles(AMX_TILE | AMX_BF16, SAVES_TILES, 2));
    ASSERT_FALSE(has_tiles(AMX_TILE, SAVES_TILES, 1));
    ASSERT_FALSE(has_tiles(AMX_TILE | AMX_BF16, SAVES_VECTORS, 1));
    ASSERT_FALSE(has_tiles(AMX_TILE | AMX_BF16, SAVES_TILES, 0));
    PASS();
}

GREATEST_MAIN_DEFS();

int main(int argc, char **argv) {
    GREATEST_MAIN_BEGIN();
    RUN_TEST(tiles_need_the_cpu_the_system_and_a_palette);
    GREATEST_MAIN_END();
}
