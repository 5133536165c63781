/* A script's loads in a journal. The journal keeps the files that each load read, and has the first
 * load of a later run use those, so that its replay matches. */
#include <stdlib.h>

#include "internal_storage.h"
#include "lua/loading/loading.h"

qv_source *qv__copy_sources(const qv_source *sources, size_t count) {
    size_t size = count * sizeof *sources;
    for (size_t i = 0; i < count; i++) size += strlen(sources[i].name) + sources[i].size + 2;
    qv_source *copies = count ? calloc(1, size) : NULL;
    char *next = copies ? (char *)(copies + count) : NULL;
    for (size_t i = 0; copies && i < count; i++) {
        size_t name_size = strlen(sources[i].name) + 1;
        copies[i] = (qv_source){memcpy(next, sources[i].name, name_size),
                                memcpy(next + name_size, sources[i].text, sources[i].size),
                                sources[i].size};
        next += name_size + sources[i].size + 1;
    }
    return copies;
}

qv_status qv__begin_recorded_load(qv_script *s, const char **name, const qv_source **given,
                                  size_t *count) {
    const input_keeper *journal = qv__input_keeper(s->world);
    size_t recalled_count = 0;
    const qv_source *recalled = journal && !s->loads_begun
                                    ? journal->recall(journal, s->link.number, &recalled_count)
                                    : NULL;
    if (journal && !s->loads_begun && *given && !s->link.is_recalled) {
        s->wanted = qv__copy_sources(*given, *count);
        if (!s->wanted) return qv_report(s->world, QV_NO_MEMORY, NULL);
        s->wanted_count = *count;
    }
    if (recalled_count) {
        *name = recalled->name;
        *given = recalled;
        *count = recalled_count;
        s->link.is_recalled = true;
    }
    return qv__begin_script_load(s->world, &s->link);
}

qv_status qv__end_recorded_load(qv_script *s, const qv_source *sources, size_t count,
                                qv_source *copy, bool passed) {
    script_link *link = &s->link;
    link->was_reloaded = link->sources || (link->mod && s->has_been_loaded);
    s->has_been_loaded = true;
    if (qv__input_keeper(s->world) && (passed || (!link->sources && !link->mod))) {
        free(link->sources);
        link->sources = copy;
        link->source_count = copy ? count : 0;
    } else {
        free(copy);
    }
    static const qv_source none[1];
    qv__note_extras_changed(s->world);
    return qv__end_script_load(s->world, link, sources ? sources : none, count);
}

static bool is_same(const qv_source *a, const char *text, size_t size) {
    return a->size == size && memcmp(a->text, text, size) == 0;
}

static bool is_wanted(lua_State *L, const qv_source *running) {
    const qv_script *s = qv__script(L);
    if (!s->wanted) {
        return !qv__read_file(L, running->name, running != s->link.sources) &&
               is_same(running, lua_tostring(L, -1), lua_rawlen(L, -1));
    }
    const qv_source *w = s->wanted, *end = w + s->wanted_count;
    while (w < end && strcmp(w->name, running->name) != 0) w++;
    return w < end && is_same(running, w->text, w->size);
}

int qv__runs_wanted_version(lua_State *L) {
    bool *is_it = lua_touserdata(L, 1);
    const qv_script *s = qv__script(L);
    const script_link *link = &s->link;
    *is_it = link->sources &&
             strcmp(link->sources->name, s->wanted ? s->wanted->name : s->main_name) == 0;
    for (size_t i = 0; *is_it && i < link->source_count; i++, lua_settop(L, 1))
        *is_it = is_wanted(L, &link->sources[i]);
    return 0;
}
