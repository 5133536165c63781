/* A builder is a chart that is being made. builder.c copies and checks each thing that is added.
 * linker.c resolves the names last, so any order will do. */
#ifndef QV_MACHINE_CHART_BUILDER_H
#define QV_MACHINE_CHART_BUILDER_H

#include "machine/chart/chart.h"

/* The names are copies. */
typedef struct draft_transition {
    chart_transition made;
    const char *from, *done;
    uint32_t first_target; /* among the builder's */
    uint32_t number;       /* of the descriptor that it came from */
    int state;             /* whose `.initial` or `.defers` it is, or QV_NO_STATE */
} draft_transition;

struct qv_chart_builder {
    qv_chart *chart;
    const char *site;
    uint32_t state_capacity;
    const char *parents[QV_MAX_STATES];
    draft_transition *drafts;
    uint32_t draft_count, draft_capacity;
    const char **targets;
    uint32_t target_count, target_capacity;
    uint32_t transitions_given;
};

#define REFUSE(b, ...)                                                                             \
    qv__env_keep(&(b)->chart->env, qv__env_mistake(&(b)->chart->env, (b)->site, __VA_ARGS__))

static inline qv_status qv__builder_lacks_memory(qv_chart_builder *b) {
    return qv__env_fail(&b->chart->env, QV_NO_MEMORY, "there is no memory to build it");
}

/* Completes the chart, or leaves a failure in its environment. */
void qv__link_chart(qv_chart_builder *b);

#endif
