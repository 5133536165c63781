#include "run_options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <quiver/trace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "command.h"
#include "host.h"

static const char usage[] =
    "Usage: quiver run FILE [OPTION...]\n"
    "Runs a Lua script until nothing is left to wait for. The status is 1 if it had an error.\n"
    "  --watch            stay up, and reload the script whenever it is saved\n"
    "  --inspect          stay up, and serve a page that shows and edits the world\n"
    "  --trace-size N     the entries that --inspect and QUIVER_TRACE keep in full (65536)\n"
    "  --port N           serve on this port, whichever the script gives; 0 for any free one\n"
    "  --for SECONDS      stop after this much time at the latest\n"
    "  --manual-clock     skip the waits: the clock jumps to whatever is due next\n"
    "  --seed N           for math.random (0)\n"
    "  --data FILE        keep the world in an SQLite database, and go on from what that holds\n"
    "  --load FILE        start from a snapshot, once the script has been run\n"
    "  --drop NAME        let loads leave out a saved type, or Type.field, that the script lacks\n"
    "  --save FILE        write a snapshot at the end\n"
    "  --record FILE      write all input to a journal\n"
    "  --replay FILE      play a journal back, check that it goes the same way, and end;\n"
    "                     with --inspect, stay up and go to any of its steps\n"
    "  --trusted          give the script all of Lua: files, processes and the rest\n"
    "  --instructions N   the most that one callback may run (50000000)\n"
    "  --memory MIB       the most that the script may hold (256)\n";

static const struct option known[] = {
    {"watch", no_argument, NULL, 'w'},
    {"inspect", no_argument, NULL, 'I'},
    {"trace-size", required_argument, NULL, 'T'},
    {"port", required_argument, NULL, 'p'},
    {"for", required_argument, NULL, 'f'},
    {"manual-clock", no_argument, NULL, 'm'},
    {"seed", required_argument, NULL, 's'},
    {"trusted", no_argument, NULL, 't'},
    {"instructions", required_argument, NULL, 'i'},
    {"memory", required_argument, NULL, 'M'},
    {"data", required_argument, NULL, 'D'},
    {"load", required_argument, NULL, 'l'},
    {"drop", required_argument, NULL, 'd'},
    {"save", required_argument, NULL, 'S'},
    {"record", required_argument, NULL, 'r'},
    {"replay", required_argument, NULL, 'R'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static _Noreturn void show_usage(FILE *to, int status) {
    fputs(usage, to);
    exit(status);
}

uint64_t read_number(const char *option, uint64_t least, uint64_t most) {
    char *end;
    errno = 0;
    uint64_t n = strtoull(optarg, &end, 10);
    if (isdigit((unsigned char)*optarg) && !*end && !errno && n >= least && n <= most) return n;
    fprintf(stderr, "quiver: %s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"\n",
            option, least, most, optarg);
    exit(EXIT_USAGE);
}

static nanos read_seconds(void) {
    char *end;
    double seconds = strtod(optarg, &end);
    if (end != optarg && !*end && seconds >= 0 && seconds <= 1e9) return llround(seconds * 1e9);
    fprintf(stderr, "quiver: --for takes seconds, such as 2.5, not \"%s\"\n", optarg);
    exit(EXIT_USAGE);
}

static void add_drop(run_options *o) {
    size_t count = 0;
    while (o->drop[count]) count++;
    if (count == MOST_DROPS) {
        fprintf(stderr, "quiver: --drop can be given at most %d times\n", MOST_DROPS);
        exit(EXIT_USAGE);
    }
    o->drop[count] = optarg;
}

static bool is_same_file(const char *x, const char *y) {
    struct stat a, b;
    if (stat(x, &a) != 0 || stat(y, &b) != 0) return strcmp(x, y) == 0;
    return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void check_different(const char *option, const char *written, const char *what,
                            const char *other) {
    if (!written || !other || !is_same_file(written, other)) return;
    fprintf(stderr, "quiver: %s would write over %s, %s; give it another file\n", option, what,
            other);
    exit(EXIT_USAGE);
}

static void check_files(const run_options *o) {
    check_different("--save", o->save, "the script", o->file);
    check_different("--save", o->save, "the journal", o->record ? o->record : o->replay);
    check_different("--record", o->record, "the script", o->file);
    check_different("--record", o->record, "the snapshot", o->load);
    check_different("--save", o->save, "the database", o->data);
    check_different("--record", o->record, "the database", o->data);
    check_different("--data", o->data, "the snapshot", o->load);
}

run_options read_run_options(int argc, char **argv) {
    run_options options = {.span = NANOS_NEVER, .port = SCRIPTS_PORT};
    argv[0] = "quiver";
    for (int key; (key = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (key) {
        case 'w': options.watch = true; break;
        case 'I': options.inspect = true; break;
        case 'T':
            options.trace_size = (uint32_t)read_number("--trace-size", 1, QV_MAX_TRACE_CAPACITY);
            break;
        case 'p': options.port = (int)read_number("--port", 0, UINT16_MAX); break;
        case 'f': options.span = read_seconds(); break;
        case 'm': options.manual_clock = true; break;
        case 's': options.seed = read_number("--seed", 0, UINT64_MAX); break;
        case 't': options.trusted = true; break;
        case 'i': options.instruction_limit = read_number("--instructions", 1, UINT64_MAX); break;
        case 'M': options.memory_limit = read_number("--memory", 1, SIZE_MAX >> 20) << 20; break;
        case 'd': add_drop(&options); break;
        case 'D': options.data = optarg; break;
        case 'l': options.load = optarg; break;
        case 'S': options.save = optarg; break;
        case 'r': options.record = optarg; break;
        case 'R': options.replay = optarg; break;
        case 'h': show_usage(stdout, 0);
        default: show_usage(stderr, EXIT_USAGE);
        }
    }
    if (optind != argc - 1) {
        fputs("quiver: run takes one file\n", stderr);
        show_usage(stderr, EXIT_USAGE);
    }
    if (options.replay && (options.record || options.load || options.data || options.watch)) {
        fputs("quiver: --replay takes all from the journal; leave out --record, --load, --data and "
              "--watch\n",
              stderr);
        exit(EXIT_USAGE);
    }
    options.file = argv[optind];
    check_files(&options);
    return options;
}
