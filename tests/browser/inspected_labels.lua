-- What the page could take for something else.
local qv = require("quiver")
local Cue = qv.component("Cue", "int")
local Hour = qv.state("Hour", { time = { "day", "night" } })
local Ping = qv.event("Ping")
qv.computed_state("Light", { level = "int" }, { Hour }, function() return { level = 9 } end)
qv.world[Hour] = { time = "day" }
qv.world[Cue] = 0

local function machine(name)
    local transitions = { { from = "a", to = "b", on = Ping } }
    return qv.machine(name, { "a", { "b", enter = function() end }, transitions = transitions })
end
local actor = qv.spawn("actor", machine "Legs", machine "Arms")

qv.on_change(Cue, function(_, cue)
    while cue == 1 do cue = cue * cue end
    if cue ~= 2 then return end
    qv.start(function()
        qv.wait(0.01)
        qv.world[Hour] = { time = "night" }
    end, { transient = true })
    actor:emit(Ping)
end)
