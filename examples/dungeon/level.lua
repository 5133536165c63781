-- The map, what starts on it, and moving about.
local qv = require "quiver"
local types = require "types"
local Position, Glyph, Solid, Health = types.Position, types.Glyph, types.Solid, types.Health

local level = {}

level.map = {
    "#######################",
    "#@...^..#..r...#......#",
    "#..........~...+....L.#",
    "#.H...*.#.....r#.*....#",
    "#######################",
}

---@param name string
---@param hp integer
---@param strength integer
---@return any ...
local function fighter(name, hp, strength)
    return name, Solid, Health { hp = hp, max = hp }, types.Strength(strength)
end

---@type table<string, any[]>
local LEGEND = {
    ["@"] = { fighter("the hero", 30, 4) },
    r = { fighter("a rat", 6, 1) },
    L = { fighter("the lich", 30, 2) },
    H = { "the hermit", Solid },
    ["+"] = { "the gate", Solid },
    ["^"] = { "spikes", types.Trap "spikes" },
    ["~"] = { "fumes", types.Trap "fumes" },
    ["*"] = { "a fountain", types.Trap "fountain" },
}

-- A reload gives back the entities that these lines made before, even the dead.
for y, row in ipairs(level.map) do
    for x, glyph in row:gmatch("()([^#.])") do
        local e = qv.spawn(table.unpack(LEGEND[glyph]))
        e:set(Position { x = x, y = y }, Glyph(glyph))
        if glyph == "r" then e:set(types.Rat) end
        if glyph == "@" then level.hero = e end
        if glyph == "L" then level.boss = e end
        if glyph == "H" then level.hermit = e end
        if glyph == "+" then level.gate = e end
    end
end

---@param kind quiver.Type
---@param x integer
---@param y integer
---@return quiver.Entity?
function level.find(kind, x, y)
    for e, at in qv.each(Position, kind) do
        if at.x == x and at.y == y then return e end
    end
end

---How far the hero is from `e`, east and south.
---@param e quiver.Entity
---@return integer, integer
function level.toward_hero(e)
    local hero, at = level.hero[Position], e[Position]
    return hero.x - at.x, hero.y - at.y
end

qv.on(types.Step, function(e, step)
    local x, y = e[Position].x + step.x, e[Position].y + step.y
    local other = level.find(Solid, x, y)
    if other == e or level.map[y]:sub(x, x) == "#" then return end
    if other then
        other:emit(types.Bump { by = e })
    else
        e[Position] = { x = x, y = y }
    end
end)

return level
