#include "types.h"

QV_EVENT(Chat,
         QV_FIELDS(QV_FIELD(Chat, text), QV_FIELD(Chat, number), QV_ENTITY_FIELD(Chat, about)));
QV_EVENT_TAG(Nod);
QV_COMPONENT(Token, QV_FIELDS(QV_FIELD(Token, number), QV_ENTITY_FIELD(Token, friend),
                              QV_FIELD(Token, text)));
QV_EVENT(Order, QV_FIELDS(QV_FIELD(Order, verb), QV_FIELD(Order, number), QV_FIELD(Order, to)));
QV_EVENT(Census,
         QV_FIELDS(QV_ARRAY(Census, tokens), QV_FIELD(Census, catches), QV_FIELD(Census, settled)));
