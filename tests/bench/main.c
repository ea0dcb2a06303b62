/* Times tensor.h beside its peers, and prints a Markdown table.
 *
 *     bench THREADS GROUP OURS PEER...
 *
 * Each library runs in a process of its own, since MKL and OpenBLAS export the same symbols. That process is
 * stopped between its turns, so its idle threads may spin as they like and disturb nobody. */
#define _POSIX_C_SOURCE 200809L
#include "protocol.h"
#include "rows.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_CONTESTANTS 4
#define ROUNDS 9

typedef struct {
    FILE *requests, *answers;
    double seconds[ROUNDS];
    pid_t process;
    char name[BENCH_NAME_BYTES];
    bool has_op;
} contestant;

/* The first is tensor.h. */
static contestant contestants[MAX_CONTESTANTS];
static int contestant_count;

static void ask(const contestant *who, bench_request request) {
    kill(who->process, SIGCONT);
    bench_send(who->requests, &request, sizeof request);
}

static void hear(const contestant *who, void *answer, size_t bytes) {
    bench_require(fread(answer, 1, bytes, who->answers) == bytes, "a contestant ended early");
}

static void suspend(const contestant *who) {
    kill(who->process, SIGSTOP);
    waitpid(who->process, NULL, WUNTRACED);
}

static void converse(const contestant *who, bench_request request, void *answer, size_t bytes) {
    ask(who, request);
    hear(who, answer, bytes);
    suspend(who);
}

static void start(contestant *who, const char *program) {
    int requests[2], answers[2];
    bench_require(pipe(requests) == 0 && pipe(answers) == 0, "cannot make a pipe");
    who->process = fork();
    bench_require(who->process >= 0, "cannot start a process");
    if (who->process == 0) {
        /* A stopped process would never notice that its pipe has closed. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(requests[0], STDIN_FILENO);
        dup2(answers[1], STDOUT_FILENO);
        execl(program, program, (char *)NULL);
        perror(program);
        _exit(EXIT_FAILURE);
    }
    close(requests[0]);
    close(answers[1]);
    who->requests = fdopen(requests[1], "w");
    who->answers = fdopen(answers[0], "r");
    converse(who, (bench_request){.verb = BENCH_NAME}, who->name, sizeof who->name);
}

/* ---- Agreement ---- */

static double *fetch_result(const contestant *who, int64_t *count) {
    ask(who, (bench_request){.verb = BENCH_RESULT});
    hear(who, count, sizeof *count);
    double *values = malloc((size_t)*count * sizeof *values);
    bench_require(values != NULL, "out of memory");
    hear(who, values, (size_t)*count * sizeof *values);
    suspend(who);
    return values;
}

/* Sums of mixed signs cancel, so errors are measured against the largest element. */
static bool agree(const double *ours, const double *theirs, int64_t count, double tolerance) {
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        if (fabs(theirs[i]) > largest) largest = fabs(theirs[i]);
    for (int64_t i = 0; i < count; i++)
        if (!(fabs(ours[i] - theirs[i]) <= tolerance * largest)) return false;
    return true;
}

static void check_results(const bench_row *row) {
    int64_t count = 0, peer_count = 0;
    double *ours = fetch_result(&contestants[0], &count);
    for (int i = 1; i < contestant_count; i++) {
        if (!contestants[i].has_op) continue;
        double *theirs = fetch_result(&contestants[i], &peer_count);
        if (count != peer_count || !agree(ours, theirs, count, row->work.is_double ? 1e-12 : 2e-5)) {
            fprintf(stderr, "bench: %s: the result differs from that of %s\n", row->title,
                    contestants[i].name);
            exit(EXIT_FAILURE);
        }
        free(theirs);
    }
    free(ours);
}

/* ---- Timing ---- */

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Quartile 2 is the median. */
static double quartile(const double *rounds, int which) {
    double sorted[ROUNDS];
    memcpy(sorted, rounds, sizeof sorted);
    qsort(sorted, ROUNDS, sizeof *sorted, ascending);
    return sorted[(ROUNDS - 1) * which / 4];
}

static void print_time(const contestant *who) {
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    double time = quartile(who->seconds, 2) * 1e9;
    int unit = 0;
    for (; time >= 999.5 && unit < 3; unit++)
        time /= 1000;
    if (who->has_op) printf(" %.3g %s", time, units[unit]);
    printf(" |");
}

/* Gives false if the row misses its target. */
static bool print_row(const bench_row *row, int threads) {
    const contestant *rival = NULL;
    printf("| %s | %d |", row->title, threads);
    for (const contestant *who = contestants; who < contestants + contestant_count; who++) {
        print_time(who);
        if (who != contestants && who->has_op &&
            (!rival || quartile(who->seconds, 2) < quartile(rival->seconds, 2)))
            rival = who;
    }
    bench_require(rival != NULL, "no peer has this op");
    double ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        ratios[round] = rival->seconds[round] / contestants[0].seconds[round];
    bool met = quartile(ratios, 2) >= row->target;
    printf(" %.2f | %.2f to %.2f |", quartile(ratios, 2), quartile(ratios, 1), quartile(ratios, 3));
    if (row->target > 0) printf(" %g%s", row->target, met ? "" : " **missed**");
    printf(" |\n");
    fflush(stdout);
    return met;
}

static bool measure(const bench_row *row, int threads) {
    for (contestant *who = contestants; who < contestants + contestant_count; who++)
        converse(who, (bench_request){BENCH_PREPARE, row->work, threads}, &who->has_op, sizeof who->has_op);
    bench_require(contestants[0].has_op, "a row names an op that ours.c lacks");
    check_results(row);
    /* The order rotates, so that nobody always inherits the same neighbour's caches and clock. */
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < contestant_count; turn++) {
            contestant *who = &contestants[(round + turn) % contestant_count];
            if (who->has_op)
                converse(who, (bench_request){.verb = BENCH_TIME}, &who->seconds[round], sizeof(double));
        }
    }
    return print_row(row, threads);
}

static void print_heading(void) {
    for (int i = 0; i < contestant_count; i++)
        printf("- %s\n", contestants[i].name);
    printf("\n| Case | Threads |");
    for (int i = 0; i < contestant_count; i++)
        printf(" %.*s |", (int)strcspn(contestants[i].name, " "), contestants[i].name);
    printf(" Speed | Spread | Target |\n|---|");
    for (int i = 0; i < contestant_count + 4; i++)
        printf("--:|");
    printf("\n");
}

static bool is_chosen(const bench_row *row, const char *group) {
    return strcmp(group, "all") == 0 || strcmp(group, row->group) == 0;
}

int main(int argc, char **argv) {
    const size_t row_count = sizeof rows / sizeof *rows;
    bench_require(argc >= 5 && argc - 3 <= MAX_CONTESTANTS, "usage: bench THREADS GROUP OURS PEER...");
    int threads = (int)strtol(argv[1], NULL, 10);
    bench_require(threads >= 1, "THREADS must be a number, at least 1");
    bool any_chosen = false;
    for (size_t i = 0; i < row_count; i++)
        any_chosen |= is_chosen(&rows[i], argv[2]);
    bench_require(any_chosen, "no such group; tests/bench/rows.h lists them");

    for (; contestant_count < argc - 3; contestant_count++)
        start(&contestants[contestant_count], argv[3 + contestant_count]);
    print_heading();
    int missed = 0;
    for (size_t i = 0; i < row_count; i++) {
        if (!is_chosen(&rows[i], argv[2])) continue;
        missed += !measure(&rows[i], 1);
        if (threads > 1) missed += !measure(&rows[i], threads);
    }
    printf("\nTargets missed: %d\n", missed);
    return 0;
}
