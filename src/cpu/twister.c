/* The Mersenne Twister, a run of words at a time. */
#include "cpu/twister.h"

#include "cpu/vector/vector.h"

#define TENSOR_TEMPLATE "cpu/twister.inc"
#include "cpu/vector/each_isa.inc"

void tensor_twister_draw(tensor_random_state *state, uint32_t *words, int count) {
    static void (*const twist[TENSOR_ISA_COUNT])(uint32_t *) = TENSOR_ISA_TABLE(tensor_twist);
    static void (*const temper[TENSOR_ISA_COUNT])(uint32_t *, int) = TENSOR_ISA_TABLE(tensor_temper);
    tensor_isa isa = tensor_machine_isa();
    for (int done = 0; done < count;) {
        if (state->used == TENSOR_TWISTER_WORDS) {
            twist[isa](state->words);
            state->used = 0;
        }
        int run = (int)tensor_lesser(count - done, TENSOR_TWISTER_WORDS - state->used);
        memcpy(words + done, state->words + state->used, (size_t)run * sizeof *words);
        state->used += run;
        done += run;
    }
    for (int i = count; i % TENSOR_RANDOM_GROUP != 0; i++)
        words[i] = 0;
    temper[isa](words, count);
}
