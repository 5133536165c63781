/* The `quiver` command, which hands its arguments to a subcommand. */
#include <quiver/base.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

static const struct command {
    const char *name, *arguments, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"run", "FILE [OPTION...]", "run a Lua script in a world of its own", run_command},
    {"test", "FOLDER [OPTION...]", "run the Lua tests in a folder", test_command},
#ifdef QV_HAS_JSON
    {"trace", "FILE [OPTION...]", "print the reaction trees in a trace", trace_command},
#endif
    {0},
};

static int show_usage(FILE *to, int status) {
    fputs("Usage: quiver COMMAND [ARGUMENT...]\n", to);
    for (const struct command *c = commands; c->name; c++)
        fprintf(to, "  %-5s %-18s %s\n", c->name, c->arguments, c->summary);
    fputs("  --version                show the version\n"
          "`quiver COMMAND --help` lists a command's options.\n",
          to);
    return status;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) return show_usage(stderr, EXIT_USAGE);
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) return show_usage(stdout, 0);
    if (!strcmp(argv[1], "--version")) return printf("quiver %s\n", qv_version()) < 0;
    for (const struct command *c = commands; c->name; c++) {
        if (!strcmp(argv[1], c->name)) return c->run(argc - 1, argv + 1);
    }
    fprintf(stderr, "quiver: there is no command \"%s\"\n", argv[1]);
    return show_usage(stderr, EXIT_USAGE);
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    fputs("quiver: some output could not be written\n", stderr);
    return status ? status : EXIT_FAILURE;
}
