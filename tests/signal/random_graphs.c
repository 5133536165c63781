/* Random graphs whose nodes choose what to read by what they have read so far. */
#include "nodes.h"
#include "validate.h"

typedef struct {
    int n;
} Input;
static QV_COMPONENT(Input);

/* The nodes, in this order. A node reads only those before it, and none reads an effect. */
enum { SIGNALS = 5, INPUTS = SIGNALS + 3, VALUES = INPUTS + 24, NODES = VALUES + 8 };
enum { READS = 3, RANGE = 4 };

typedef struct vertex {
    qv_signal signal;
    qv_entity entity;
    qv_effect effect;
    int value;       /* of an input; or what the last run gave */
    unsigned writes; /* to a component, each of which is a change */
    int choices[READS][RANGE];

    int runs, runs_this_tree;
    struct {
        int source, value;
        unsigned writes;
    } read[READS];
} vertex;

static vertex nodes[NODES];
static bool needed[NODES];

static int fold(int so_far, int value) { return (so_far * 3 + value / 2 + value) % RANGE; }

/* Works every value out from the inputs alone. */
static void from_scratch(int values[NODES]) {
    for (int i = 0; i < NODES; i++) {
        values[i] = i < INPUTS ? nodes[i].value : 0;
        for (int k = 0; i >= INPUTS && k < READS; k++)
            values[i] = fold(values[i], values[nodes[i].choices[k][values[i]]]);
    }
}

static void mark_needed(const int values[NODES], int i) {
    if (needed[i]) return;
    needed[i] = true;
    for (int k = 0, so_far = 0; i >= INPUTS && k < READS; k++) {
        int source = nodes[i].choices[k][so_far];
        mark_needed(values, source);
        so_far = fold(so_far, values[source]);
    }
}

static int read_node(qv_world *w, int i) {
    if (!nodes[i].entity) return get_int(w, nodes[i].signal);
    const Input *input = qv_get(w, nodes[i].entity, Input);
    return input ? input->n : 0;
}

static bool a_source_has_changed(const vertex *v) {
    int values[NODES];
    from_scratch(values);
    for (int k = 0; k < READS; k++) {
        int source = v->read[k].source;
        if (values[source] != v->read[k].value || nodes[source].writes != v->read[k].writes)
            return true;
    }
    return false;
}

TRACKED(run_vertex) {
    vertex *v = user;
    assert_true(needed[v - nodes]);
    assert_true(v->runs++ == 0 || a_source_has_changed(v));
    assert_int_equal(v->runs_this_tree++, 0);
    v->value = 0;
    for (int k = 0; k < READS; k++) {
        int source = v->read[k].source = v->choices[k][v->value];
        v->read[k].value = read_node(w, source);
        v->read[k].writes = nodes[source].writes;
        v->value = fold(v->value, v->read[k].value);
    }
    if (v - nodes < VALUES) qv_set_result(w, int, v->value);
}

/* From now on, only what these nodes read may run, once each. */
static void expect_runs(int first, int end, int values[NODES]) {
    from_scratch(values);
    for (int i = 0; i < NODES; i++) {
        needed[i] = false;
        nodes[i].runs_this_tree = 0;
    }
    for (int i = first; i < end; i++) mark_needed(values, i);
}

static void make_vertex(qv_world *w, int i, uint64_t *seed) {
    vertex *v = &nodes[i];
    *v = (vertex){0};
    for (int k = 0; i >= INPUTS && k < READS * RANGE; k++)
        v->choices[k / RANGE][k % RANGE] = (int)random_below(seed, i < VALUES ? i : VALUES);
    if (i < SIGNALS) {
        v->signal = new_int(w, 0);
    } else if (i < INPUTS) {
        v->entity = qv_spawn(w);
    } else if (i < VALUES) {
        v->signal = qv_computed_create(w, int, .run = run_vertex, .user = v);
    } else {
        v->effect = qv_effect_create(w, .run = run_vertex, .user = v);
    }
}

static void act_at_random(qv_world *w, uint64_t *seed) {
    int values[NODES];
    int i = (int)random_below(seed, random_below(seed, 3) ? INPUTS : NODES);
    if (i >= VALUES) {
        qv_effect_dispose(w, nodes[i].effect);
        make_vertex(w, i, seed);
    } else if (i >= INPUTS) {
        expect_runs(i, i + 1, values);
        assert_int_equal(read_node(w, i), values[i]);
    } else {
        nodes[i].value = (int)random_below(seed, RANGE);
        nodes[i].writes += i >= SIGNALS;
        assert_ok(i < SIGNALS ? qv_signal_set(w, nodes[i].signal, int, nodes[i].value)
                              : qv_set(w, nodes[i].entity, Input, {nodes[i].value}));
    }
}

static void end_batch_and_check(qv_world *w) {
    int values[NODES];
    expect_runs(VALUES, NODES, values);
    assert_ok(qv_batch_end(w));
    for (int i = INPUTS; i < NODES; i++) {
        if (needed[i]) assert_int_equal(nodes[i].value, values[i]);
    }
    validate_graph(w);
}

TEST(random_graphs_agree_with_recomputing_from_scratch_and_run_nothing_needless) {
    for (uint64_t trial = 0; trial < 60; trial++) {
        uint64_t seed = trial;
        qv_world *w = open_world();
        qv_batch_begin(w);
        for (int i = 0; i < NODES; i++) make_vertex(w, i, &seed);
        end_batch_and_check(w);
        for (int round = 0; round < 80; round++) {
            qv_batch_begin(w);
            for (uint32_t left = 1 + random_below(&seed, 4); left > 0; left--)
                act_at_random(w, &seed);
            end_batch_and_check(w);
        }
        int values[NODES];
        expect_runs(INPUTS, VALUES, values);
        for (int i = 0; i < VALUES; i++) assert_int_equal(read_node(w, i), values[i]);
        close_world(w);
    }
}
