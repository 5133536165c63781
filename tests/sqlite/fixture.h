/* A small game with one of each thing that a save holds, and ways to look into its database. */
#ifndef QV_TESTS_SQLITE_FIXTURE_H
#define QV_TESTS_SQLITE_FIXTURE_H

#include <quiver/sqlite.h>

#include "support/world.h"
#include "json/folder.h"

typedef struct {
    int gold;
} Purse, Gift, Trust;
typedef struct {
    const char *motto;
    qv_entity friend;
    double size;
} Hero;
typedef enum { DAY, NIGHT } Phase, Mood;

QV_EXTERN(Purse);
QV_EXTERN(Hero);
QV_EXTERN(Gift);
QV_EXTERN(Trust);
QV_EXTERN(Phase);
QV_EXTERN(Mood);
QV_EXTERN_TAG(Haste);

/* Gives a world that has a manual clock the types, a rule for Gift, and the crowd "guards". */
void set_up_game(qv_world *w);
qv_world *open_game(void);
qv_world *open_second_game(void); /* while the first, whose memory is counted, is open */

/* Transactions come only when something waits for one. */
#define open_database(w, ...) qv_database_open(w, __VA_ARGS__, .interval = 1000)

void pass(qv_world *w, qv_time seconds);

/* Waits in the loop for the database, as a server does. */
void await_stored(qv_world *w, qv_database *db);

/* Notes the status, the key and any name of the entity. */
qv_database_fn note_answer;

/* Runs statements as the shell would, and gives the rows, good until the next call. */
const char *sql(const char *path, const char *statements);

/* Asserts that a backup of the file, taken now, opens as a game just like this one. */
void assert_holds(const char *path, qv_world *w);

#endif
