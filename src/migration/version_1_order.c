/* The order of visits under which journals of format version 1 were recorded, kept beside the store
 * while such a journal is in use.
 *
 * Each type had a list of its entities. An add went last, and a removal moved the last into the
 * gap. A query followed the list of its rarest required type. At the root it first moved its
 * matches to the front of each required list; elsewhere, if its runs were short, it had that done
 * when the tree ended. */
#include "executor/call_frame.h"
#include "internal.h"
#include "part_numbers.h"
#include "world/query.h"

enum { SHORT_RUN = 16, BLOCK_BYTES = 16 * 1024, LARGEST_BLOCK = 1024, SMALL_BLOCKS = 32 };

#define NO_PLACE UINT32_MAX

typedef struct entity_list {
    uint32_t *slots;
    uint32_t count, capacity;
    table places; /* by slot, plus one */
} entity_list;

/* A query's way through the lists. */
typedef struct walk {
    struct {
        const pool *pool;
        presence presence;
        uint32_t bound; /* the list's length at the start */
        uint32_t place; /* of the entity that was last tried, or NO_PLACE */
    } terms[QV_MAX_TERMS];
    uint32_t term_count, leader, at, end;
} walk;

typedef struct order_part {
    part part;
    table lists; /* by the index of the record */
    walk postponed;
} order_part;

static order_part *part_of(const qv_world *w) { return (order_part *)qv__part(w, PART_OLD_ORDER); }

static entity_list *list_of(const pool *p) {
    static const entity_list none;
    const type_record *r = qv__record_of(p);
    entity_list *l = TABLE_FIND(&part_of(r->world)->lists, entity_list, r->index);
    return l ? l : (entity_list *)&none;
}

static uint32_t place_in(const entity_list *l, uint32_t slot) {
    const uint32_t *place = TABLE_FIND(&l->places, uint32_t, slot);
    return place ? *place - 1 : NO_PLACE;
}

static void put(entity_list *l, uint32_t place, uint32_t slot) {
    l->slots[place] = slot;
    *TABLE_AT(&l->places, uint32_t, slot) = place + 1;
}

/* Following the store */

static bool reserve(store *s, const pool *p, uint32_t slot) {
    const type_record *r = qv__record_of(p);
    entity_list *l = TABLE_ENSURE(&part_of(r->world)->lists, &s->allocator, entity_list, r->index);
    return l && RESERVE(&s->allocator, l->slots, l->capacity, (size_t)l->count + 1) &&
           TABLE_ENSURE(&l->places, &s->allocator, uint32_t, slot);
}

static void add(store *s, const pool *p, uint32_t slot) {
    entity_list *l = list_of(p);
    put(l, l->count++, slot);
}

static void erase(store *s, const pool *p, uint32_t slot) {
    entity_list *l = list_of(p);
    put(l, place_in(l, slot), l->slots[--l->count]);
    *TABLE_AT(&l->places, uint32_t, slot) = 0;
}

static uint32_t next(const store *s, const pool *p, uint32_t *cursor) {
    const entity_list *l = list_of(p);
    return *cursor < l->count ? l->slots[(*cursor)++] : 0;
}

/* Queries */

static void start(walk *k) {
    k->at = 0;
    k->end = UINT32_MAX;
    for (uint32_t i = 0; i < k->term_count; i++) {
        k->terms[i].bound = k->terms[i].pool->count;
        if (k->terms[i].presence != TERM_REQUIRED || k->terms[i].bound >= k->end) continue;
        k->leader = i;
        k->end = k->terms[i].bound;
    }
}

static uint32_t slot_at(const walk *k, uint32_t at) {
    return list_of(k->terms[k->leader].pool)->slots[at];
}

static uint32_t place_at_start(const walk *k, uint32_t term, uint32_t slot) {
    uint32_t place = place_in(list_of(k->terms[term].pool), slot);
    return place < k->terms[term].bound ? place : NO_PLACE;
}

static bool is_member(walk *k, uint32_t slot) {
    for (uint32_t i = 0; i < k->term_count; i++) {
        k->terms[i].place = place_at_start(k, i, slot);
        if (k->terms[i].presence == (k->terms[i].place == NO_PLACE ? TERM_REQUIRED : TERM_EXCLUDED))
            return false;
    }
    return true;
}

static void move_members_to_front(walk *k) {
    uint32_t placed = 0;
    for (uint32_t at = 0; at < k->end; at++) {
        uint32_t slot = slot_at(k, at);
        if (!is_member(k, slot)) continue;
        for (uint32_t i = 0; i < k->term_count; i++) {
            if (k->terms[i].presence != TERM_REQUIRED) continue;
            entity_list *l = list_of(k->terms[i].pool);
            put(l, k->terms[i].place, l->slots[placed]);
            put(l, placed, slot);
        }
        placed++;
    }
    k->end = placed;
}

static bool do_postponed_move(qv_world *w) {
    if (!part_of(w)) return false;
    start(&part_of(w)->postponed);
    move_members_to_front(&part_of(w)->postponed);
    return false;
}

/* Values were kept in blocks, and no run crossed from one to the next. */
static bool starts_a_block(const pool *p, uint32_t place) {
    uint32_t length = LARGEST_BLOCK;
    while (length > 1 && (uint64_t)p->size * length > BLOCK_BYTES) length /= 2;
    return place % (place < SMALL_BLOCKS * length ? length : SMALL_BLOCKS * length) == 0;
}

static bool carries_run_on(const walk *k, uint32_t offset) {
    uint32_t slot = slot_at(k, k->at + offset);
    for (uint32_t i = 0; i < k->term_count; i++) {
        uint32_t wanted = k->terms[i].place == NO_PLACE ? NO_PLACE : k->terms[i].place + offset;
        if (place_at_start(k, i, slot) != wanted) return false;
        if (wanted != NO_PLACE && starts_a_block(k->terms[i].pool, wanted)) return false;
    }
    return true;
}

static uint32_t find_run(walk *k, uint32_t longest) {
    while (k->at < k->end && !is_member(k, slot_at(k, k->at))) k->at++;
    uint32_t length = k->at < k->end;
    while (length < longest && k->at + length < k->end && carries_run_on(k, length)) length++;
    return length;
}

static uint32_t row_at(const query *q, const walk *k, uint32_t at) {
    return qv__entities(q->world)->records[slot_at(k, at)].row;
}

/* Whether the row's values come just after those of the row before it. */
static bool adjoins(const query *q, uint32_t row) {
    for (uint32_t i = 0; i < q->selection.term_count; i++) {
        const pool *p = &q->records[i]->pool;
        if (q->columns[i] && !(row & qv__column_at(p, qv__page_of(row))->mask)) return false;
    }
    return true;
}

/* The run's edits open and end together, as they did. The body gets it in contiguous pieces. */
static qv_status visit_run(query *q, walk *k, uint32_t *length) {
    uint32_t present = 0;
    for (uint32_t i = 0; i < k->term_count; i++)
        present |= (uint32_t)(k->terms[i].place != NO_PLACE) << i;
    nested_scope outer = qv__scope_begin(q->world, QV_OK);
    qv__query_point_at(q, row_at(q, k, k->at), present);
    qv_status status = qv__query_open(q, list_of(k->terms[k->leader].pool)->slots + k->at, *length);
    *length = (uint32_t)q->rows.count;
    qv__follow_reads(q->world, outer.on_read);
    for (uint32_t done = 0, piece; !status && done < *length; done += piece) {
        uint32_t row = row_at(q, k, k->at + done);
        if (done > 0) qv__query_point_at(q, row, present);
        for (piece = 1; done + piece < *length; piece++) {
            if (row_at(q, k, k->at + done + piece) != row + piece || !adjoins(q, row + piece))
                break;
        }
        q->rows.count = piece;
        qv__run_body(q);
    }
    qv__scope_end(q->world, outer);
    return status;
}

static qv_status visit(query *q) {
    qv_world *w = q->world;
    walk k = {.term_count = q->selection.term_count};
    for (uint32_t i = 0; i < k.term_count; i++) {
        k.terms[i].pool = q->selection.terms[i].pool;
        k.terms[i].presence = q->selection.terms[i].presence;
    }
    start(&k);
    if (qv__depth(w) == 1) move_members_to_front(&k);

    qv_status status = QV_OK;
    uint32_t runs = 0;
    uint32_t rows = 0;
    for (uint32_t longest = UINT32_MAX, found; !status && (found = find_run(&k, longest)); runs++) {
        uint32_t taken = found;
        status = visit_run(q, &k, &taken);
        k.at += taken;
        rows += taken;
        if (taken < found || found == longest) longest = 2 * taken;
    }
    if (qv__depth(w) > 1 && runs > SHORT_RUN && rows / runs < SHORT_RUN && !qv__refusal(w)) {
        part_of(w)->postponed = k;
        qv__request_tier(w, TIER_OLD_ORDER, do_postponed_move);
    }
    return status;
}

/* Starting and stopping */

static void use_order(qv_world *w, const store_order *order) {
    store *s = qv__store(w);
    s->order = order;
    s->entities.uses_every_generation = order;
    for (uint32_t i = 0; i < qv__record_count(w); i++) {
        pool *p = &qv__record_at(w, i)->pool;
        p->extras = order ? p->extras | POOL_ORDERED : p->extras & ~(uint32_t)POOL_ORDERED;
    }
    qv__override_visits(w, order ? visit : NULL);
}

static void free_part(qv_world *w, part *self) {
    for (uint32_t i = 0; i < qv__record_count(w); i++) {
        entity_list *l = TABLE_FIND(&part_of(w)->lists, entity_list, i);
        if (!l) continue;
        qv__free(qv__allocator(w), l->slots);
        qv__table_free(&l->places, qv__allocator(w));
    }
    qv__table_free(&part_of(w)->lists, qv__allocator(w));
    qv__free(qv__allocator(w), self);
    qv__attach_part(w, PART_OLD_ORDER, NULL);
    use_order(w, NULL);
}

void qv__end_version_1_order(qv_world *w) {
    if (part_of(w) && !qv__in_callback(w)) free_part(w, &part_of(w)->part);
}

/* What the world holds already is taken to have been added in the order of its ids. */
qv_status qv__begin_version_1_order(qv_world *w) {
    static const store_order order = {reserve, add, erase, next};
    if (part_of(w)) return QV_OK;
    order_part *p = qv__alloc_zeroed(qv__allocator(w), sizeof *p);
    if (!p) return QV_NO_MEMORY;
    p->part.free = free_part;
    qv__attach_part(w, PART_OLD_ORDER, &p->part);

    store *s = qv__store(w);
    for (uint32_t slot = QV_WORLD; slot < s->entities.count; slot++) {
        if (qv__flagged(&s->entities, slot, ENTITY_DEAD)) continue;
        EACH_RANK(rank, &s->entities, slot) {
            if (!reserve(s, s->ranked[rank], slot)) {
                free_part(w, &p->part);
                return QV_NO_MEMORY;
            }
            add(s, s->ranked[rank], slot);
        }
    }
    use_order(w, &order);
    return QV_OK;
}
