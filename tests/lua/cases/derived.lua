local qv = require "quiver"
local Base = qv.component("Base", "int")
local Poke = qv.event("Poke")

case("links_lists_and_a_derived_stat_work_together", function()
    local Threat = qv.relation("Threat", { amount = "int" })
    local Buffs = qv.relation("Buffs", "int")
    local Deck = qv.component("Deck", { cards = "entity[]" })
    local Power = qv.derived("Power", "int", { with = Base }, function(e)
        local power = e[Base]
        for _, bonus in e:sources(Buffs) do power = power + bonus end
        return power
    end)
    local orc, hero = qv.spawn("orc", Base(3), Deck {}), qv.spawn "hero"

    orc:link(Threat { amount = 5 }, hero)
    note(orc:linked(Threat, hero).amount)
    for target, threat in orc:targets(Threat) do note(target.name .. threat.amount) end
    qv.on_unlink(Threat, function(source, target, threat) note(source.name .. target.name .. threat.amount) end)
    orc:unlink(Threat, hero)
    expect "5 hero5 orchero5"

    table.insert(orc[Deck].cards, hero)
    assert(#orc[Deck].cards == 1 and table.remove(orc[Deck].cards) == hero)

    local Attack = qv.event("Attack")
    qv.on(Attack, function(e) note("attack" .. e[Power]) end)
    qv.on_change(Power, function(_, now, was) note(was .. ">" .. now) end)
    qv.on(Poke, function(e)
        hero:link(Buffs(4), e)
        e:emit(Attack)
    end)
    orc:emit(Poke)
    hero:despawn()
    expect "attack7 3>7 7>3"
end)

case("a_derived_component_may_have_fields_or_be_a_tag_and_is_absent_for_nil", function()
    local Calm = qv.component("Calm")
    local Stats = qv.derived("Stats", { attack = "int", label = "string" }, { with = Base }, function(e)
        if e[Base] > 0 then return { attack = 2 * e[Base], label = "x" .. e[Base] } end
    end)
    local Fierce = qv.derived("Fierce", nil, { with = Stats, without = Calm }, function(e)
        return e[Stats].attack > 4
    end)
    local orc = qv.spawn(Base(0))
    assert(not orc[Stats] and not orc[Fierce])
    orc[Base] = 1
    qv.batch(function()
        orc[Base] = 3
        assert(orc[Stats].label == "x3" and orc[Fierce])
        for _, stats in qv.each(Stats) do note(stats.label) end
    end)
    expect "x1"
    orc[Calm] = true
    assert(qv.count(Fierce) == 0)
    fails("refused", function() orc[Stats].attack = 1 end)
    expect_error "Stats is derived"
    fails("refused", function() orc[Stats] = nil end)
    expect_error "Stats is derived"
    fails("with = ", qv.derived, "Odd", "int", {}, print)
end)

case("an_error_in_a_derived_function_is_reported_and_leaves_it_absent_until_a_source_changes", function()
    local Share = qv.derived("Share", "int", { with = Base }, function(e) return 12 // e[Base] end)
    local orc = qv.spawn(Base(4))
    orc[Base] = 0
    expect_error "zero"
    assert(orc[Share] == nil)
    orc[Base] = 6
    assert(orc[Share] == 2)
    qv.derived("Meddler", "int", { with = Base }, function(e) e[Base] = 1 end)
    expect_error "may only read"
end)

case("a_long_chain_of_derived_values_is_read_from_its_far_end", function()
    local Next = qv.component("Next", "entity")
    local Length
    Length = qv.derived("Length", "int", { with = Base }, function(e)
        local next = e[Next]
        return next and e[Base] + next[Length] * next[Length] // next[Length] or 1
    end)
    qv.batch(function()
        local first = qv.spawn(Base(1))
        for _ = 2, 2000 do first = qv.spawn(Base(1), Next(first)) end
        assert(first[Length] == 2000)
    end)
end)

local RULES = [[
    local Base, scale = qv.types.Base, SCALE
    local Power = qv.derived("Power", KIND, { with = Base }, function(e) return RESULT end)
    qv.on_change(Power, function(e) note(e.name) end)
    qv.on_remove(Power, function(e) note("-" .. e.name) end)
]]

local function reload(scale, result, kind, rest)
    local words = { SCALE = scale, RESULT = result, KIND = kind or "'int'" }
    return rules(RULES:gsub("%u%u+", words) .. (rest or ""))
end

case("a_reload_announces_just_the_derived_values_that_its_edit_changes", function()
    local orc, imp = qv.spawn("orc", Base(1)), qv.spawn("imp", Base(9))
    assert(reload(1, "e[Base] * scale"))
    local Power = qv.types.Power
    assert(reload(1, "e[Base] * scale"))
    expect ""
    assert(reload(1, "math.max(5, e[Base]) * scale"))
    expect "orc"
    assert(reload(2, "math.max(5, e[Base]) * scale"))
    expect "orc imp"
    assert(not reload(3, "0", nil, "error 'no'"))
    expect_error "no"
    imp[Base] = 10
    expect "imp"
    assert(orc[Power] == 10 and imp[Power] == 20)

    assert(reload(1, "{ text = 'x' .. e[Base] }", "{ text = 'string' }"))
    expect "orc imp"
    assert(orc[Power].text == "x1")
    qv.on_remove(Power, function(e, power) note(e.name .. power.text) end)
    assert(rules "")
    expect "orcx1 impx10"
    assert(reload(1, "7"))
    assert(orc[Power] == 7)
end)

case("a_reloaded_derived_function_waits_for_the_lines_that_it_needs", function()
    local orc = qv.spawn("orc", Base(2))
    assert(reload(1, "e[Base]"))
    assert(reload(1, "e[Base] * qv.world[qv.types.Scale] + e[qv.types.Extra]", nil, [[
        qv.world[qv.component("Scale", "int")] = 10
        qv.derived("Extra", "int", { with = Base }, function() return 1 end)
    ]]))
    expect "orc"
    assert(orc[qv.types.Power] == 21)
end)

case("a_reload_can_make_a_derived_component_plain_but_not_one_with_values_derived", function()
    local orc, imp = qv.spawn("orc", Base(2)), qv.spawn("imp", Base(3))
    assert(reload(1, "e[Base]"))
    assert(rules [[qv.find("orc")[qv.component("Power", "int")] = 9]])
    assert(orc[qv.types.Power] == 9 and imp[qv.types.Power] == nil)
    assert(not reload(1, "e[Base]"))
    expect_error "derive it before any has it"
    orc[qv.types.Power] = nil
    assert(reload(1, "e[Base]"))
    assert(imp[qv.types.Power] == 3)
end)

case("a_derived_component_may_hold_a_list", function()
    local Kin = qv.derived("Kin", { children = "entity[]" }, { with = Base }, function(e)
        return { children = e.children }
    end)
    qv.on_change(Kin, function(_, now, was) note(#was.children .. ">" .. #now.children) end)
    local orc = qv.spawn(Base(1))
    local imp = qv.spawn { parent = orc }
    assert(orc[Kin].children[1] == imp)
    qv.batch(function()
        imp.parent = nil
        imp.parent = orc
    end)
    imp:despawn()
    expect "0>1 1>0"
end)

case("each_visits_what_has_changed", function()
    local changes = qv.changes(Base)
    local function visit()
        for e, base in qv.each(Base, { changed = changes }) do note(e.name .. base) end
    end
    local orc, imp = qv.spawn("orc", Base(1)), qv.spawn("imp", Base(2))
    visit()
    visit()
    imp[Base], orc.enabled = 3, false
    imp[Base], orc[Base] = 4, 5
    assert(changes.count == 2)
    visit()
    orc.enabled = true
    visit()
    expect "orc1 imp2 imp4 orc5"
    fails("changed", qv.count, Base, { changed = changes })
    fails("refused", qv.each, qv.Name, { changed = changes })
    expect_error "must require Base"
    changes:cancel()
    fails("ended", visit)
end)

case("a_loop_that_is_left_early_puts_back_the_changes_that_it_has_not_reached", function()
    local changes = qv.changes(Base)
    local function visit_one()
        for _, base in qv.each(Base, { changed = changes }) do
            if base then return note(base) end
        end
    end
    for i = 1, 4 do qv.spawn(Base(i)) end
    visit_one()
    pcall(function() for _ in qv.each(Base, { changed = changes }) do error "no" end end)
    qv.atomic(function() visit_one(); qv.veto() end)
    for _, base in qv.each(Base, { changed = changes }) do note(base) end
    expect "1 3 3 4"
end)

case("a_reload_keeps_a_rules_changes_and_starts_a_mirrors_afresh", function()
    local text = [[
        local Base = qv.types.Base
        local sets = { qv.changes(Base), qv.changes(Base, { mirror = true }) }
        qv.on(qv.types.Poke, function()
            for i, set in ipairs(sets) do
                for e in qv.each(Base, { changed = set }) do note(e.name .. i) end
            end
        end)
    ]]
    local _, imp = qv.spawn("orc", Base(1)), qv.spawn("imp", Base(2))
    assert(rules(text))
    qv.emit(Poke)
    expect "orc1 imp1 orc2 imp2"
    imp[Base] = 3
    assert(not rules(text .. "error 'no'"))
    expect_error "no"
    assert(rules(text .. "local _ = 1"))
    qv.emit(Poke)
    expect "imp1 orc2 imp2"
end)
