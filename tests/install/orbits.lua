-- A game whose checksums depend on how a processor rounds: each line of input launches moons.
local qv = require "quiver"
local Moon = qv.component("Moon", { x = "number", y = "number", dx = "number", dy = "number" })
local Glow = qv.component("Glow", { level = "number" })
local Step = qv.event("Step")
local curves = { "quad", "cubic", "quart", "quint", "sine", "expo", "circ", "back", "elastic", "bounce" }

qv.on(Step, function(e)
    local m = e[Moon]
    local pull = 0.05 / math.sqrt(m.x * m.x + m.y * m.y)
    local dx, dy = m.dx - m.x * pull, m.dy - m.y * pull
    e[Moon] = { x = m.x + dx * 0.05, y = m.y + dy * 0.05, dx = dx, dy = dy }
    e:after(0.04, Step)
end)

qv.on(qv.input(), function()
    for _, curve in ipairs(curves) do
        local moon = qv.spawn(Moon { x = 1 + math.random(), y = 0, dx = 0, dy = math.random() }, Glow { level = 0 })
        moon:tween(Glow, { level = math.random() }, 0.1 + 0.3 * math.random(), { ease = "in_out_" .. curve })
        moon:after(0.04 * math.random(), Step)
    end
end)
