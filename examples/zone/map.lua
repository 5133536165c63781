-- The land: a town, with roads out through woods and lakes.
local qv = require "quiver"
local types = require "types"

local map = { WIDTH = 96, HEIGHT = 72, TOWN = { x = 48, y = 36 }, TOWN_SIZE = 4 }

map.grid = qv.grid(types.Position, { cell = 12 })

---The number of squares between two places, with a diagonal counting as one.
---@return integer
function map.distance(a, b) return math.max(math.abs(a.x - b.x), math.abs(a.y - b.y)) end

---@return boolean
function map.is_in_town(at) return map.distance(at, map.TOWN) <= map.TOWN_SIZE end

---@return string
local function lay_tile(x, y)
    local height = math.sin(x / 5 + 2 * math.sin(y / 7)) + math.cos(y / 4 + 2 * math.sin(x / 9))
    if x == 1 or y == 1 or x == map.WIDTH or y == map.HEIGHT then return "T" end
    if map.is_in_town { x = x, y = y } then return "#" end
    if x == map.TOWN.x or y == map.TOWN.y then return "=" end
    if height < -1.45 then return "~" end
    return math.random() < (height > 1.1 and 0.45 or 0.03) and "T" or "."
end

local rows = {}
for y = 1, map.HEIGHT do
    local row = {}
    for x = 1, map.WIDTH do row[x] = lay_tile(x, y) end
    rows[y] = table.concat(row)
end
qv.world[types.Map] = { rows = rows }

---@return boolean
function map.is_open(at)
    local tile = qv.world[types.Map].rows[at.y]:sub(at.x, at.x)
    return tile ~= "T" and tile ~= "~"
end

---@param with quiver.Type
---@return quiver.Entity?
function map.thing_at(at, with) return map.grid:nearest(at.x, at.y, { with = with, radius = 0.5 }) end

return map
