/* Runs seeds of the simulation, and says what they did. docs/simulation.md describes it. */
#include "tests/simulation/trial.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define QUICK_SEEDS 300
#define LARGE_RUN 200 /* In so many seeds, every fault must strike. */
#define REPLAY_EVERY 32

static const char usage[] = "usage: run [--seeds A[-B]] [--workload NAME] [--trace] [--sweep | --fail N]\n";

typedef struct {
    uint64_t first, last;
    trial_plan plan;
} arguments;

/* For a failure that the simulation does not report itself, such as an assertion's. */
static char last_words[96];

static void on_signal(int number) {
    ssize_t ignored = write(STDERR_FILENO, last_words, strlen(last_words));
    (void)ignored;
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static trial_result run(trial_plan plan, tally *sum) {
    (void)snprintf(last_words, sizeof last_words, "seed %" PRIu64 ": violation: abort\n", plan.seed);
    return trial_run(plan, sum);
}

static uint64_t run_seed(trial_plan plan, tally *sum) {
    uint64_t digest = run(plan, sum).digest;
    if (plan.seed % REPLAY_EVERY || plan.trace || run(plan, &(tally){0}).digest == digest) return digest;
    (void)printf("seed %" PRIu64 ": violation: determinism: a second run made other calls\n", plan.seed);
    exit(1);
}

static uint64_t sweep_seed(trial_plan plan, tally *sum) {
    trial_result whole = run(plan, sum);
    for (plan.failing_allocation = 1; plan.failing_allocation <= whole.allocations; plan.failing_allocation++)
        (void)run(plan, sum);
    return whole.digest;
}

static bool parse_seeds(const char *text, arguments *out) {
    char *end;
    out->first = out->last = strtoull(text, &end, 10);
    if (end != text && *end == '-') out->last = strtoull(end + 1, &end, 10);
    return end != text && !*end && out->first <= out->last;
}

static bool parse_workload(const char *name, trial_plan *out) {
    for (size_t i = 0; (out->workload = workload_at(i)); i++)
        if (strcmp(out->workload->name, name) == 0) return true;
    return false;
}

static bool parse(char **words, arguments *out) {
    bool sound = true;
    for (const char *word; sound && (word = *words++);) {
        if (strcmp(word, "--trace") == 0) {
            out->plan.trace = true;
        } else if (strcmp(word, "--sweep") == 0) {
            out->plan.sweeping = true;
        } else if (strcmp(word, "--fail") == 0 && *words) {
            sound = out->plan.sweeping = (out->plan.failing_allocation = strtoull(*words++, NULL, 10)) > 0;
        } else if (strcmp(word, "--seeds") == 0 && *words) {
            sound = parse_seeds(*words++, out);
        } else {
            sound = strcmp(word, "--workload") == 0 && *words && parse_workload(*words++, &out->plan);
        }
    }
    return sound;
}

/* Returns whether every fault has struck. */
static bool report(const tally *sum) {
    bool all = true;
    for (fault kind = 0; kind < FAULT_COUNT; kind++) {
        (void)printf("%12" PRIu64 " %s\n", sum->struck[kind], fault_names[kind]);
        all &= sum->struck[kind] > 0;
    }
    (void)printf("%" PRIu64 " processes made %" PRIu64 " system calls. Checked: %" PRIu64 " records, %" PRIu64
                 " batches, %" PRIu64 " replays, %" PRIu64 " transactions, %" PRIu64 " reports of loss\n",
                 sum->processes, sum->calls, sum->records, sum->batches, sum->replays, sum->transactions,
                 sum->losses);
    return all;
}

int main(int count, char **words) {
    (void)count;
    arguments a = {.first = 1, .last = QUICK_SEEDS};
    if (!parse(words + 1, &a)) {
        (void)fputs(usage, stderr);
        for (size_t i = 0; workload_at(i); i++)
            (void)fprintf(stderr, "%s %s", i ? "," : "workloads:", workload_at(i)->name);
        (void)fputc('\n', stderr);
        return 2;
    }
    (void)signal(SIGABRT, on_signal);
    if (a.plan.trace) (void)setvbuf(stdout, NULL, _IOLBF, 0);

    tally sum = {0};
    uint64_t digest = 0, seeds = a.last - a.first + 1;
    for (uint64_t i = 0; i < seeds; i++) {
        a.plan.seed = a.first + i;
        digest +=
            a.plan.sweeping && !a.plan.failing_allocation ? sweep_seed(a.plan, &sum) : run_seed(a.plan, &sum);
    }
    if (!report(&sum) && seeds >= LARGE_RUN && !a.plan.workload && !a.plan.sweeping) {
        (void)puts("violation: a fault never struck");
        return 1;
    }
    (void)printf("%" PRIu64 " seeds passed, with the digest %016" PRIx64 "\n", seeds, digest);
    return 0;
}
