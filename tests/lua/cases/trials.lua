local qv = require "quiver"
local Gold, Hp = qv.component("Gold", "int"), qv.component("Hp", "int")
local Spot = qv.component("Spot", { x = "int" })
local Deck = qv.component("Deck", { cards = { { cost = "int" }, "[]" }, names = "string[]" })
local Hit = qv.event("Hit", { amount = "int" })
local Ask = qv.event("Ask")

local function fight()
    qv.on(Hit, function(e, hit) e[Hp] = e[Hp] - hit.amount end)
    qv.on_change(Hp, function(e, now) if now <= 0 then e:despawn() end end)
    return qv.spawn("worm", Hp(10), Spot { x = 1 })
end

case("a_block_is_whole_or_nothing", function()
    local buyer, seller = qv.spawn(Gold(100)), qv.spawn(Gold(0))
    qv.on_change(Gold, function(_, now) note(now) end)
    local function pay() buyer[Gold] = buyer[Gold] - 60; seller[Gold] = seller[Gold] + 60; return "paid" end
    note(qv.atomic(pay))
    note(qv.atomic(function() pay(); qv.veto "too poor" end))
    expect "40 60 true:paid false:too poor"

    local ok, why = qv.atomic(function() buyer[Gold] = 0; seller[Gold] = "lots" end)
    assert(not ok and why:find "trials.lua:%d+: .*Gold", why)
    seller:despawn()
    note(qv.atomic(function() buyer[Gold] = 0; seller[Gold] = 1 end) or buyer[Gold])
    expect "40"
end)

case("a_block_in_an_observer_cancels_nothing_around_it", function()
    local worm = fight()
    qv.on(Hit, function(e, hit)
        e[Spot].x = 2
        qv.atomic(function() e[Spot].x = hit.amount; note(qv.notice().kind); e:despawn(); error "no" end)
    end, { priority = 1 })
    worm:emit(Hit { amount = 3 })
    note(worm[Spot].x, worm[Hp])
    expect "event 2:7"
end)

case("a_preview_gives_what_its_look_saw", function()
    local worm = fight()
    local function hit(n) return function() worm:emit(Hit { amount = n }); worm[Spot].x = n; return n end end
    local left, spot, given = qv.preview(hit(6), function(n) return worm[Hp], worm[Spot], n end)
    note(left, spot.x, given, worm[Hp], worm[Spot].x)
    note(qv.preview(hit(10), function() return worm.alive, qv.in_trial() end))
    note(qv.preview(hit(1)), worm.alive, qv.in_trial())
    expect "4:6:6:10:1 false:true true:true:false"
end)

case("a_rule_vetoes_a_trial_or_fails_it", function()
    local worm = fight()
    qv.on_change(Hp, function(_, now) if now == 5 then qv.veto "a ward" elseif now == 4 then error "oops" end end)
    local function hit(n) return function() worm:emit(Hit { amount = n }) end end
    note(qv.try(hit(5)))
    note(qv.preview(hit(5), function() note "looked" end))
    local kept, why = qv.try(hit(6))
    assert(not kept and why:find "oops")
    expect_error "oops"
    note(qv.try(hit(1), function() return worm[Hp] end))
    note(qv.try(hit(1), function() qv.veto() end) or worm[Hp])
    expect "false:a ward nil:a ward true:9 9"
    fails("no trial or block to veto", qv.veto, "no")
end)

case("the_sender_learns_what_became_of_its_events", function()
    local worm = fight()
    qv.on(Hit, function(_, hit)
        hit.amount = hit.amount - 2
        if hit.amount <= 0 then qv.stop() end
    end, { priority = 1 })
    qv.preview(function() worm:emit(Hit { amount = 5 }); worm:emit(Hit { amount = 1 }); qv.emit(Ask) end, function()
        local hit, stopped, target = qv.sent()
        note(hit.amount, stopped, target, (select(2, qv.sent(2))))
        note(qv.sent(3))
        note(select("#", qv.sent(4)))
    end)
    expect "3:false:worm:true true:false:nil 0"
    fails("only a trial's look", qv.sent)
end)

case("a_dropped_trial_leaves_handles_and_dice_as_they_were", function()
    local worm = fight()
    local once = qv.on(Hit, function() note "once" end, { once = true })
    local timer = worm:after(2, function() note "timer" end, { transient = true })
    local cleanup = qv.cleanup(worm, function() note "cleanup" end)
    local grid = qv.grid(Spot, { cell = 4, y = "x" })
    local made
    math.randomseed(1)
    local roll = math.random(1000000)
    math.randomseed(1)
    qv.preview(function()
        math.random()
        made = qv.after(1, function() note "made" end)
        cleanup:cancel()
        grid:cancel()
        worm:emit(Hit { amount = 10 })
    end, function() note(once.alive, timer.alive, cleanup.alive, grid.alive, made.alive) end)
    note(once.alive, timer.alive, cleanup.alive, grid.alive, made.alive, math.random(1000000) == roll)
    expect "once false:false:false:false:true true:true:true:true:false:true"
    pass(3)
    note(grid:nearest(0, 0))
    worm:emit(Hit { amount = 10 })
    expect "timer worm once cleanup"
end)

case("a_kept_trial_ends_handles", function()
    local worm = fight()
    local cleanup = qv.cleanup(worm, function() note "cancelled" end)
    local grid = qv.grid(Spot, { cell = 4, y = "x", owner = worm })
    qv.cleanup(worm, function() note "cleanup" end)
    qv.try(function() cleanup:cancel(); grid:cancel(); worm:despawn() end, function() note "look" end)
    note(cleanup.alive, grid.alive)
    expect "look cleanup false:false"
end)

case("lists_and_their_items_come_back", function()
    local hero = qv.spawn(Deck { cards = { { cost = 1 }, { cost = 2 }, { cost = 3 } }, names = { "a" } })
    local deck = hero[Deck]
    table.insert(deck.names, "b")
    local first, last = deck.cards[1], deck.cards[3]
    for _ = 1, 2 do
        qv.preview(function()
            table.remove(deck.cards, 1)
            table.insert(deck.cards, 1, { cost = 9 })
            table.sort(deck.cards, function(x, y) return x.cost > y.cost end)
            table.remove(deck.names)
            table.insert(deck.names, "c")
            table.insert(deck.names, "d")
        end, function() note(deck.cards[2].cost, last.cost, table.concat(deck.names)) end)
    end
    first.cost = 5
    table.remove(deck.cards, 2)
    table.insert(deck.names, "e")
    note(deck.cards[1].cost, last.cost, last == deck.cards[2], table.concat(deck.names))
    expect "3:3:acd 3:3:acd 5:3:true:abe"
end)

case("a_mirror_hears_a_trial_once_it_is_kept", function()
    local worm = fight()
    qv.on_change(Hp, function(e, now) note(now, e[Spot].x, e[Gold], e.alive) end, { mirror = true })
    qv.preview(function() worm:emit(Hit { amount = 3 }) end)
    qv.try(function() worm:emit(Hit { amount = 10 }) end, function() note "look" end)
    expect "look 0:1:nil:false"
    fails("the entity is gone", function() return worm[Gold] end)
end)

case("a_trial_in_a_reaction_waits_for_its_turn", function()
    local worm = fight()
    local function hit() worm:emit(Hit { amount = 4 }) end
    local function hp() return worm[Hp] end
    qv.on(Ask, function()
        fails("reactions are under way", qv.preview, hit, hp)
        note(qv.preview(hit, hp, { done = note }))
        qv.try(hit, { done = function(kept) note(kept, hp()) end })
    end, { once = true })
    qv.emit(Ask)
    expect "nil:queued 6 true:6"

    qv.start(function()
        qv.wait(Ask)
        local began = qv.now()
        note(qv.preview(hit, hp))
        note(qv.try(hit), hp(), qv.now() - began)
    end, { transient = true })
    pass(1)
    qv.emit(Ask)
    expect "2 true:2:0.0"
end)

case("a_search_of_a_thousand_moves_trips_no_limit", function()
    local worm = fight()
    local runs, best = 0, 0
    qv.effect(function() runs = runs + worm[Hp] end)
    local function search()
        for first = 1, 500 do
            qv.preview(function() worm:emit(Hit { amount = first % 7 }) end, function()
                local left = qv.preview(function() worm:emit(Hit { amount = 1 }) end, function() return worm[Hp] end)
                best = math.max(best, 10 - left)
            end)
        end
    end
    qv.on(Ask, function() qv.preview(function() end, search, { done = function() note(best, runs) end }) end)
    qv.emit(Ask)
    expect "7:10"
end)

case("a_history_undoes_and_redoes", function()
    local worm = fight()
    local history = qv.history()
    qv.effect(function() note(history.undo_count, history.redo_count) end)
    qv.on_despawn(function() note "rule" end)
    history:step(function() worm:emit(Hit { amount = 1 }) end)
    history:step(function() worm:emit(Hit { amount = 1 }) end, { merge = true })
    history:step(function() worm:despawn() end)
    expect "0:0 1:0 1:0 rule 2:0"
    note(history:undo())
    note(worm[Hp])
    history:undo()
    note(worm[Hp], history:undo())
    expect "1:1 true:0 8 0:2 10:false:there is no step"
    history:redo()
    history:redo()
    history:clear()
    note(worm.alive)
    expect "1:1 2:0 0:0 false"
end)

case("a_history_covers_what_it_is_given_and_queues_in_a_reaction", function()
    local worm = fight()
    local history = qv.history { types = { Spot }, limit = 1 }
    qv.on(Ask, function()
        history:step(function() worm[Spot].x = 2 end)
        history:step(function() worm[Spot].x = 3; worm[Hp] = 1 end)
        history:step(function() error "unheard" end)
        history:undo()
        history:undo { done = note }
    end)
    qv.emit(Ask)
    note(worm[Spot].x, worm[Hp])
    expect "false:there is no step 2:1"
    expect_error "unheard"
end)

case("a_history_outlasts_a_reload_and_a_reload_runs_no_trial", function()
    local text = [[
        local qv = require "quiver"
        local history = qv.history()
        qv.atomic(function() qv.world[qv.types.Gold] = qv.world[qv.types.Gold] + 1 end)
        qv.on(qv.types.Hit, function() history:step(function() qv.world[qv.types.Gold] = 50 end) end)
        qv.on(qv.types.Ask, function() history:undo() end)
    ]]
    qv.world[Gold] = 0
    assert(rules(text))
    qv.emit(Hit)
    assert(rules(text .. "-- edited"))
    note(qv.world[Gold])
    qv.emit(Ask)
    note(qv.world[Gold])
    expect "50 1"
    assert(not rules(text .. "qv.try(print)"))
    expect_error "a reload cannot run qv.try at the top level"
end)
