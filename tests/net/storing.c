/* Replies, and the database that they wait for. */
#include <quiver/sqlite.h>
#include <string.h>

#include "game.h"
#include "json/folder.h"

static int heard;

OBSERVER(take_step) { qv_set(w, n->entity, Spot, {++heard}); }

static void lift_limit(void) { limit_file_size(0); }

/* Gives the database, which cannot write what the request has changed. */
static qv_database *ask_on_a_full_disk(Client *v, bool replies_at_once) {
    heard = 0;
    open_game(.replies_at_once = replies_at_once);
    qv_observe(world, .on = {qv_on_event(Jump)}, .run = take_step);
    qv_database *db = qv_database_open(world, fresh_path());
    join(v, QV_NONE);
    assert_ok(qv_database_sync(db, NULL));
    after_test = lift_limit;
    limit_file_size(1);
    tell(v, "{'type':'event','name':'Jump','id':7}");
    until(heard);
    qv_status status = qv_database_sync(db, &(qv_fault){0});
    tick();
    lift_limit();
    assert_status(status, QV_SYSTEM);
    take_errors();
    return db;
}

TEST(a_reply_waits_until_its_changes_are_on_the_disk) {
    Client ann;
    qv_database *db = ask_on_a_full_disk(&ann, false);
    assert_hears(&ann, "{'type':'delta','changes':[{'id':me,'set':{'Spot':{'x':1}}}]}");
    assert_ok(qv_database_sync(db, NULL));
    tick();
    assert_contains(hear(&ann), "\"replies\":[{\"id\":7}]", __FILE__, __LINE__);
    link_close(&ann.link);
    close_game();
}

TEST(a_server_can_reply_at_once_instead) {
    Client ann;
    ask_on_a_full_disk(&ann, true);
    assert_contains(hear(&ann), "\"replies\":[{\"id\":7}]", __FILE__, __LINE__);
    link_close(&ann.link);
    close_game();
}
