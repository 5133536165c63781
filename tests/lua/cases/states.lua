local qv = require "quiver"
local world = qv.world
local Phase = qv.state("Phase", { "lobby", "playing", "over" })
local App = qv.state("App", { screen = { "menu", "options", "game" }, paused = "bool", lives = "int" })

case("a_transition_exits_then_enters", function()
    qv.on_exit(Phase, function(_, old, new) note("exit", old, new) end)
    qv.on_transition(Phase, "lobby", "playing", function() note "begin" end)
    qv.on_enter(Phase, qv.one_of("playing", "over"), function(_, new) note("enter", new) end)
    for _, phase in ipairs { "lobby", "playing", "over" } do world[Phase] = phase end
    expect "exit:lobby:playing begin enter:playing exit:playing:over"
    fails('Phase cannot be "plying"; did you mean "playing"?', qv.on_enter, Phase, "plying", print)
end)

case("a_matcher_stops_at_the_first_pattern_that_both_fit", function()
    qv.on_exit(App, { { screen = "game" }, qv.always(qv.any) }, function(_, old) note(old.screen) end)
    for _, app in ipairs { {}, { screen = "options" }, { screen = "game" },
        { screen = "game", paused = true }, {} } do
        world[App] = app
    end
    expect "menu options game"
end)

case("patterns_compare_fields_and_call_predicates", function()
    qv.on_enter(App, { screen = "game", lives = qv.lt(2) }, function() note "heartbeat" end)
    qv.on_enter(App, { lives = function(n) return n % 2 == 1 end }, function() note "odd" end)
    qv.on_enter(App, qv.judge(function(new, old) return old and new.lives > old.lives end),
        function() note "up" end)
    for _, lives in ipairs { 2, 1, 4 } do world[App] = { screen = "game", lives = lives } end
    note(world:is(App, { screen = qv.none_of("menu") }), world:is(App, { paused = true }))
    expect "heartbeat odd up true:false"
    world:is(App, function() world[Phase] = "over" end)
    expect_error "may only read"
end)

case("field_writes_compose_into_one_transition", function()
    world[App] = { lives = 3 }
    qv.on_enter(App, function(_, app) note(app.screen, app.paused, app.lives) end)
    qv.batch(function()
        world[App].paused = true
        world:update(App, { screen = "game" })
        world:update(App, function(app) app.lives = app.lives - 1 end)
        world:update(App, function(app) app.lives = app.lives - 1 end)
        note(world[App].lives)
    end)
    qv.batch(function()
        world[App].lives = 9
        world:keep(App)
    end)
    expect "3 game:true:1"
end)

case("scopes_end_on_leaving_and_on_reentry", function()
    local Ping = qv.event("Ping")
    local banner
    qv.on_enter(Phase, "playing", function()
        banner = qv.spawn({ owner = { Phase, "playing" } })
    end)
    qv.on(Ping, function() note "ping" end, { when = { Phase, "playing" } })
    world[Phase] = "playing"
    local first = banner
    qv.emit(Ping)
    world:reenter(Phase)
    note(first.alive, banner.alive)
    world[Phase] = "over"
    qv.emit(Ping)
    note(banner.alive)
    expect "ping false:true false"
end)

case("derived_states_follow_their_sources", function()
    local Pause = qv.substate("Pause", { "off", "on" }, { parent = Phase, during = "playing", initial = "on" })
    local Label = qv.computed_state("Label", "string", { Phase, Pause }, function(phase, pause)
        if pause then return phase .. "/" .. pause end
    end)
    local room = qv.spawn(Phase("lobby"))
    note(room[Pause], room[Label])
    room[Phase] = "playing"
    note(room[Label])
    room[Pause] = "off"
    note(room[Label])
    expect "nil:nil playing/on playing/off"
end)
