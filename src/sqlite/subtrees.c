/* Putting subtrees away, and bringing them back. Each changes the world and adds a step in the same
 * turn, so the next transaction has both. */
#include <quiver/entity.h>
#include <stdlib.h>

#include "sqlite/database.h"
#include "sqlite/read_world.h"
#include "json/snapshot.h"

enum { MOST_UNWRITTEN_BYTES = 256 << 20 };

static subtree_step *new_step(subtree_verb verb, const char *key, error_state *err) {
    size_t size = strlen(key) + 1;
    subtree_step *step = calloc(1, sizeof *step + size);
    if (step && verb == SUBTREE_READ) step->failure = calloc(1, sizeof *step->failure);
    if (!step || (verb == SUBTREE_READ && !step->failure)) {
        free(step);
        qv__fail_for_memory(err);
        return NULL;
    }
    step->verb = verb;
    memcpy(step->key, key, size);
    return step;
}

void qv__free_step(qv_database *db, subtree_step *step) {
    if (step->verb == SUBTREE_PUT && step->text) db->unwritten_bytes -= strlen(step->text);
    free(step->text);
    free(step->failure);
    free(step);
}

bool qv_database_has(const qv_database *db, const char *key) {
    return db && key && json_object_get(db->keys, key);
}

static qv_entity next_in_subtree(qv_world *w, qv_entity e, qv_entity top) {
    if (qv_first_child(w, e)) return qv_first_child(w, e);
    while (e != top && !qv_next_sibling(w, e)) e = qv_parent_of(w, e);
    return e == top ? QV_NONE : qv_next_sibling(w, e);
}

/* The world's copy changes before a subtree comes or goes, so that no save can lag behind it. */
qv_status qv__show_sum(qv_database *db, uint64_t sum) {
    if (!db->world) return QV_CLOSED;
    const qv_subtrees *shown = qv_get(db->world, QV_WORLD, qv_subtrees);
    return sum == (shown ? shown->sum : 0) ? QV_OK
                                           : qv_set(db->world, QV_WORLD, qv_subtrees, {sum});
}

/* Gives QV_OK if it has gone, and QV_CLOSED if the world may have. */
static qv_status take_out_of_world(qv_world *w, qv_entity top) {
    qv_status status = QV_OK;
    qv_batch_begin(w);
    for (qv_entity e = top; e && !status; e = next_in_subtree(w, e, top))
        status = qv_set(w, e, qv_put_away);
    if (!status) status = qv_despawn(w, top);
    for (qv_entity e = top; e && status; e = next_in_subtree(w, e, top))
        qv_remove(w, e, qv_put_away);
    if (qv_batch_end(w) == QV_CLOSED) return QV_CLOSED;
    return !qv_alive(w, top) ? QV_OK : status ? status : QV_NO_MEMORY;
}

static bool check_room(const qv_database *db, const char *key, qv_entity top, error_state *err) {
    if (!qv_alive(db->world, top)) return qv__fail(err, QV_GONE, NULL, "the entity is gone");
    if (qv_database_has(db, key)) return qv__fail(err, QV_FULL, NULL, "the key is taken");
    return db->unwritten_bytes < MOST_UNWRITTEN_BYTES ||
           qv__fail(err, QV_FULL, NULL, "256 MiB of subtrees are waiting for the disk");
}

void qv__put_subtree_away(qv_database *db, const char *key, qv_entity top, error_state *err) {
    subtree_step *step = check_room(db, key, top, err) ? new_step(SUBTREE_PUT, key, err) : NULL;
    if (!step) return;
    const qv_save_desc desc = {.top = top, .skip = db->load.skip, .revision = db->load.revision};
    step->text = qv__write_world_text(db->world, &desc, true, err);
    if (step->text) db->unwritten_bytes += strlen(step->text);
    json_int_t transaction = (json_int_t)(db->has_job ? db->begun : db->stored) + 1;
    if (step->text && json_object_set_new_nocheck(db->keys, key, json_integer(transaction)) != 0)
        qv__fail_for_memory(err);
    uint64_t sum = db->sum + qv__hash_of_subtree(key, step->text);
    qv_status status = err->status ? err->status : qv__show_sum(db, sum);
    if (!status) status = take_out_of_world(db->world, top);
    if (!status) {
        db->sum = sum;
        qv__list_insert_before(&db->steps, &step->link);
        return;
    }
    qv__show_sum(db, db->sum);
    qv__fail(err, status, NULL, "%s", qv_status_message(status));
    json_object_del(db->keys, key);
    qv__free_step(db, step);
}

static bool refuse_absent(error_state *err) {
    return qv__fail(err, QV_ABSENT, NULL, "nothing is put away under it");
}

subtree_step *qv__read_subtree_later(qv_database *db, const char *key, error_state *err) {
    subtree_step *step =
        qv_database_has(db, key) || refuse_absent(err) ? new_step(SUBTREE_READ, key, err) : NULL;
    if (step) qv__list_insert_before(&db->steps, &step->link);
    return step;
}

bool qv__is_outdated(const qv_database *db, const subtree_step *read) {
    return (uint64_t)json_integer_value(json_object_get(db->keys, read->key)) > db->stored;
}

static qv_image *load_subtree(qv_database *db, const subtree_step *read, error_state *err) {
    const error_state *failure = read->failure;
    if (failure->status) {
        qv__fail(err, failure->status, NULL, "%s", failure->fault.text);
        return NULL;
    }
    if (!read->text) json_object_del(db->keys, read->key);
    if (!qv_database_has(db, read->key)) {
        refuse_absent(err);
        return NULL;
    }
    qv_fault fault;
    qv_load_desc desc = db->load;
    desc.text = read->text;
    desc.fault = &fault;
    qv_image *image = qv_image_load_using(db->world, &desc);
    if (!image) qv__fail(err, qv_last_status(db->world), NULL, "%s", fault.text);
    return image;
}

/* The batch keeps back whatever might destroy the world until the image is gone. A copy that its
 * tree had no memory to finish is taken away again, as the file has it whole. */
static qv_entity spawn_whole(qv_world *w, qv_image *image, qv_entity parent, error_state *err) {
    qv_fault fault;
    qv_batch_begin(w);
    qv_entity top = qv_image_spawn(image, .parent = parent, .fault = &fault);
    if (!top) qv__fail(err, qv_last_status(w), NULL, "%s", fault.text);
    qv_image_destroy(image);
    qv_status status = qv_batch_end(w);
    if (status == QV_NO_MEMORY && top) {
        qv_status taken = take_out_of_world(w, top);
        if (taken && taken != QV_CLOSED) taken = qv_despawn(w, top);
        if (taken == QV_CLOSED) status = taken;
    }
    if (status == QV_NO_MEMORY || status == QV_CLOSED)
        qv__fail(err, status, NULL, "%s", qv_status_message(status));
    return err->status ? QV_NONE : top;
}

qv_entity qv__spawn_subtree(qv_database *db, subtree_step *read, qv_entity parent,
                            error_state *err) {
    uint64_t sum = db->sum - qv__hash_of_subtree(read->key, read->text);
    qv_status status = qv__show_sum(db, sum);
    if (status) qv__fail(err, status, NULL, "%s", qv_status_message(status));
    qv_image *image = status ? NULL : load_subtree(db, read, err);
    qv_entity top = image ? spawn_whole(db->world, image, parent, err) : QV_NONE;
    if (!top) {
        qv__show_sum(db, db->sum);
        qv__free_step(db, read);
        return QV_NONE;
    }
    db->sum = sum;
    json_object_del(db->keys, read->key);
    free(read->text);
    read->text = NULL;
    read->verb = SUBTREE_DROP;
    qv__list_insert_before(&db->steps, &read->link);
    return top;
}
