/* `quiver trace`, which prints the reaction trees in a trace file. */
#include <getopt.h>
#include <quiver/json.h>
#include <quiver/trace.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

static const char usage[] = "Usage: quiver trace FILE [OPTION...]\n"
                            "Prints the reaction trees in a file that QUIVER_TRACE=FILE wrote.\n"
                            "  --why ENTITY.COMPONENT   only the chain that led to its latest "
                            "write; ENTITY is a name or an id\n"
                            "  --why ENTITY.MACHINE     or to its latest move\n"
                            "  --why SIGNAL             or to a signal's latest write\n"
                            "  --tree NUMBER            only this tree\n"
                            "  --costs                  a table of the callbacks, costliest first\n"
                            "  --dot                    a graph for Graphviz\n";

static const struct option known[] = {
    {"why", required_argument, NULL, 'w'}, {"tree", required_argument, NULL, 't'},
    {"costs", no_argument, NULL, 'c'},     {"dot", no_argument, NULL, 'd'},
    {"help", no_argument, NULL, 'h'},      {0},
};

/* Gives 0 for anything but digits. */
static uint64_t number_in(const char *text) {
    return text[strspn(text, "0123456789")] ? 0 : strtoull(text, NULL, 10);
}

/* Of several with the name, it is the latest to appear. */
static qv_entity find_entity(const qv_trace *trace, const char *name) {
    for (size_t i = qv_trace_count(trace); *name && i-- > 0;) {
        const qv_trace_entry *e = qv_trace_at(trace, i);
        if (strcmp(e->entity_name, name) == 0) return e->entity;
    }
    return number_in(name + (*name == '#'));
}

static qv_trace *select_causes(const qv_trace *trace, char *question) {
    qv_trace *of_signal = qv_trace_why(trace, QV_NONE, question);
    char *dot = strrchr(question, '.');
    if (!dot || !of_signal || qv_trace_count(of_signal)) return of_signal;
    qv_trace_destroy(of_signal);
    *dot = '\0';
    qv_trace *causes = qv_trace_why(trace, find_entity(trace, question), dot + 1);
    *dot = '.';
    return causes;
}

static void explain_absence(const qv_trace *trace, char *question) {
    fprintf(stderr, "quiver: the trace has no write of %s", question);
    if (!strchr(question, '.')) {
        fputs("; for a component, give ENTITY.COMPONENT, such as orc.Health\n", stderr);
        return;
    }
    *strrchr(question, '.') = '\0';
    bool is_known = find_entity(trace, question) != QV_NONE;
    if (!is_known && strchr(question, '.')) {
        fputs("; ask about a whole component, and not a field", stderr);
    } else if (!is_known) {
        fprintf(stderr, "; no entity in it is called \"%s\"", question);
    }
    fputc('\n', stderr);
}

static int print(const char *file, char *why, const char *tree, qv_trace_format format) {
    qv_fault fault;
    qv_trace *whole = qv_trace_load(file, &fault);
    if (!whole) {
        fprintf(stderr, "quiver: %s\n", fault.text);
        return EXIT_FAILURE;
    }
    qv_trace *part = why    ? select_causes(whole, why)
                     : tree ? qv_trace_tree(whole, number_in(tree))
                            : NULL;
    const qv_trace *shown = why || tree ? part : whole;
    qv_status status = !shown                          ? QV_NO_MEMORY
                       : part && !qv_trace_count(part) ? QV_ABSENT
                                                       : qv_trace_write(shown, format, stdout);
    if (status == QV_ABSENT && why) {
        explain_absence(whole, why);
    } else if (status == QV_ABSENT) {
        fprintf(stderr, "quiver: the trace has no tree %s\n", tree);
    } else if (status) {
        fprintf(stderr, "quiver: %s\n", qv_status_message(status));
    }
    qv_trace_destroy(part);
    qv_trace_destroy(whole);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}

int trace_command(int argc, char **argv) {
    char *why = NULL;
    const char *tree = NULL;
    qv_trace_format format = QV_TRACE_TEXT;
    int option;
    while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1 && option != '?') {
        if (option == 'h') return fputs(usage, stdout) < 0;
        if (option == 'w') why = optarg;
        if (option == 't') tree = optarg;
        if (option == 'c') format = QV_TRACE_COSTS;
        if (option == 'd') format = QV_TRACE_DOT;
    }
    const char *mistake = option == '?'        ? "see the options below"
                          : optind != argc - 1 ? "give one file"
                          : why && tree        ? "give --why or --tree, not both"
                                               : NULL;
    if (!mistake) return print(argv[optind], why, tree, format);
    fprintf(stderr, "quiver trace: %s\n%s", mistake, usage);
    return EXIT_USAGE;
}
