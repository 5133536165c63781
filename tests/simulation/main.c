/* Chooses the seeds, and reports in TAP. See `run` for the options. */
#include <getopt.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <time.h>
#include <unistd.h>

#include "simulation/simulation.h"

enum { STEPS = 300, MOST_SEEDS = 3, REPEATED_STEPS = 40, DATABASE_STEPS = 100 };

static struct {
    uint64_t seed, steps, seconds, kills;
    bool verbose, has_database;
} options = {.steps = STEPS};

static long totals[MOST_COUNTS], kills;
static int verdicts, failures;

static void judge(bool passed, const char *what, uint64_t seed) {
    printf("%sok %d - ", passed ? "" : "not ", ++verdicts);
    if (seed) printf("seed %" PRIu64 " ", seed);
    puts(what);
    failures += !passed;
}

static bool run_seed(uint64_t seed, uint64_t steps) {
    memset(the, 0, sizeof *the);
    the->random = seed;
    the->last_step = steps;
    the->verbose = options.verbose;
    the->has_database = options.has_database;
    the->action = "supervising";
    bool passed = supervise();
    if (!passed) {
        printf("# to repeat it: tests/simulation/run --seed %" PRIu64 " --steps %" PRIu64
               "%s --verbose\n",
               seed, the->step, options.has_database ? " --database" : "");
    }
    return passed;
}

static void test_seed(uint64_t seed) {
    judge(run_seed(seed, options.steps),
          options.has_database ? "passes every check with a database" : "passes every check", seed);
    kills += the->kills;
    for (int i = 0; i < entry_count; i++) totals[i] += the->counts[i];
}

static void print_totals(void) {
    for (int i = 0; i < entry_count; i++) printf("# %8ld %s\n", totals[i], entries[i].name);
    printf("# %8ld kills in all\n", kills);
}

static bool all_has_happened(void) {
    int i = 0;
    while (i < entry_count && totals[i] > 0) i++;
    return i == entry_count;
}

/* One seed is nearly always enough, but any edit may give it another course. */
static void run_short_test(void) {
    uint64_t steps = options.steps;
    for (uint64_t seed = 1; seed <= MOST_SEEDS && !all_has_happened(); seed++) {
        options.has_database = true;
        options.steps = DATABASE_STEPS;
        test_seed(seed);
        options.has_database = false;
        options.steps = steps;
        if (!all_has_happened()) test_seed(seed);
    }
    print_totals();
    judge(all_has_happened(), "every action, check and outcome has happened", 0);
    bool passed = run_seed(2, REPEATED_STEPS);
    uint64_t digest = the->digest;
    judge(passed && run_seed(2, REPEATED_STEPS) && the->digest == digest, "repeats exactly", 2);
}

static void explore(void) {
    time_t start = time(NULL);
    uint64_t seed = options.seed ? options.seed : (uint64_t)start % 1000000 * 1000;
    do {
        test_seed(seed++);
    } while (!failures &&
             ((uint64_t)(time(NULL) - start) < options.seconds || (uint64_t)kills < options.kills));
    print_totals();
}

static bool read_options(int argc, char **argv) {
    static const struct option known[] = {{"seed", required_argument, NULL, 0},
                                          {"steps", required_argument, NULL, 0},
                                          {"seconds", required_argument, NULL, 0},
                                          {"kills", required_argument, NULL, 0},
                                          {"database", no_argument, NULL, 'd'},
                                          {"verbose", no_argument, NULL, 'v'},
                                          {0}};
    uint64_t *numbers[] = {&options.seed, &options.steps, &options.seconds, &options.kills};
    for (int index, found; (found = getopt_long(argc, argv, "", known, &index)) != -1;) {
        char *end = "";
        if (found == 0) *numbers[index] = strtoull(optarg, &end, 10);
        options.verbose |= found == 'v';
        options.has_database |= found == 'd';
        if (found == '?' || *end) return false;
    }
    return optind == argc;
}

/* Lua's tables go by addresses, and so then does the number of its allocations. So the program
 * starts again at fixed ones, with a heap that setting the variable has not touched. */
static void fix_addresses(char **argv) {
    if (getenv("QUIVER_SIMULATION")) return;
    setenv("QUIVER_SIMULATION", "1", 1);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    personality((unsigned long)personality(0xFFFFFFFF) | ADDR_NO_RANDOMIZE);
    execv("/proc/self/exe", argv);
}

int main(int argc, char **argv) {
    static char output[BUFSIZ];
    fix_addresses(argv);
    setvbuf(stdout, output, _IOLBF, sizeof output);
    json_object_seed(1);
    if (!read_options(argc, argv)) {
        fputs("The options are --seconds N, --kills N, --seed N, --steps N, --database and "
              "--verbose.\n",
              stderr);
        return 2;
    }
    the = mmap(NULL, sizeof *the, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (the == MAP_FAILED) return EXIT_FAILURE;
    if (options.seed || options.seconds || options.kills || options.has_database) {
        explore();
    } else {
        run_short_test();
    }
    printf("1..%d\n", verdicts);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
