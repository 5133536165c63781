-- The quest's progress is a state, so that it outlasts a reload.
local qv = require "quiver"
local types = require "types"
local level = require "level"

local world = qv.world
local Quest = qv.state("Quest", { "unmet", "hunting", "returning", "avenging" })

---@type table<string, string>
local GOALS = {
    unmet = "talk to the hermit (H)",
    hunting = "kill the rats (r)",
    returning = "go back to the hermit",
    avenging = "slay the lich (L)",
}

qv.on_enter(Quest, function(_, stage) world[types.Goal] = GOALS[stage] end)

level.hermit:on(types.Bump, function(_, bump)
    if bump.by ~= level.hero or world[Quest] == "avenging" then return end
    if qv.count(types.Rat) > 0 then
        print('"Rid me of those rats, and I will open the gate."')
        world[Quest] = "hunting"
    else
        print('"Quiet at last. Take my sword: you will need it."')
        level.hero[types.Strength] = 6
        world[Quest] = "avenging"
    end
end)

qv.on_despawn(function()
    if qv.count(types.Rat) == 0 then world[Quest] = "returning" end
end, { when = { Quest, "hunting" } })

qv.on_enter(Quest, "avenging", function()
    level.gate:despawn()
    qv.emit(types.GateOpens)
end)

level.boss:on_despawn(function() world[types.Game] = "won" end)

world:set(types.Game "playing", Quest "unmet")
