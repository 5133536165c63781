-- The rules that are written in Lua. The simulation puts a line before this one that defines `edit`.
-- luacheck: read globals edit
local qv = require "quiver"
local Purse, Monster, Hit, Pay = qv.types.Purse, qv.types.Monster, qv.types.Hit, qv.types.Pay

local wider, renamed = edit.shape & 1 ~= 0, edit.shape & 2 ~= 0
local gold = edit.mistake == 1 and "glod" or renamed and "coins" or "gold"
local whole, spare = wider and "int64" or "int", wider and "float" or nil
local rename = renamed and { gold = "coins" } or { coins = "gold" }
local changes = { drop = { "spare" }, rename = edit.no_rename == 0 and rename or nil }

local Chest = qv.component("Chest", { [gold] = whole, locked = whole, spare = spare }, changes)
local Curse = qv.event("Curse", { power = whole, spare = spare }, { drop = { "spare" } })
local Owes = qv.relation("Owes", { debt = whole, spare = spare }, { exclusive = true, drop = { "spare" } })
local Sky = qv.state("Sky", wider and { "clear", "snow", "rain" } or { "clear", "rain" })
local Glow = qv.component("Glow", { ends = "float" })
local Book = qv.component("Book", { lines = { { number = whole, text = "string", payer = "entity" }, "[]" } },
    { default = { lines = { { number = 1, text = "line 1" } } } })
local Toll = qv.event("Toll")
local Label = qv.component("Label", "int", { transient = true })

-- One write, which cannot be cut in half by a lack of memory.
local function lock(e, amount)
    local loose, locked = e[Chest][gold], e[Chest].locked
    if amount < loose and -amount <= locked then
        e[Chest] = { [gold] = loose - amount, locked = locked + amount }
    end
end

local Lid = qv.machine("Lid", {
    { "chest", parallel = true },
    { "lid", parent = "chest" },
    { "shut", parent = "lid" },
    { "open", parent = "lid", enter = function(e) lock(e, math.random(-3, 3)) end },
    { "rattling", parent = "lid", run = function(e)
        for _ = 1, 2 do
            qv.wait(0.1)
            lock(e, 1)
        end
        return "shut"
    end },
    { "seal", parent = "chest" },
    { "whole", parent = "seal" },
    { "cracked", parent = "seal", defer = Curse },
    transitions = {
        { from = "whole", to = "cracked", on = { Curse, Toll } },
        { from = "cracked", to = "whole", after = 0.2 },
        { from = "shut", to = "open", after = 0.5 },
        { from = "open", to = "shut", after = 0.3 },
        { from = "open", to = "rattling", on = Toll },
    },
    rate = 10,
    observed = true,
})

local starts = {
    function() return qv.spawn("vault", Chest { [gold] = 100 }, Lid) end,
    function() return qv.spawn("crate", Chest { [gold] = 50 }, { parent = qv.find "hall" }) end,
    function() return qv.spawn(Chest { locked = 30 }, Lid) end,
    function() return qv.spawn(Chest { locked = 20 }) end,
}
local chests = {}
for i = 1, #starts do
    local n = edit.order == 1 and #starts + 1 - i or i
    chests[n] = starts[n]()
end
qv.world[Sky] = "clear"
chests[2]:link(Owes { debt = 3 }, chests[1])

qv.every(0.7, Toll)
qv.on(Toll, function()
    local bank, chest = qv.find "bank", chests[math.random(2)]
    chest:emit(Pay { to = bank, amount = math.random(5) })
end)

-- Its lines are numbered in order, whichever of these writes finds no memory.
local clerk = qv.spawn("clerk", Book)
qv.on(Pay, function(e)
    local lines = clerk[Book].lines
    local number = lines[#lines].number + 1
    table.insert(lines, { number = number, text = "line " .. number, payer = e })
    if #lines > 5 then table.remove(lines, 1) end
end)
qv.every(0.9, function() qv.world[Sky] = math.random(2) == 1 and "rain" or "clear" end)
local dusk, Swing = qv.clock(), qv.component("Swing", { angle = "float", spare = spare }, { drop = { "spare" } })
chests[1][Swing] = {}
qv.on(Toll, function()
    dusk.scale = math.random(3) / 2
    chests[1]:tween(Swing, { angle = math.random(90) }, 1, { ease = "in_out_sine", clock = dusk })
end)
qv.after(2, function() lock(chests[2], 5) end)
qv.start(function()
    qv.wait(0.5)
    lock(chests[2], 7)
end)
qv.on_enter(Sky, "rain", function()
    qv.every(0.4, Curse { power = 0 }, { owner = { qv.world, Sky, "rain" } })
end)

qv.on(Hit, function(e)
    if e and math.random(3) == 1 then e:after(math.random(), Curse { power = math.random(2) }) end
end)
qv.on_link(qv.types.Grudge, function(e)
    local chest, owes = e:target(Owes)
    e:link(Owes { debt = chest and owes.debt + 1 or 1 }, chests[math.random(2)])
end)

qv.on(Curse, function(e, curse)
    if e then e:emit(Hit { damage = curse.power }) else lock(chests[1], -1) end
end)

-- A chest looks before it pays.
qv.on(Toll, function()
    local chest = chests[math.random(2)]
    local function pay() chest:emit(Pay { to = qv.find "bank", amount = math.random(5) }) end
    qv.atomic(function() lock(chest, 1); qv.veto() end)
    qv.preview(pay, function() return chest[Chest][gold] end, { done = function(left)
        if left and left > 20 then qv.try(pay, { done = function() end }) end
    end })
end)

-- No save can hold these, so one must be refused for as long as anything glows.
qv.on(qv.types.Enchant, function(e)
    if e[Glow] then return end
    if math.random(2) == 1 then
        e:after(0.1, function() e[Glow] = nil end)
    else
        e:start(function()
            qv.wait(0.1)
            e[Glow] = nil
        end)
    end
    e[Glow] = { ends = qv.now() + 0.1 }
end)

-- What the script derives from the world, each beside a fresh look at the same thing.

local function sum(type, field)
    local total = 0
    for _, value in qv.each(type) do total = total + value[field] end
    return total
end

local hooked, shown = 0, nil
local function unhook(_, chest) hooked = hooked - chest.locked end
qv.hook(Chest, { insert = function(_, chest) hooked = hooked + chest.locked end, replace = unhook, remove = unhook })
if not qv.reloading then hooked = sum(Chest, "locked") end

local loose = qv.computed(function() return sum(Chest, gold) end)
local function banner(total) return ("%s %s %d"):format(qv.world[Sky], total, sum(Purse, "gold")) end
qv.effect(function() shown = banner(loose.value) end)

local weak = qv.live_list({ Monster }, {
    filter = function(e) return e[Monster].hp < 5 end,
    before = function(a, b) return a[Monster].hp < b[Monster].hp end,
})
qv.on_add(Purse, function(e, purse) e[Label] = purse.gold end, { mirror = true, catch_up = true }):on_change(Purse)

local function owed_to_vault()
    local total = 0
    for _, owes in chests[1]:sources(Owes) do total = total + owes.debt end
    return total
end
local owed = qv.computed(owed_to_vault)
local debtors = qv.live_list { Owes }
local Shown = qv.relation("Shown", "int", { transient = true })
local function show(e, chest, owes) e:link(Shown(owes.debt), chest) end
qv.on_link(Owes, show, { mirror = true, catch_up = true }):on_relink(Owes)

local Full = qv.derived("Full", { total = whole, spare = spare }, { with = Chest }, function(e)
    return { total = e[Chest][gold] + e[Chest].locked }
end)

qv.kept.sample = qv.kept.sample or Chest { [gold] = 7 }
qv.kept.version = edit.mistake

qv.on(qv.types.Audit, function()
    assert(hooked == sum(Chest, "locked"), "the hooks' total is wrong")
    assert(loose.value == sum(Chest, gold), "the computed is stale")
    assert(shown == banner(sum(Chest, gold)), "the effect is stale")
    assert(owed.value == owed_to_vault() and #debtors == qv.count(Owes), "a reader of links is stale")
    for e in qv.each(Owes) do
        local chest, owes = e:target(Owes)
        assert(e:linked(Shown, chest) == owes.debt, "the mirror of links is stale")
    end
    assert(qv.kept.sample[gold] == 7, "a kept value is lost")
    assert(qv.kept.version == 0, "a reload that failed has left its mark")
    assert(chests[1].name == "vault" and chests[2].name == "crate", "a variable means another entity")
    assert(chests[3][Lid] and chests[4][Chest] and not chests[4][Lid], "like spawns are mixed up")
    for e, purse in qv.each(Purse) do assert(e[Label] == purse.gold, "the mirror is stale") end
    assert(sum(Full, "total") == sum(Chest, gold) + sum(Chest, "locked"), "a derived value is stale")
    for i, line in ipairs(clerk[Book].lines) do
        assert(line.number == clerk[Book].lines[1].number + i - 1, "a list is out of order")
        assert(line.text == "line " .. line.number, "a list has lost a string")
    end
    local count = 0
    for _, monster in qv.each(Monster) do count = count + (monster.hp < 5 and 1 or 0) end
    assert(#weak == count, "the live list has the wrong length")
    for i = 1, count do
        local hp = weak[i][Monster].hp
        assert(hp < 5 and (i == 1 or weak[i - 1][Monster].hp <= hp), "the live list is wrong")
    end
    qv.world[Label] = (qv.world[Label] or 0) + 1
end)

assert(edit.mistake ~= 2, "the last line fails")
