/* The game. Heroes, monsters and chests pass a fixed amount of gold among them, in two rooms and
 * outside. Half of its rules are in game.c, and half in rules.lua. */
#ifndef QV_TESTS_SIMULATION_GAME_H
#define QV_TESTS_SIMULATION_GAME_H

#include <quiver/journal.h>
#include <quiver/lua.h>
#include <quiver/net.h>
#include <quiver/quiver.h>

#define SCRIPT "rules.lua"
#define GRACE 1.0

enum { ALL_GOLD = 1000, MOST_MONSTERS = 12, MOST_ENTITIES = 256 };

/* Serial counts what the program has acknowledged. */
typedef struct {
    int number;
} Serial, Done;
typedef struct {
    int gold;
} Purse;
typedef struct {
    int hp;
    qv_entity foe;
    const char *cry;
    QV_LIST_OF(qv_entity) robbed; /* the latest few */
} Monster;
typedef struct {
    int orders;
} Hand;
typedef struct {
    qv_entity to;
    int amount;
} Pay;
typedef struct {
    int damage;
} Hit;
typedef struct {
    int number, room, damage;
} Order;
typedef struct {
    int amount;
} Worth;
typedef enum { DAY, NIGHT } Phase;
typedef enum { ASLEEP, AWAKE, ANGRY } Mood;
typedef enum { COLD_FIRE, HOT_FIRE } Fire;

QV_EXTERN(Serial);
QV_EXTERN(Purse);
QV_EXTERN(Monster);
QV_EXTERN(Hand);
QV_EXTERN(Worth);
QV_EXTERN(Phase);
QV_EXTERN(Mood);
QV_EXTERN(Fire);
QV_EXTERN(Pay);
QV_EXTERN(Hit);
QV_EXTERN(Order);
QV_EXTERN(Done);
QV_EXTERN(Grudge);
QV_EXTERN_TAG(Quarry);
QV_EXTERN_TAG(Haste);
QV_EXTERN_TAG(Summon);
QV_EXTERN_TAG(Shout);
QV_EXTERN_TAG(Enchant);
QV_EXTERN_TAG(Audit);

/* How rules.lua has been edited. It reads these from a first line that is written for it. */
enum { WIDER = 1, RENAMED = 2, SHAPES = 4 };
typedef enum { NO_MISTAKE, MISSPELT_FIELD, ERROR_AT_THE_END } script_mistake;
typedef struct script_edit {
    int shape;
    bool reordered;
    bool says_no_rename; /* as it need not, once the field has its new name */
    script_mistake mistake;
} script_edit;

typedef struct game {
    qv_world *world;
    qv_journal *journal;
    qv_script *script, *moss;
    struct views *views;
    qv_server server; /* zero while there is none */
    qv_image *image;
} game;

/* game.c. Opening sets the world up, and leaves its journal to be started. */
void open_game(game *g, qv_journal_mode mode);
void close_game(game *g);

/* The gold in its purse or its chest. */
int gold_of(qv_world *w, qv_entity e);

/* Fills in the entities that have the type, by id, and gives how many. */
size_t find_all(qv_world *w, const qv_type *type, qv_entity found[MOST_ENTITIES]);

/* Rooms are numbered 1 and 2. */
qv_entity room_numbered(qv_world *w, int number);

/* charts.c */
void add_forge(qv_world *w);

/* links.c */
void add_link_rules(qv_world *w);

/* sight.c */
void add_sight(qv_world *w);

/* playing.c: one at random, or QV_NONE. */
qv_entity anything_with(qv_world *w, const qv_type *type);

/* deriving.c */
void add_derived(qv_world *w);
void retry_derived(qv_world *w);
/* mods.c. make_mods_fit gives false if it had to unload one before that save could be compared. */
struct summary;
void open_mods(game *g, uint64_t seed);
qv_status switch_plugin(qv_world *w, const struct json_t *is_on, void *user);
bool has_plugin(game *g);
void repair_mods(game *g);
bool make_mods_fit(game *g, const struct summary *saved);

/* script.c */
void write_script(script_edit edit);
int shape_of_script(qv_world *w);
void repair_script(game *g);

/* timing.c */
void add_puppet(qv_world *w);

/* trials.c */
void add_undo_stacks(qv_world *w);

/* views.c: what the program derives from the world, to show it. */
void open_views(game *g);
void close_views(game *g);
void repair_views(game *g);
void check_views(game *g);

#endif
