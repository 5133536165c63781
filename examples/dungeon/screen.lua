-- An effect draws the dungeon again whenever something that it shows has changed.
local qv = require "quiver"
local types = require "types"
local level = require "level"

---@return string
local function status()
    local health = level.hero[types.Health]
    local words = { ("Health %d/%d"):format(health.hp, health.max) }
    for _, ailment in ipairs { types.Poisoned, types.Burning, types.Mending } do
        if level.hero[ailment] then words[#words + 1] = ailment.name:lower() end
    end
    return table.concat(words, ", ") .. ". Next: " .. qv.world[types.Goal] .. "."
end

qv.effect(function()
    if qv.world[types.Game] ~= "playing" or qv.world[types.Hurrying] then return end
    local rows = {}
    for y, row in ipairs(level.map) do rows[y] = row:gsub("[^#]", ".") end

    -- Whoever stands on a trap hides it.
    for _, layer in ipairs { types.Trap, types.Solid } do
        for _, at, glyph in qv.each(types.Position, types.Glyph, layer) do
            rows[at.y] = rows[at.y]:sub(1, at.x - 1) .. glyph .. rows[at.y]:sub(at.x + 1)
        end
    end
    print(table.concat(rows, "\n"))
    print(status())
end)
