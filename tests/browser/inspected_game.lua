-- A game with one of everything, for the inspector to explain. Its tests know these lines' numbers.
local qv = require("quiver")
local Health = qv.component("Health", { hp = "int" })
local Note = qv.component("Note", { text = "string", about = "entity" })
local Fuse = qv.component("Fuse", "int")
local Hit, Push = qv.event("Hit", { amount = "int" }), qv.event("Push")
local Ticks = qv.component("Ticks", "int")

local Door = qv.machine("Door", {
    "shut",
    { "open", enter = function(e) e[Fuse] = 0 end },
    { "broken" },
    transitions = {
        { from = "shut", to = "open", on = Push },
        { from = "open", to = "shut", after = 600 },
        { from = "open", to = "broken", on = Hit },
    },
})

local hero = qv.spawn("hero", Health { hp = 30 }, Note { text = "one\ntwo" }, Ticks(0))
local gate = qv.spawn("gate", Door)
qv.spawn("lamp").parent = gate

local gold = qv.signal(3, { name = "gold" })
local worth = qv.computed(function() return gold.value * 2 + hero[Health].hp end, { name = "worth" })
qv.effect(function() return worth.value end, { name = "purse" })

qv.on(Hit, function(e, hit)
    if hit.amount > 8 then return qv.veto "a ward" end
    e[Health].hp = e[Health].hp - hit.amount
end)
qv.on_change(Health, function(_, now)
    if now.hp == 1 then gate:emit(Push) end
    if now.hp == 2 then error "a cursed number" end
    if now.hp == 3 then qv.try(function() hero:emit(Hit { amount = 9 }) end, { done = function() end }) end
    if now.hp == 4 then gate:despawn() end
    if now.hp == 5 then gold.value = 50 end
end)
qv.on_remove(Note, function() end)

qv.tick(20, function() hero[Ticks] = hero[Ticks] + 1 end)
