-- 20,000 entities that change in each tick, beside some that seldom do.
local qv = require("quiver")
local Spot = qv.component("Spot", { x = "int" })
local Crown, Curse = qv.component("Crown", "int"), qv.component("Curse", "int")
local Ticks = qv.component("Ticks", "int")

local king = qv.spawn("king", Ticks(0), Curse(0))
qv.after(0, function() king[Crown] = 1 end)
local walkers = {}
for i = 1, 20000 do walkers[i] = qv.spawn(Spot { x = 0 }) end

qv.on_change(Curse, function(e, now) e[Curse] = now + 1 end)
qv.tick(10, function()
    local tick = king[Ticks] + 1
    king[Ticks] = tick
    if tick <= 5 then king[Curse] = 0 end
    for _, walker in ipairs(walkers) do walker[Spot].x = tick end
end)
