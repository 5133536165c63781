#!/usr/bin/env python3
"""The first program, through ctypes. It calls only functions, so any language with a C interface
can do the same. Give it the path of libquiver.so, unless the system can find that."""

import sys
from ctypes import (CDLL, CFUNCTYPE, POINTER, Structure, alignment, byref, c_bool, c_char, c_char_p,
                    c_int, c_uint, c_uint32, c_uint64, c_void_p, cast, sizeof)
from typing import Any

Entity = c_uint64
ROLE_COMPONENT, ROLE_EVENT = 1, 2
CHANGE, EMIT = 2, 6

# A descriptor's zero value is its default, so zeros can stand for the members that are not used.
REST = ("rest", c_char * 512)


class Type(Structure):
    _fields_ = [("number_", c_uint32), ("home_", c_void_p), ("name", c_char_p), ("role", c_int),
                ("kind", c_int), ("size", c_uint32), ("align", c_uint32), REST]


class Notice(Structure):
    _fields_ = [("kind", c_int), ("flags", c_bool * 3), ("entity", Entity), ("target", Entity),
                ("type", c_void_p), ("before", c_void_p), ("after", c_void_p)]


class Trigger(Structure):
    _fields_ = [("kind", c_int), ("delivery", c_int), ("type", c_void_p), ("entity", Entity),
                ("filters", c_void_p * 5), ("at_target", c_bool)]


Callback = CFUNCTYPE(None, c_void_p, POINTER(Notice), c_void_p)


class ObserverDesc(Structure):
    _fields_ = [("on", Trigger * 5), ("run", Callback), REST]


class Observer(Structure):
    _fields_ = [("id", c_uint64)]


class Health(Structure):
    _fields_ = [("hp", c_int)]


class Damage(Structure):
    _fields_ = [("amount", c_int)]


library = CDLL(sys.argv[1] if len(sys.argv) > 1 else "libquiver.so")


def function(name: str, result: Any, *parameters: Any) -> Any:
    return CFUNCTYPE(result, c_void_p, *parameters)((f"qv_{name}", library))


world_create = function("world_create", c_void_p)
world_destroy = function("world_destroy", None)
type_create = function("type_create", c_void_p, POINTER(Type))
observe = function("observe_using", Observer, POINTER(ObserverDesc))
spawn = function("spawn", Entity)
despawn = function("despawn", c_int, Entity)
alive = function("alive", c_bool, Entity)
get_value = function("get_value", c_void_p, Entity, c_void_p)
set_value = function("set_value", c_int, Entity, c_void_p, c_void_p)
edit_value = function("edit_value", c_void_p, Entity, c_void_p, c_uint)
emit_value = function("emit_value", c_int, Entity, c_void_p, c_void_p)


def declare(world: int, struct: type[Structure], role: int) -> Any:
    return type_create(world, Type(name=struct.__name__.encode(), role=role, size=sizeof(struct),
                                   align=alignment(struct)))


def view(address: int, struct: type[Structure]) -> Any:
    return cast(address, POINTER(struct)).contents


def take_damage(world: int, notice: Any, user: None) -> None:
    n = notice.contents
    view(edit_value(world, n.entity, health, 0), Health).hp -= view(n.after, Damage).amount


def die_at_zero(world: int, notice: Any, user: None) -> None:
    n = notice.contents
    print(f"hp {view(n.before, Health).hp} -> {view(n.after, Health).hp}")
    if view(get_value(world, n.entity, health), Health).hp <= 0:
        despawn(world, n.entity)


w = world_create(None)
health, damage = declare(w, Health, ROLE_COMPONENT), declare(w, Damage, ROLE_EVENT)

# Python frees a callback once nothing refers to it, so these are kept.
observers = [ObserverDesc((Trigger(EMIT, type=damage),), Callback(take_damage)),
             ObserverDesc((Trigger(CHANGE, type=health),), Callback(die_at_zero))]
for observer in observers:
    observe(w, observer)

orc = spawn(w)
set_value(w, orc, health, byref(Health(hp=30)))
emit_value(w, orc, damage, byref(Damage(amount=40)))
if not alive(w, orc):
    print("orc is gone")
world_destroy(w)
