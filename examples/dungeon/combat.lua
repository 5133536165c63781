-- A bump becomes damage, damage changes health, and no health is death.
local qv = require "quiver"
local types = require "types"
local level = require "level"
local Health, Damage = types.Health, types.Damage

qv.on(types.Bump, function(victim, bump)
    if victim ~= level.hero and bump.by ~= level.hero then return end
    victim:emit(Damage { amount = bump.by[types.Strength] + math.random(0, 1), cause = bump.by.name })
end, { with = Health })

qv.on(Damage, function(e, damage)
    if e[Health].hp <= 0 then return end
    print(("%s takes %d from %s."):format(e, damage.amount, damage.cause))
    e[Health].hp = math.max(e[Health].hp - damage.amount, 0)
end, { with = Health })

qv.on_change(Health, function(e, now)
    if now.hp > 0 then return end
    print(e.name .. " falls.")
    if e == level.hero then
        qv.world[types.Game] = "lost"
    else
        e:despawn()
    end
end)
