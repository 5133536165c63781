local qv = require "quiver"
local Score = qv.component("Score", { points = "int" })

case("a_diamond_runs_its_effect_once", function()
    local n = qv.signal(1)
    local double = qv.computed(function() return n.value * 2 end)
    local label = qv.computed(function() return "n=" .. n.value end)
    qv.effect(function() note(label.value, double.value) end)
    n.value = 2
    n.value = 2.0
    qv.batch(function()
        n.value = 5
        n.value = 2
    end)
    expect "n=1:2 n=2:4"
    fails("a computed cannot be set", function() double.value = 1 end)
end)

case("a_signal_holds_any_value", function()
    local s, list = qv.signal(), {}
    qv.effect(function() note(type(s.value)) end)
    for _, value in ipairs { "a\0b", "a\0c", list, print, print, 0 / 0, 0 / 0, false } do s.value = value end
    expect "nil string string table function number boolean"
end)

case("effects_follow_components_and_clean_up", function()
    local e = qv.spawn(Score { points = 1 })
    local quiet = qv.signal(0)
    local effect = qv.effect(function()
        local points = e[Score].points + quiet:peek() + qv.untracked(function() return quiet.value end)
        note("show", points)
        return function() note("hide", points) end
    end)
    quiet.value = 10
    e[Score].points = 2
    effect:cancel()
    e[Score].points = 3
    expect "show:1 hide:1 show:22 hide:22"
end)

case("what_an_effect_makes_ends_when_it_runs_again", function()
    local outer, inner = qv.signal(1), qv.signal(1)
    local made
    qv.effect(function()
        local round = outer.value
        made = made or qv.signal(0)
        qv.effect(function() note(round, inner.value) end)
    end)
    outer.value = 2
    inner.value = 2
    note(made.alive)
    expect "1:1 2:1 2:2 false"
end)

case("a_computed_that_throws_fails_its_readers_until_it_recovers", function()
    local n = qv.signal(1)
    local inverse = qv.computed(function() return 4 // n.value end)
    local more = qv.computed(function() return inverse.value + 1 end)
    local safe = qv.computed(function() return more:try() or "none" end)
    local caught = qv.computed(function() return (pcall(function() return more.value end)) end)
    qv.effect(function() note(safe.value, caught.value) end)
    n.value = 0
    local value, why = more:try()
    assert(value == nil and why == select(2, inverse:try()) and why:find "signals.lua:57: attempt to ")
    fails("signals.lua:57: attempt to ", function() return more.value end)
    qv.effect(function() note(more.value) end)
    expect_error "signals.lua:57: attempt to "
    n.value = 1
    expect "5:true none:false 5:true 5"
end)

case("the_first_read_of_a_long_chain_succeeds", function()
    default_gc()
    local first = qv.signal(0)
    local last = first
    for _ = 1, 1000 do
        local source = last
        last = qv.computed(function() return first.value + source.value + 1 end)
    end
    qv.effect(function() note(last.value) end)
    first.value = 1
    expect "1000 2001"
end)

case("a_keyed_list_tells_its_changes", function()
    local songs = qv.list({ id = "int", title = "string" }, { key = "id" })
    songs:insert { id = 1, title = "a" }
    songs:watch(function(kind, index, row) note(kind, index, row.value.title) end)
    songs:insert({ id = 2, title = "b" }, 1)
    songs:update { id = 1, title = "c" }
    songs:move(1, 2)
    songs:remove(songs:find(1))
    expect "inserted:1:a inserted:1:b updated:2:c moved:2:b removed:1:c"
    songs:assign { { id = 2, title = "b" }, { id = 3, title = "d" } }
    note(#songs, songs[2].title, songs[3], songs[0], songs:find(9))
    expect "inserted:2:d 2:d:nil:nil"
end)

case("a_live_list_keeps_itself_in_order", function()
    local board = qv.live_list(Score, {
        filter = function(e) return e[Score].points > 0 end,
        before = function(a, b) return a[Score].points > b[Score].points end,
    })
    local ann, bob = qv.spawn("ann", Score { points = 1 }), qv.spawn("bob", Score)
    bob[Score].points = 5
    for _, e in ipairs(board) do note(e) end
    ann:despawn()
    note(#board)
    expect "bob ann 1"
    fails("a live list keeps itself", board.remove, board, 1)
end)

case("a_circular_formula_is_reported_and_can_be_mended", function()
    local circular = qv.signal(false)
    local a, b
    a = qv.computed(function() return circular.value and b.value or 1 end, { name = "a" })
    b = qv.computed(function() return a.value end, { name = "b" })
    qv.effect(function() return b.value end)
    circular.value = true
    assert(not expect_error("a computed reads itself"):find("ancestor"))
    circular.value = false
    assert(b.value == 1)
end)

case("try_says_why_a_computed_has_no_value", function()
    local loop, looping = nil, qv.signal(false)
    loop = qv.computed(function() return looping.value and loop.value or 1 end)
    assert(loop:try() == 1)
    looping.value = true
    local value, why = loop:try()
    assert(value == nil and why:find("reads itself"))
end)

case("a_table_that_is_written_back_has_changed", function()
    local bag = qv.signal { items = {} }
    local items = qv.computed(function() return bag.value.items end)
    qv.effect(function() note(#items.value) end)
    bag.value = { items = items.value }
    local held = bag.value
    held.items[1] = "sword"
    bag.value = held
    expect "0 1"

    local score = qv.signal(Score {})
    qv.effect(function() note(score.value.points) end)
    held = score.value
    held.points = 2
    score.value = held
    expect "0 2"
end)

case("minus_zero_differs_from_zero", function()
    local n = qv.signal(0.0)
    qv.effect(function() note(1 / n.value) end)
    for _, value in ipairs { -0.0, -0.0, 0 } do n.value = value end
    expect "inf -inf inf"
end)

case("views_stack_and_aggregates_follow_them", function()
    local wares, most = qv.list({ name = "string", price = "int" }, { key = "name" }), qv.signal(9)
    wares:assign { { name = "axe", price = 9 }, { name = "bow", price = 4 }, { name = "cap", price = 2 } }
    local cheap = wares:view { filter = function(ware) return ware.price <= most.value end }
    local sorted = cheap:view { before = function(a, b) return a.price < b.price end }
    local count, total, least = sorted:count(), sorted:sum "price", cheap:min "price"
    local half = cheap:max(function(ware) return ware.name ~= "axe" and ware.price / 8 or nil end)
    qv.effect(function() note(count.value, total.value, least.value, half.value, sorted:find "bow") end)
    most.value = 5
    wares:update { name = "cap", price = 5 }
    most.value = 0
    expect "3:15:2:0.5:2 2:6:2:0.5:2 2:9:4:0.625:1 0:0:nil:nil"
    fails("a view keeps itself", sorted.remove, sorted, 1)
    fails("a computed cannot be set", function() total.value = 1 end)
    fails("cost", cheap.sum, cheap, "cost")
    wares:cancel()
    assert(not sorted.alive and not total.alive)
end)

case("a_view_of_a_live_list_is_given_entities", function()
    local all = qv.live_list(Score)
    local best = all:view { before = function(a, b) return a[Score].points > b[Score].points end }
    local total = all:sum(function(e) return e[Score].points end)
    qv.spawn("ann", Score { points = 1 })
    qv.spawn("bob", Score)[Score].points = 5
    note(best[1], total.value)
    expect "bob:6"
end)

case("a_view_or_an_aggregate_whose_function_raises_an_error_fails_until_it_recovers", function()
    local numbers, divisor = qv.list "int", qv.signal(1)
    numbers:assign { 4, 2 }
    local least = qv.computed(function() return 2 // divisor.value end)
    local large = numbers:view { filter = function(n) return n > least.value end }
    local shares = numbers:sum(function(n) return 8 // n end)
    local live = qv.live_list(Score, { filter = function() return least.value end })
    local count = qv.computed(function() return #large end)
    qv.spawn(Score)
    qv.effect(function() note(count:try() or "none", shares:try() or "none", live:try() and #live or "none") end)
    divisor.value = 0
    expect_error "attempt to "
    assert(select(2, large:try()) == select(2, least:try()))
    fails("attempt to ", function() return large[1] end)
    divisor.value = 2
    numbers:insert(0)
    numbers:remove(3)
    expect "1:6:1 none:6:none 2:6:1 2:none:1 2:6:1"
end)

case("what_is_dropped_leaves_signals_computeds_and_lists_as_they_were", function()
    local name, numbers = qv.signal "ann", qv.list "int"
    local card = qv.computed(function() return { title = name.value:upper(), count = #numbers } end)
    qv.effect(function() note(card.value.title, card.value.count) end)
    numbers:watch(function(kind) note(kind) end)
    local first, made = card.value, nil
    local function change()
        name.value = "bob"
        numbers:insert(7)
        made = qv.signal(1)
        qv.effect(function() note(made.value) end)
        return card.value.title
    end
    note(qv.preview(change, function() return card.value.title, numbers[1] end))
    note(qv.atomic(function() qv.veto(change()) end))
    collectgarbage()
    assert(card.value == first and name.value == "ann" and #numbers == 0 and not made.alive)
    expect "ANN:0 BOB:7 false:BOB"
    assert(qv.try(change, function() note "look" end))
    expect "look inserted BOB:1 1"
end)

case("a_cancel_in_a_trial_shows_at_once_and_is_taken_back", function()
    local owner, least, numbers = qv.spawn(), qv.signal(1), qv.list "int"
    numbers:assign { 1, 2, 3 }
    local large = numbers:view { filter = function(n) return n > least.value end }
    local total = large:sum(nil, { owner = owner })
    local effect = qv.effect(function()
        note(total.value)
        return function() note "cleanup" end
    end, { owner = owner })
    local function finish() least:cancel(); owner:despawn() end
    note(qv.preview(finish, function() return #large, least.alive, total.alive, effect.alive end))
    assert(least.alive and total.alive and effect.alive)
    least.value = 2
    expect "5 2:false:false:false cleanup 3"
    assert(qv.try(finish, function() note "look" end))
    expect "look cleanup"
end)
