/* Lines on the device. A team of threads, from one to a block, shares each line, and takes it a stretch at a
 * time. Neighbouring threads go along a line, or where lines interleave in memory, across them. Lines that
 * are too few to fill the chip are cut into segments, each with a team of its own.
 *
 * All this follows from the operands' sizes and layout, not from the card or its timing, so results repeat.
 */
#ifndef TENSOR_CUDA_KERNELS_TEAMS_CUH
#define TENSOR_CUDA_KERNELS_TEAMS_CUH

#include "cuda/kernels/octets.cuh"
#include "cuda/kernels/walk.cuh"

/* So many blocks keep enough loads under way for the largest cards. */
#define TENSOR_CUDA_ENOUGH_BLOCKS 512
/* Lines that must be cut anyway make a few waves of blocks, so that the last wave matters little. */
#define TENSOR_CUDA_AMPLE_BLOCKS 4096
/* A segment of fewer stretches is not worth the second launch. */
#define TENSOR_CUDA_LEAST_STRETCHES 8
/* Along a line, a smaller team than this would leave parts of its memory transactions unused. */
#define TENSOR_CUDA_LEAST_TEAM_SHIFT 4

/* What one thread does. */
struct tensor_cuda_member {
    char *at[TENSOR_LINE_OPERANDS]; /* the line's first element */
    int64_t line, segment;
    int64_t begin, end; /* of the segment */
    int rank;           /* in the team */
    bool has_line;      /* a team past the last line only keeps the others company at barriers */
};

struct tensor_cuda_teams {
    char *data[TENSOR_LINE_OPERANDS];
    int64_t steps[TENSOR_LINE_OPERANDS];
    tensor_dtype dtypes[TENSOR_LINE_OPERANDS];
    int size_shift;  /* a team has 1 << size_shift threads, */
    int apart_shift; /* which are 1 << apart_shift apart in the block */
    int run_shift;   /* a thread's elements come 1, 4 or 8 in a row */
    int64_t length, segments, segment_length;
    tensor_cuda_divisor blocks_in_segment;
    tensor_cuda_walk<TENSOR_LINE_OPERANDS> walk;

    int64_t blocks() const {
        return blocks_in_segment.value * segments;
    }
    TENSOR_CUDA_INLINE tensor_cuda_member member() const {
        tensor_cuda_member me;
        int team =
            apart_shift ? tensor_cuda_seat() & ((1 << apart_shift) - 1) : tensor_cuda_seat() >> size_shift;
        me.rank = tensor_cuda_seat() >> apart_shift & ((1 << size_shift) - 1);
        me.segment = blocks_in_segment.divide_small(blockIdx.x);
        me.line =
            ((blockIdx.x - me.segment * blocks_in_segment.value) << (TENSOR_CUDA_BLOCK_SHIFT - size_shift)) +
            team;
        me.has_line = me.line < walk.count;
        me.begin = me.segment * segment_length;
        me.end = tensor_lesser(me.begin + segment_length, length);
        int64_t offsets[TENSOR_LINE_OPERANDS];
        walk.find(me.has_line ? me.line : 0, offsets);
        TENSOR_CUDA_UNROLL
        for (int k = 0; k < TENSOR_LINE_OPERANDS; k++)
            me.at[k] = data[k] + offsets[k];
        return me;
    }
    /* Where a segment's summary is kept, among those of all segments and lines. */
    TENSOR_CUDA_INLINE int64_t summary_of(const tensor_cuda_member &me, int64_t segment) const {
        return segment * walk.count + me.line;
    }
};

/* The run_shift that the first `operands` allow. */
static int tensor_cuda_run_shift(const tensor_lines &lines, int operands) {
    int64_t run = tensor_lesser(tensor_cuda_common_power((uint64_t)lines.length), TENSOR_CUDA_OCTET);
    for (int k = 0; k < operands; k++) {
        int bytes = tensor_cuda_bytes(lines.plan.dtypes[k]);
        if (!(lines.plan.dtypes[k] & (TENSOR_HALVES | TENSOR_FLOAT32)) || lines.steps[k] != bytes) return 0;
        run = tensor_lesser(run, tensor_cuda_alignment(lines.plan, k, lines.plan.count > 1 ? 0 : 1) / bytes);
    }
    return run < TENSOR_CUDA_QUAD ? 0 : tensor_cuda_shift_for(run);
}

/* Each thread takes `each` elements of a stretch. While lines are plenty, teams shrink to have up to
 * `stretches`, which spreads the cost of starting and pooling. The lines are left whole. */
static tensor_cuda_teams tensor_cuda_form_teams(const tensor_lines &lines, int each, int stretches) {
    const tensor_plan &plan = lines.plan;
    tensor_cuda_teams teams = {};
    for (int k = 0; k < plan.operands; k++) {
        teams.data[k] = plan.data[k];
        teams.steps[k] = lines.steps[k];
        teams.dtypes[k] = plan.dtypes[k];
    }
    bool interleave = plan.count > 1 && plan.strides[0][0] > 0 && plan.strides[0][0] < lines.steps[0];
    int across_shift = interleave ? tensor_cuda_shift_for(tensor_lesser(plan.sizes[0], TENSOR_CUDA_WARP)) : 0;
    teams.size_shift = tensor_cuda_shift_for(
        tensor_lesser(tensor_divide_up(lines.length, each), TENSOR_CUDA_BLOCK >> across_shift));
    while (teams.size_shift > (interleave ? 0 : TENSOR_CUDA_LEAST_TEAM_SHIFT) &&
           lines.length < (int64_t)each * stretches << teams.size_shift &&
           plan.count >> (TENSOR_CUDA_BLOCK_SHIFT - teams.size_shift) >= TENSOR_CUDA_AMPLE_BLOCKS / 2)
        teams.size_shift--;
    teams.apart_shift = interleave ? TENSOR_CUDA_BLOCK_SHIFT - teams.size_shift : 0;
    teams.length = teams.segment_length = lines.length;
    teams.segments = 1;
    teams.blocks_in_segment =
        tensor_cuda_divisor_of(tensor_divide_up(plan.count, TENSOR_CUDA_BLOCK >> teams.size_shift));
    teams.walk = tensor_cuda_walk_of<TENSOR_LINE_OPERANDS>(plan);
    return teams;
}

/* Cuts the lines as far as fills the chip, into no more than about `most` segments and no fewer than `least`.
 */
static void tensor_cuda_cut_lines(tensor_cuda_teams &teams, int each, int64_t least, int64_t most) {
    int64_t stretch = (int64_t)each << teams.size_shift, stretches = tensor_divide_up(teams.length, stretch);
    int64_t blocks = teams.blocks_in_segment.value;
    int64_t wanted = blocks < TENSOR_CUDA_ENOUGH_BLOCKS ? TENSOR_CUDA_AMPLE_BLOCKS / blocks : 1;
    wanted = tensor_lesser(tensor_lesser(wanted, most), stretches / TENSOR_CUDA_LEAST_STRETCHES);
    teams.segment_length = tensor_divide_up(stretches, tensor_greater(wanted, least)) * stretch;
    teams.segments = tensor_divide_up(teams.length, teams.segment_length);
}

/* ---- Kernels that write whole lines */

/* With segments, one launch sums each up, and a second reads those summaries and writes the results. */
enum tensor_cuda_phase { TENSOR_CUDA_ONLY_PHASE, TENSOR_CUDA_SUMMING_PHASE, TENSOR_CUDA_WRITING_PHASE };

/* The summaries that each thread of the second launch reads, at most. */
#define TENSOR_CUDA_MOST_SUMMARIES 32

template <typename Summary>
static bool tensor_cuda_run_phases(void (*kernel)(tensor_cuda_teams, bool, tensor_cuda_phase, Summary *),
                                   tensor_cuda_teams teams, int each, bool option) {
    tensor_cuda_cut_lines(teams, each, 1, TENSOR_CUDA_MOST_SUMMARIES << teams.size_shift);
    auto run = [&](tensor_cuda_phase phase, Summary *summaries) {
        return tensor_cuda_run_blocks(kernel, teams.blocks(), teams, option, phase, summaries);
    };
    if (teams.segments == 1) return run(TENSOR_CUDA_ONLY_PHASE, nullptr);
    tensor_cuda_scratch summaries(tensor_cuda_room(teams.segments * teams.walk.count, sizeof(Summary)));
    return summaries && run(TENSOR_CUDA_SUMMING_PHASE, summaries.as<Summary>()) &&
           run(TENSOR_CUDA_WRITING_PHASE, summaries.as<Summary>());
}

#endif
