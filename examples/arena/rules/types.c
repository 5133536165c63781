#include "types.h"

static QV_DATA(Direction, QV_CONSTANTS(QV_CONSTANT(NORTH), QV_CONSTANT(EAST), QV_CONSTANT(SOUTH),
                                       QV_CONSTANT(WEST)));
static QV_DATA(Buff, QV_CONSTANTS(QV_CONSTANT(THORNS), QV_CONSTANT(RAGE)));

QV_COMPONENT(Dice, QV_FIELDS(QV_FIELD(Dice, state)));
QV_COMPONENT(Door, QV_FIELDS(QV_ENTITY_FIELD(Door, newest_player)));

QV_STATE(Phase, QV_CONSTANTS(QV_CONSTANT(LOBBY), QV_CONSTANT(COUNTDOWN), QV_CONSTANT(PLAYING),
                             QV_CONSTANT(RESULTS)));
QV_COMPONENT(Player, QV_FIELDS(QV_ENTITY_FIELD(Player, fighter)));
QV_COMPONENT(Score, QV_FIELDS(QV_FIELD(Score, points)));
QV_TAG(Ready);
QV_TAG(Away);

QV_COMPONENT(Position, QV_FIELDS(QV_ENTITY_FIELD(Position, room), QV_FIELD(Position, x),
                                 QV_FIELD(Position, y)));
QV_COMPONENT(Fighter, QV_FIELDS(QV_ENTITY_FIELD(Fighter, player), QV_FIELD(Fighter, charges)));
QV_COMPONENT(Health, QV_FIELDS(QV_FIELD(Health, hp), QV_ENTITY_FIELD(Health, last_hit_by)));
QV_COMPONENT(Shield, QV_FIELDS(QV_FIELD(Shield, strength)), .skip_equal = true);
QV_COMPONENT(Loot, QV_FIELDS(QV_FIELD(Loot, coins)));
QV_STATE(Mood, QV_CONSTANTS(QV_CONSTANT(ASLEEP), QV_CONSTANT(CHASING), QV_CONSTANT(BITING)));
QV_TAG(Monster);
QV_TAG(Barrel);
QV_TAG(Thorns);
QV_TAG(Rage);

QV_EVENT_TAG(Arrive);
QV_EVENT_TAG(Restart);
QV_EVENT_TAG(Leave);
QV_EVENT_TAG(GetReady);
QV_EVENT(Join, QV_FIELDS(QV_FIELD(Join, room), QV_FIELD(Join, name)));
QV_EVENT(Move, QV_FIELDS(QV_ENUM_FIELD(Move, direction, Direction)));
QV_EVENT(Attack, QV_FIELDS(QV_ENUM_FIELD(Attack, direction, Direction)));
QV_EVENT(Use, QV_FIELDS(QV_ENUM_FIELD(Use, buff, Buff)));
QV_EVENT(Say, QV_FIELDS(QV_FIELD(Say, text)));

QV_EVENT(Refused, QV_FIELDS(QV_FIELD(Refused, reason)));
QV_EVENT(Become, QV_FIELDS(QV_ENTITY_FIELD(Become, player)));
QV_EVENT(Hit,
         QV_FIELDS(QV_ENTITY_FIELD(Hit, attacker), QV_FIELD(Hit, damage), QV_FIELD(Hit, bounces)));
QV_EVENT(Died, QV_FIELDS(QV_ENTITY_FIELD(Died, killer)));
QV_EVENT(WearOff, QV_FIELDS(QV_ENUM_FIELD(WearOff, buff, Buff)));
QV_EVENT_TAG(Review);
QV_EVENT_TAG(TimeUp);
QV_EVENT(MatchOver, QV_FIELDS(QV_ENTITY_FIELD(MatchOver, winner)));
