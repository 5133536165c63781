#include "signal/sequence.h"

enum { LEFT, RIGHT };

/* Other values can leave the tree out of balance after one pass. */
enum { MOST_IMBALANCE = 3, SINGLE_ROTATION_BELOW = 2 };

static uint64_t weight(const place *p) { return qv__place_size(p) + UINT64_C(1); }

static void recount(place *p) {
    p->size = 1 + qv__place_size(p->child[LEFT]) + qv__place_size(p->child[RIGHT]);
}

static void adopt(place *parent, int side, place *child) {
    parent->child[side] = child;
    if (child) child->parent = parent;
}

static void replace(sequence *s, const place *old, place *heir) {
    place *parent = old->parent;
    *(parent ? &parent->child[parent->child[RIGHT] == old] : &s->root) = heir;
    if (heir) heir->parent = parent;
}

/* Gives the child that takes its parent's place. */
static place *raise_child(sequence *s, place *p, int side) {
    place *child = p->child[side];
    replace(s, p, child);
    adopt(p, side, child->child[!side]);
    adopt(child, !side, p);
    recount(p);
    recount(child);
    return child;
}

static void rebalance_up(sequence *s, place *p) {
    for (; p; p = p->parent) {
        recount(p);
        int side = weight(p->child[RIGHT]) > weight(p->child[LEFT]);
        place *heavy = p->child[side];
        if (!heavy || weight(heavy) <= MOST_IMBALANCE * weight(p->child[!side])) continue;
        place *inner = heavy->child[!side];
        if (inner && weight(inner) >= SINGLE_ROTATION_BELOW * weight(heavy->child[side]))
            raise_child(s, heavy, !side);
        p = raise_child(s, p, side);
    }
}

place *qv__sequence_at(const sequence *s, size_t index) {
    place *p = s->root;
    for (uint32_t before; p && index != (before = qv__place_size(p->child[LEFT]));) {
        p = p->child[index > before];
        if (index > before) index -= (size_t)before + 1;
    }
    return p;
}

place *qv__place_next(const place *p) {
    place *next = p->child[RIGHT];
    if (next) {
        while (next->child[LEFT]) next = next->child[LEFT];
        return next;
    }
    while (p->parent && p->parent->child[RIGHT] == p) p = p->parent;
    return p->parent;
}

uint32_t qv__place_index(const place *p) {
    uint32_t index = qv__place_size(p->child[LEFT]);
    for (; p->parent; p = p->parent) {
        if (p->parent->child[RIGHT] == p) index += p->parent->size - p->size;
    }
    return index;
}

void qv__sequence_insert(sequence *s, uint32_t index, place *p) {
    place *parent = NULL;
    place **link = &s->root;
    while (*link) {
        parent = *link;
        uint32_t before = qv__place_size(parent->child[LEFT]);
        link = &parent->child[index > before];
        if (index > before) index -= before + 1;
    }
    *p = (place){.parent = parent, .size = 1};
    *link = p;
    rebalance_up(s, parent);
}

void qv__sequence_remove(sequence *s, place *p) {
    place *leaving = p->child[LEFT] && p->child[RIGHT] ? qv__place_next(p) : p;
    place *shrunk = leaving->parent;
    replace(s, leaving, leaving->child[!leaving->child[LEFT]]);
    if (leaving != p) {
        replace(s, p, leaving);
        adopt(leaving, LEFT, p->child[LEFT]);
        adopt(leaving, RIGHT, p->child[RIGHT]);
        if (shrunk == p) shrunk = leaving;
    }
    p->size = 0;
    rebalance_up(s, shrunk);
}
