-- Extra rules for the arena. Run it with `--rules` and this file, then edit and save as it plays.
local qv = require "quiver"
local Died, Fighter, Health, Say = qv.types.Died, qv.types.Fighter, qv.types.Health, qv.types.Say

local FEAST = 5

qv.on(Died, function(_, died)
    local killer = died.killer
    if not (killer and killer:has(Fighter, Health)) or killer.dying then return end
    killer[Health].hp = killer[Health].hp + FEAST
    killer[Fighter].player:emit(Say { text = ("I feel %d points better"):format(FEAST) })
end)
