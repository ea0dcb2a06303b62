/* What is detected of a machine, with CPUID's answers made up as Intel's manual lays them out. */
#include "../harness.h"

#include <cpuid.h>

static unsigned extended_features, last_palette, signature, extended_l2_kib, leaf4_l2_sets;

static int answer(unsigned leaf, unsigned part, unsigned *eax, unsigned *ebx, unsigned *ecx, unsigned *edx) {
    *eax = leaf == 0x1d && part == 0 ? last_palette : leaf == 1 ? signature : 0;
    *edx = leaf == 7 && part == 0 ? extended_features : 0;
    *ebx = 0;
    *ecx = leaf == 0x80000006 ? extended_l2_kib << 16 : 0;
    if (leaf == 4 && part < 3 && leaf4_l2_sets) {
        /* Two L1 caches of 64 sets come first. All have 16 ways and lines of 64 bytes. */
        *eax = (part < 2 ? 1 : 2) << 5 | (part + 1);
        *ebx = 15 << 22 | 63;
        *ecx = (part < 2 ? 64 : leaf4_l2_sets) - 1;
    }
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

static int identity(unsigned family_model_stepping, unsigned sets, unsigned kib) {
    signature = family_model_stepping;
    leaf4_l2_sets = sets;
    extended_l2_kib = kib;
    return tensor_identify_cpu();
}

TEST the_cache_has_the_size_that_its_maker_gives(void) {
    enum {
        MIB = 1 << 20,
        SKYLAKE = 0x50654,
        CASCADE_LAKE = 0x50657,
        SAPPHIRE_RAPIDS = 0x806f8,
        ZEN_5 = 0xb00f21
    };
    ASSERT_EQ(MIB | TENSOR_MADE_BY_INTEL | TENSOR_SKYLAKE_SERVER, identity(SKYLAKE, 1024, 256));
    ASSERT_EQ(MIB | TENSOR_MADE_BY_INTEL | TENSOR_SKYLAKE_SERVER, identity(CASCADE_LAKE, 1024, 256));
    ASSERT_EQ(2 * MIB | TENSOR_MADE_BY_INTEL, identity(SAPPHIRE_RAPIDS, 2048, 2048));
    ASSERT_EQ(MIB, identity(ZEN_5, 0, 1024));
    ASSERT_EQ(TENSOR_LEAST_CACHE_BYTES, identity(0, 0, 0));
    PASS();
}

GREATEST_MAIN_DEFS();

int main(int argc, char **argv) {
    GREATEST_MAIN_BEGIN();
    RUN_TEST(tiles_need_the_cpu_the_system_and_a_palette);
    RUN_TEST(the_cache_has_the_size_that_its_maker_gives);
    GREATEST_MAIN_END();
}
