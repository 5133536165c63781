#include "store/link_set.h"

enum { MOST_LINKS = 1 << 30 };

void qv__link_set_free(link_set *set, const allocator *a) {
    qv__free(a, set->nodes);
    qv__table_free(&set->lists[AT_SOURCE], a);
    qv__table_free(&set->lists[AT_TARGET], a);
    qv__map_free(&set->by_ends, a);
    *set = (link_set){0};
}

bool qv__link_set_reserve(link_set *set, const allocator *a, uint32_t source, uint32_t target) {
    const link_list *from = TABLE_ENSURE(&set->lists[AT_SOURCE], a, link_list, source);
    return from && TABLE_ENSURE(&set->lists[AT_TARGET], a, link_list, target) &&
           set->count < MOST_LINKS &&
           RESERVE(a, set->nodes, set->capacity, qv__next_link_number(set) + 1) &&
           (from->count < FEW_LINKS || qv__map_reserve(&set->by_ends, a, FEW_LINKS + 1));
}

static ALWAYS_INLINE link_list *list_at(const link_set *set, link_end end, uint32_t slot) {
    return TABLE_AT(&set->lists[end], link_list, slot);
}

static ALWAYS_INLINE link_list *append(link_set *set, link_end end, uint32_t number) {
    link_node *node = &set->nodes[number];
    link_list *in = list_at(set, end, node->slots[end]);
    node->next[end] = 0;
    node->prev[end] = in->last;
    *(in->last ? &set->nodes[in->last].next[end] : &in->first) = number;
    in->last = number;
    in->count++;
    return in;
}

static ALWAYS_INLINE link_list *detach(link_set *set, link_end end, uint32_t number) {
    const link_node *node = &set->nodes[number];
    link_list *in = list_at(set, end, node->slots[end]);
    uint32_t next = node->next[end], prev = node->prev[end];
    *(prev ? &set->nodes[prev].next[end] : &in->first) = next;
    *(next ? &set->nodes[next].prev[end] : &in->last) = prev;
    in->count--;
    return in;
}

static map_key key_of(const link_set *set, uint32_t number) {
    return (map_key){set->nodes[number].slots[AT_SOURCE], set->nodes[number].slots[AT_TARGET]};
}

/* The map has room, so it needs no allocator. */
static NOINLINE void index_from(link_set *set, uint32_t number) {
    for (; number; number = set->nodes[number].next[AT_SOURCE])
        qv__map_ensure(&set->by_ends, NULL, key_of(set, number))->number = number;
}

static NOINLINE void unindex(link_set *set, uint32_t erased, const link_list *from) {
    qv__map_remove(&set->by_ends, key_of(set, erased));
    for (uint32_t number = from->count == FEW_LINKS ? from->first : 0; number;
         number = set->nodes[number].next[AT_SOURCE])
        qv__map_remove(&set->by_ends, key_of(set, number));
}

uint32_t qv__link_set_add(link_set *set, uint32_t source, uint32_t target, uint64_t serial) {
    uint32_t number = qv__next_link_number(set);
    if (set->first_free) {
        set->first_free = set->nodes[number].next[0];
    } else {
        set->highest = number;
    }
    set->count++;
    set->nodes[number] = (link_node){.slots = {source, target}, .serial = serial & INT64_MAX};
    const link_list *from = append(set, AT_SOURCE, number);
    append(set, AT_TARGET, number);
    if (from->count > FEW_LINKS)
        index_from(set, from->count == FEW_LINKS + 1 ? from->first : number);
    return number;
}

void qv__link_set_erase(link_set *set, uint32_t number) {
    link_node *node = &set->nodes[number];
    if (node->is_hidden) qv__link_set_hide(set, number, false);
    const link_list *from = detach(set, AT_SOURCE, number);
    detach(set, AT_TARGET, number);
    if (from->count >= FEW_LINKS) unindex(set, number, from);
    node->serial = 0;
    node->next[0] = set->first_free;
    set->first_free = number;
    set->count--;
}

void qv__link_set_move_last(link_set *set, uint32_t number, uint64_t serial) {
    set->nodes[number].serial = serial & INT64_MAX;
    for (link_end end = AT_SOURCE; end <= AT_TARGET; end++) {
        detach(set, end, number);
        append(set, end, number);
    }
}

static bool is_just_after(const link_set *set, link_end end, uint32_t next, const link_node *node) {
    const link_node *found = next - 1 < set->highest ? &set->nodes[next] : NULL;
    return found && found->slots[end] == node->slots[end] && found->serial > node->serial &&
           (!found->prev[end] || set->nodes[found->prev[end]].serial < node->serial);
}

/* The first link with a later serial, or 0. It is sought from both ends at once. */
static uint32_t successor_of(const link_set *set, link_end end, const link_node *node) {
    const link_list *in = list_at(set, end, node->slots[end]);
    for (uint32_t front = in->first, back = in->last; front;
         front = set->nodes[front].next[end], back = set->nodes[back].prev[end]) {
        if (set->nodes[front].serial > node->serial) return front;
        if (set->nodes[back].serial < node->serial) return set->nodes[back].next[end];
    }
    return 0;
}

void qv__link_set_put_back(link_set *set, uint32_t number, const link_place *was) {
    link_node *node = &set->nodes[number];
    node->serial = was->serial & INT64_MAX;
    for (link_end end = AT_SOURCE; end <= AT_TARGET; end++) {
        link_list *in = detach(set, end, number);
        uint32_t next = was->next[end];
        if (!is_just_after(set, end, next, node)) next = successor_of(set, end, node);
        uint32_t *back = next ? &set->nodes[next].prev[end] : &in->last;
        node->next[end] = next;
        node->prev[end] = *back;
        *(*back ? &set->nodes[*back].next[end] : &in->first) = number;
        *back = number;
        in->count++;
    }
}

void qv__link_set_hide(link_set *set, uint32_t number, bool hidden) {
    link_node *node = &set->nodes[number];
    if (node->is_hidden == hidden) return;
    node->is_hidden = hidden;
    for (link_end end = AT_SOURCE; end <= AT_TARGET; end++)
        list_at(set, end, node->slots[end])->hidden_count += hidden ? 1 : UINT32_MAX;
}
