/* The subcommands. Each is in a file of its name, and has a row in main.c. */
#ifndef QV_CLI_COMMAND_H
#define QV_CLI_COMMAND_H

enum { EXIT_USAGE = 2 };

/* `argv` starts with the subcommand's name. Each gives the exit status. */
int run_command(int argc, char **argv);
int trace_command(int argc, char **argv);

#endif
