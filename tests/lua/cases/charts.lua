local qv = require "quiver"
local Push, Mute = qv.event "Push", qv.event "Mute"
local Job = qv.event("Job", { name = "string" })

local function player(options)
    local chart = {
        "off",
        { "on", parallel = true },
        { "playback", parent = "on" }, { "paused", parent = "playback" }, { "playing", parent = "playback" },
        { "volume", parent = "on" }, { "loud", parent = "volume" }, { "muted", parent = "volume" },
        transitions = {
            { from = "off", to = "on", on = Push },
            { from = "paused", to = "playing", on = Push },
            { from = "loud", to = "muted", on = Mute },
            { from = "muted", to = "loud", after = 2 },
        },
    }
    for key, value in pairs(options or {}) do chart[key] = value end
    return qv.machine("Player", chart)
end

local function states(member) return table.concat(member.states, "+") end

case("regions_finish_and_raise_done", function()
    local Upload = qv.machine("Upload", {
        { "work", parallel = true },
        { "a", parent = "work" }, { "busy", parent = "a" }, { "over", parent = "a", final = true },
        { "b", parent = "work" }, { "busy", parent = "b" }, { "over", parent = "b", final = true },
        { "finished", final = true },
        transitions = {
            { from = "a.busy", to = "over", on = { Push, Mute } },
            { from = "b.busy", to = "over", after = 1 },
            { from = "work", to = "finished", done = true, action = function(_, done) note(done.state) end },
            { from = "work", on = qv.any, action = function(_, _, type) note(type.name) end },
        },
    })
    local e = qv.spawn(Upload)
    e:emit(Job { name = "x" })
    expect "Job"
    e:emit(Mute)
    note(states(e[Upload]))
    expect "Mute qv_done a.over+b.busy"
    pass(1.1)
    note(e[Upload].state, e[Upload].running)
    expect "qv_done work finished:false"
end)

case("actions_raise_events_and_go_to_many_targets", function()
    local Player
    Player = player { transitions = {
        { from = "off", on = Push, action = function(e) e[Player]:raise(Job { name = "raised" }) end },
        { from = "off", to = { "playing", "muted" }, on = Job, action = function(_, job) note(job.name) end },
    } }
    local e = qv.spawn(Player)
    e:emit(Push)
    note(states(e[Player]))
    expect "raised playing+muted"
end)

case("an_observed_machine_stands_for_a_state", function()
    local Player = player { observed = true }
    qv.on_enter(Player, "Muted", function() note "muted" end)
    qv.on_exit(Player, "volume", function() note "silent" end)
    qv.on_transition(Player, "paused", "playing", function() note "play" end)
    local e = qv.spawn("deck", Player)
    e:emit(Push)
    e:emit(Mute)
    local icon = qv.spawn("icon", { owner = { e, Player, "muted" } })
    qv.on(Job, function() note "quietly" end, { when = { e, Player, "muted" } })
    e:emit(Push)
    e:emit(Job)
    for deck, top in qv.each(Player) do note(deck.name, top, deck[qv.types["Player.volume"]], icon.alive) end
    pass(2.1)
    e:emit(Job)
    note(icon.alive)
    e[Player]:change "off"
    expect "muted play quietly deck:on:muted:true false silent"
    fails('no state "mute"; did you mean "muted"', qv.on_enter, Player, "mute", print)
    fails("different parents", qv.on_transition, Player, "loud", "paused", print)
end)

case("effects_track_any_machine_and_each_lists_its_members", function()
    local Player = player()
    local e, other = qv.spawn "deck", qv.spawn("other", Player)
    qv.effect(function() note(e[Player] and states(e[Player])) end)
    e[Player] = true
    other:emit(Push)
    e:emit(Push)
    e:emit(Mute)
    for deck in Player:each "muted" do note(deck.name) end
    expect "nil off paused+loud paused+muted deck"
    fails("give it `observed = true`", qv.on_enter, Player, "on", print)
end)

local printer = [[
    local Print = qv.event("Print", { name = "string" FIELD })
    local Printer = qv.machine("Printer", {
        { "on", parallel = true },
        { "work", parent = "on" }, { "idle", parent = "work" }, { "busy", parent = "work", DEFER },
        { "lamp", parent = "on" }, { "dark", parent = "lamp" }, { "LIT", parent = "lamp" }, MORE
        transitions = {
            { from = "work.idle", to = "busy", on = Print, action = function(_, job) note(job.name) end },
            { from = "busy", to = "idle", after = 1 },
            { from = "busy", on = qv.types.Job, action = function(_, job) note("late", job.name) end },
            { from = "dark", to = "LIT", after = 1.5 },
        },
        observed = OBSERVED,
    })
    qv.spawn("printer", Printer)
    qv.on(qv.types.Push, function() note(table.concat(qv.find "printer"[Printer].states, "+")) end)
]]

local function load_printer(edits)
    local words = { FIELD = "", DEFER = "defer = Print", LIT = "lit", MORE = "", OBSERVED = "true" }
    for word, text in pairs(edits or {}) do words[word] = text end
    assert(rules((printer:gsub("%u%u+", words))))
    return qv.find "printer"
end

local function print_all(e, ...)
    for _, name in ipairs { ... } do e:emit(qv.types.Print { name = name }) end
end

case("a_restore_and_a_reload_keep_regions_times_and_deferred_events", function()
    local e = load_printer()
    print_all(e, "a", "b", "c")
    pass(0.6)
    restore()
    load_printer { FIELD = ', copies = "int"', MORE = '{ "idle", parent = "lamp" },' }
    pass(0.5)
    qv.emit(Push)
    expect "a b busy+dark"
    pass(2)
    load_printer()
    qv.emit(Push)
    expect "c idle+lit"
end)

case("a_reload_releases_events_that_are_no_longer_deferred", function()
    local e = load_printer { DEFER = "defer = qv.types.Job", MORE = '{ "x", parent = "lamp" },' }
    e[qv.types["Printer.work"]] = "busy"
    load_printer { DEFER = "defer = Print" }
    print_all(e, "a", "b")
    expect ""
    assert(rules((printer:gsub("on = qv.types.Job", "on = Print"):gsub("%u%u+", {
        FIELD = "", DEFER = "", LIT = "lit", MORE = "", OBSERVED = "true" }))))
    expect "late:a late:b"
end)

case("a_reload_keeps_shown_states_true", function()
    local e = load_printer { OBSERVED = "false" }
    pass(2)
    load_printer()
    local Lamp = qv.types["Printer.lamp"]
    note(e[Lamp])
    load_printer { LIT = "bright" }
    note(e[Lamp])
    load_printer { OBSERVED = "false" }
    note(e[Lamp])
    expect "lit dark nil"
end)

case("an_effect_that_drives_a_machine_does_not_come_to_depend_on_it", function()
    local Level = qv.component("Level", "int")
    local Lamp
    local function shine(e) note(e[Lamp].state, e[Level]) end
    Lamp = qv.machine("Lamp", { "dark", { "lit", enter = shine }, observed = true })
    local e, wanted = qv.spawn(Lamp, Level(1)), qv.signal "lit"
    qv.effect(function()
        note "run"
        qv.spawn(Lamp)
        e[Lamp]:change(wanted.value)
    end)
    e[Level] = 2
    e[Lamp]:change "dark"
    expect "run lit:1"
end)

case("a_long_chain_of_transitions_runs_to_completion", function()
    local count = 0
    local Counter = qv.machine("Counter", {
        "idle", "counting", "finished",
        transitions = {
            { from = "idle", to = "counting", on = Push },
            { from = "counting", when = function() return count < 100 end, action = function() count = count + 1 end },
            { from = "counting", to = "finished" },
        },
    })
    local e = qv.spawn(Counter)
    e:emit(Push)
    note(count, e[Counter].state)
    expect "100:finished"
end)

local function sentry()
    local Guard = qv.machine("Guard", {
        { "asleep", exit = function() note "wakes" end },
        { "alarmed", defer = Job, run = function()
            local _ <close> = setmetatable({}, { __close = function() note "closed" end })
            note "shouts"
            qv.wait(Mute)
            note "hushed"
            qv.wait(100)
        end },
        transitions = {
            { from = "asleep", to = "alarmed", on = Push },
            { from = "asleep", to = "alarmed", after = 10 },
            { from = "asleep", on = Job, action = function(_, job) note(job.name) end },
        },
        observed = true,
    })
    return Guard, qv.spawn("bob", Guard)
end

case("a_preview_shows_the_alarm_and_leaves_the_guard_asleep", function()
    local Guard, bob = sentry()
    pass(4)
    note(qv.preview(function() bob:emit(Push) end, function() return bob[Guard].state, qv.held_routines() end))
    note(qv.atomic(function() bob[Guard]:change "alarmed"; qv.veto "no" end))
    note(bob[Guard].state, bob[Guard].time)
    expect "wakes alarmed:true wakes false:no asleep:4.0"
    note(qv.atomic(function() bob[Guard]:change "alarmed" end))
    pass(1)
    note(qv.preview(function() bob:despawn() end, function() return Guard:count() end), Guard:count())
    note(qv.try(function() bob:emit(Mute); bob:despawn() end, function() note "looked" end))
    expect "wakes true shouts 0:1 looked hushed closed true"
end)

case("a_machine_that_a_dropped_trial_made_or_ended_is_as_it_was", function()
    local made
    qv.preview(function() made = sentry() end)
    local Guard, bob = sentry()
    note(made.alive, qv.preview(function() Guard:cancel() end, function() return Guard.alive, bob[Guard] end))
    bob:emit(Push)
    note(Guard.alive, bob[Guard].state)
    local keep = qv.spawn()
    local Kept = qv.machine("Kept", { "idle", owner = keep })
    local task = qv.start(keep, function() qv.wait(1); note "ran" end)
    note(qv.preview(function() keep:despawn() end, function() return Kept.alive, task.alive, qv.held_routines() end))
    pass(1)
    expect "false:false:nil wakes true:alarmed false:false:true shouts ran"
end)

case("a_states_routine_can_await_a_trial", function()
    local Thinker
    Thinker = qv.machine("Thinker", {
        { "thinking", run = function(e)
            note(qv.preview(function() e:emit(Push) end, function() return e[Thinker].state end), e[Thinker].state)
        end },
        "acting",
        transitions = { { from = "thinking", to = "acting", on = Push } },
    })
    qv.spawn(Thinker)
    pass(0.1)
    expect "acting:thinking"
end)

case("an_undo_revives_a_machine_though_its_chart_has_been_edited", function()
    local history = qv.history()
    local e = load_printer { OBSERVED = "false" }
    print_all(e, "a", "b")
    pass(0.6)
    history:step(function() e:despawn() end)
    load_printer { OBSERVED = "false", MORE = '{ "idle", parent = "lamp" },' }
    note((history:undo()))
    pass(0.5)
    qv.emit(Push)
    expect "a true b busy+dark"
end)
