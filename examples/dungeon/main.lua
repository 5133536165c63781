-- A turn-based dungeon. Run it with --watch, and edit any of its files while you play.
local qv = require "quiver"
local types = require "types"
local level = require "level"

require "combat"
require "traps"
require "ailments"
require "monsters"
require "quest"
require "screen"

local HELP = "Move or attack with w, a, s and d, and wait with a dot; several fit on one line. q quits."

---@type table<string, {x: integer, y: integer}>
local STEPS = {
    w = { x = 0, y = -1 },
    a = { x = -1, y = 0 },
    s = { x = 0, y = 1 },
    d = { x = 1, y = 0 },
    ["."] = { x = 0, y = 0 },
}

local Line, EndOfInput = qv.input()

-- Each key waits on a timer, so that its turn has played out in full before the next begins.
qv.on(Line, function(_, line)
    local keys = line.text:lower():gsub("%s", "")
    if keys == "q" or keys == "quit" then
        qv.emit(EndOfInput)
    elseif keys:find("[^wasd.]") then
        print(HELP)
    else
        for at, key in keys:gmatch("()(.)") do
            level.hero:after(0, types.Command { step = STEPS[key], is_last = at == #keys })
        end
    end
end)

qv.on(types.Command, function(hero, command)
    qv.world[types.Hurrying] = not command.is_last
    hero:emit(types.Step { x = command.step.x, y = command.step.y })
    qv.emit(types.Turn)
end, { when = { types.Game, "playing" } })

qv.on(EndOfInput, function() qv.after(0, qv.quit) end)

qv.on_enter(types.Game, { "won", "lost" }, function(_, outcome)
    print(outcome == "won" and "You have won." or "You have died.")
    qv.quit()
end)

if not qv.reloading then print(HELP) end
