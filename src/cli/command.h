/* The subcommands. Each is in a file of its name, and has a row in main.c. */
#ifndef QV_CLI_COMMAND_H
#define QV_CLI_COMMAND_H

#include <stdint.h>

enum { EXIT_USAGE = 2 };

/* Timers with no delay that keep starting each other would hold a manual clock still. */
enum { MOST_INSTANT_TURNS = 1000 };

/* The argument of the option that getopt has just read. Exits after explaining a mistake. */
uint64_t read_number(const char *option, uint64_t least, uint64_t most);

/* `argv` starts with the subcommand's name. Each gives the exit status. */
int run_command(int argc, char **argv);
int test_command(int argc, char **argv);
int trace_command(int argc, char **argv);

#endif
