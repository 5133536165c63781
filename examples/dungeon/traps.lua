-- What lies on the floor acts on whoever steps there.
local qv = require "quiver"
local types = require "types"
local level = require "level"

---@type table<string, fun(victim: quiver.Entity, trap: quiver.Entity)>
local SPRING = {
    spikes = function(victim) victim:emit(types.Damage { amount = 5, cause = "the spikes" }) end,
    fumes = function(victim) victim[types.Poisoned] = 4 end,
    fountain = function(victim, trap)
        victim[types.Mending] = 6
        trap:despawn()
    end,
}

qv.on_change(types.Position, function(e, at)
    local trap = level.find(types.Trap, at.x, at.y)
    if trap then SPRING[trap[types.Trap]](e, trap) end
end)
