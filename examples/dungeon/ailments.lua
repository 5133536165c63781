-- Status effects: each acts once a turn until it runs out, and some act on each other.
local qv = require "quiver"
local types = require "types"
local Health, Damage = types.Health, types.Damage

---@param kind quiver.Type
---@param act fun(e: quiver.Entity)
local function ailment(kind, act)
    local word = kind.name:lower()
    qv.on_add(kind, function(e) print(("%s is %s."):format(e, word)) end)
    qv.on_remove(kind, function(e)
        if not e.dying then print(("%s is no longer %s."):format(e, word)) end
    end)
    qv.on(types.Turn, function()
        for e, turns in qv.each(kind) do
            act(e)
            e[kind] = turns > 1 and turns - 1 or nil
        end
    end)
end

ailment(types.Poisoned, function(e) e:emit(Damage { amount = 1, cause = "poison" }) end)
ailment(types.Burning, function(e) e:emit(Damage { amount = 2, cause = "the flames" }) end)
ailment(types.Mending, function(e)
    local health = e[Health]
    if health.hp > 0 then health.hp = math.min(health.hp + 2, health.max) end
end)

-- The fountain's water puts out fire.
qv.on_match({ types.Burning, types.Mending }, function(e) e[types.Burning] = nil end)
