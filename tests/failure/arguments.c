/* Calls every public function with bad arguments, and without memory.
 *
 *     arguments [-v] [PATTERN [WALK]]     PATTERN picks functions, as in 'tensor_conv*'
 *
 * It first searches for arguments with which the function succeeds, so that a bad one gets past the checks of
 * the others. From that baseline it tries every word of each slot's kind: in one slot, and then in all slots
 * of that kind together. It fails each allocation in turn. Last, it takes a random walk of WALK steps, which
 * moves on whenever the call succeeds. A child process does all this, so that a crash is one failure. */
#define _GNU_SOURCE
#include "../scratch.h"
#include "hints.h"
#include "objects.h"

#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEARCH_STEPS 3000
#define USUAL_WALK 60
#define FAULTS_SHOWN 2 /* for each function */
/* A trial takes a fraction of a second of CPU time. The clock's limit, for a function, is for a deadlock. */
#define CPU_SECONDS 10
#define CLOCK_SECONDS 600
/* The rest need a GPU, but for tensor_fail. */
#define LEAST_PERCENT_WITH_BASELINE 98

/* Shared with the parent, which reports the trial that the child did not survive. */
static struct {
    int position, passed, failed, without_baseline, faults;
    long trials;
    trial current;
} * progress;

static long walk_steps = USUAL_WALK;

static void report(const char *fault, const char *error) {
    if (progress->faults++ >= FAULTS_SHOWN) return;
    fprintf(stderr, "FAIL ");
    print_trial(stderr, &progress->current);
    fprintf(stderr, ": %s%s%.200s\n", fault, error ? "; " : "", error ? error : "");
}

static verdict attempt(const trial *candidate) {
    progress->current = *candidate;
    progress->trials++;
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = CPU_SECONDS}, NULL);
    verdict outcome = run_trial(candidate);
    if (outcome.fault) report(outcome.fault, tensor_error());
    return outcome;
}

/* ---- Varying a trial ---- */

static unsigned short random_state[3];

static int pick(int count) {
    return (int)(nrand48(random_state) % count);
}

/* NULL if there is none. */
static const char *pick_word(const char *words) {
    const char *chosen = NULL;
    int seen = 0;
    FOR_EACH_WORD(word, words) chosen = pick(++seen) == 0 ? word : chosen;
    return chosen;
}

/* A dtype leaves indices and masks as they are. False if no other slot takes the word. */
static bool apply_to_peers(trial *to, int index, const char *word) {
    const char *old = to->recipes[index].words[MAIN_WORD];
    bool is_tensor = is_type(to->kinds[index]->type, "tensor_t *");
    int count = 0;
    for (int peer = 0; peer < to->function->slot_count; peer++) {
        if (to->kinds[peer] != to->kinds[index]) continue;
        const char *own = to->recipes[peer].words[MAIN_WORD];
        if (is_tensor && !strchr("[=+", *word) && strncmp(own, old, (size_t)word_length(old)) != 0) continue;
        apply_word(&to->recipes[peer], word);
        count++;
    }
    return count > 1;
}

static trial varied(trial from, bool is_odd) {
    for (int changes = 1 + pick(3); changes > 0; changes--) {
        int index = pick(from.function->slot_count);
        const char *word =
            pick_word(is_odd && pick(3) ? from.kinds[index]->odd : from.kinds[index]->plausible);
        if (word && pick(3) == 0) apply_to_peers(&from, index, word);
        if (word) apply_word(&from.recipes[index], word);
    }
    return from;
}

/* ---- One function ---- */

static bool find_baseline(trial *guess) {
    trial candidate = *guess;
    for (int step = 0; !attempt(&candidate).succeeded; step++) {
        if (step == SEARCH_STEPS || guess->function->slot_count == 0) return false;
        candidate = varied(*guess, false);
    }
    *guess = candidate;
    return true;
}

static void try_words(const trial *baseline, int index, const char *words, bool are_wrong) {
    bool is_first_of_kind = true;
    for (int peer = 0; peer < index; peer++)
        is_first_of_kind &= baseline->kinds[peer] != baseline->kinds[index];
    FOR_EACH_WORD(word, words) {
        trial alone = *baseline, together = *baseline;
        apply_word(&alone.recipes[index], word);
        alone.must_fail =
            are_wrong && !is_legal_after_all(alone.function, &alone.function->slots[index], word);
        attempt(&alone);
        if (is_first_of_kind && apply_to_peers(&together, index, word)) attempt(&together);
    }
}

/* With gradients if the call allows them, so that its derivative runs short too. */
static void try_without_memory(const trial *baseline) {
    trial starved = *baseline;
    for (int index = 0; index < baseline->function->slot_count; index++) {
        trial recorded = starved;
        apply_word(&recorded.recipes[index], "+recorded");
        if (strstr(baseline->kinds[index]->plausible, "+recorded") && attempt(&recorded).succeeded)
            starved = recorded;
    }
    starved.is_short = true;
    for (int kind = FAIL_FROM_THERE_ON; kind <= FAIL_ONLY_THAT; kind++) {
        starved.shortage_kind = (shortage)kind;
        for (starved.failing_allocation = 0; attempt(&starved).ran_short;)
            starved.failing_allocation++;
    }
}

static void walk(const trial *baseline) {
    trial place = *baseline;
    for (long step = 0; step < walk_steps && baseline->function->slot_count > 0; step++) {
        trial next = varied(place, true);
        if (attempt(&next).succeeded) place = next;
        if (pick(16) == 0) place = *baseline;
    }
}

static void restore_settings(void) {
    use_budget(MEMORY_CAP);
    tensor_set_num_threads(1);
    tensor_set_default_dtype(TENSOR_FLOAT32);
    tensor_set_grad_enabled(true);
    tensor_set_autocast(TENSOR_DEFAULT);
    tensor_set_printoptions(NULL);
    tensor_manual_seed(0);
    memset(random_state, 0, sizeof random_state);
}

static void test_function(const call *function) {
    restore_settings();
    alarm(CLOCK_SECONDS);
    trial baseline = first_guess(function);
    bool has_baseline = find_baseline(&baseline);
    progress->without_baseline += !has_baseline;
    if (!has_baseline) fprintf(stderr, "no baseline for %s\n", function->name);
    for (int index = 0; index < function->slot_count; index++) {
        try_words(&baseline, index, baseline.kinds[index]->plausible, false);
        try_words(&baseline, index, baseline.kinds[index]->odd, false);
        try_words(&baseline, index, baseline.kinds[index]->wrong, true);
    }
    if (has_baseline) try_without_memory(&baseline);
    walk(&baseline);
}

/* ---- All of them ---- */

static void finish_function(void) {
    ++*(progress->faults ? &progress->failed : &progress->passed);
    progress->faults = 0;
    progress->position++;
}

static void test_remaining(const char *pattern) {
    if (!freopen("/dev/null", "w", stdout)) abort(); /* for the calls that print */
    while (progress->position < public_call_count) {
        const call *function = &public_calls[progress->position];
        if (fnmatch(pattern, function->name, FNM_EXTMATCH) != 0) {
            progress->position++;
            continue;
        }
        test_function(function);
        bool may_have_leaked = progress->faults > 0;
        finish_function();
        if (may_have_leaked) _exit(EXIT_SUCCESS);
    }
}

int main(int argc, char **argv) {
    int first = 1 + (argc > 1 && strcmp(argv[1], "-v") == 0);
    const char *pattern = argc > first ? argv[first] : "*";
    if (argc > first + 1) walk_steps = strtol(argv[first + 1], NULL, 10);
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED || chdir(scratch("")) != 0) abort();
    write_fixtures();

    while (progress->position < public_call_count) {
        int status = 0;
        pid_t child = fork();
        if (child == 0) {
            test_remaining(pattern);
            return EXIT_SUCCESS;
        }
        if (waitpid(child, &status, 0) != child) abort();
        if (status == 0) continue;
        progress->faults = 0;
        report(WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF ? "it hung" : "it crashed", NULL);
        finish_function();
    }

    if (chdir("/") != 0) abort(); /* the last child has removed the folder */
    int tested = progress->passed + progress->failed, with_baseline = tested - progress->without_baseline;
    printf("%ld trials of %d functions, of which %d have a baseline\n", progress->trials, tested,
           with_baseline);
    progress->failed +=
        tested == public_call_count && 100 * with_baseline < LEAST_PERCENT_WITH_BASELINE * tested;
    printf("Pass: %d, fail: %d, skip: 0.\n", progress->passed, progress->failed);
    return progress->failed > 0;
}
