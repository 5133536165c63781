-- Walking, fighting and looting.
local qv = require "quiver"
local types = require "types"
local map = require "map"
local heroes = require "heroes"

local Position, Health, Hero, Monster = types.Position, types.Health, types.Hero, types.Monster
local Hit, Loot, Bag, Experience = types.Hit, types.Loot, types.Bag, types.Experience

local POPULATION, CHASE_WITHIN, SHARE_WITHIN = 150, 5, 12

local KINDS = {
    slime = { hp = 6, damage = 1, points = 3, gold = 4 },
    wolf = { hp = 14, damage = 2, points = 7, gold = 10 },
    ogre = { hp = 40, damage = 5, points = 20, gold = 30, gems = 1 },
}

---@param at { x: integer, y: integer }
local function drop(at, goods)
    qv.spawn(Loot(goods), Position { x = at.x, y = at.y }):despawn_after(120)
end

heroes.on(types.Step, function(hero, step)
    if math.abs(step.dx) + math.abs(step.dy) ~= 1 then return qv.veto "a step is one square" end
    local to = { x = hero[Position].x + step.dx, y = hero[Position].y + step.dy }
    local foe = map.thing_at(to, Monster)
    local effort = foe and types.Swinging or types.Walking
    if hero[effort] then return qv.veto "not so fast" end
    if not map.is_open(to) then return qv.veto "something is in the way" end
    hero[effort] = true
    hero:remove_after(foe and 0.4 or 0.1, effort)
    if foe then
        foe:emit(Hit { by = hero, amount = hero[Hero].level + math.random(1, 3) })
    else
        hero[Position] = to
    end
end)

qv.on_change(Position, function(hero, at)
    for loot in map.grid:within(at.x, at.y, 0, { with = Loot }) do
        heroes.add_goods(hero, loot[Loot], 1)
        heroes.tell(hero, "You pick up %s.", heroes.describe(loot[Loot]))
        loot:despawn()
    end
end, { with = Hero })

local function heal(hero, amount)
    local health = hero[Health]
    if health.hp < health.max then health.hp = math.min(health.hp + amount, health.max) end
end

heroes.on(types.Drink, function(hero)
    if hero[Health].hp == hero[Health].max then return qv.veto "you are not hurt" end
    hero[Bag].potions = hero[Bag].potions - 1
    heal(hero, 15)
end)

local function reward(hero, points)
    local experience, level = hero[Experience], hero[Hero].level + 1
    experience.points = experience.points + points
    if experience.points < experience.needed then return end
    hero[Experience] = { points = experience.points - experience.needed, needed = 10 * level * level }
    hero[Hero].level = level
    hero[Health] = { hp = 15 + 5 * level, max = 15 + 5 * level }
    heroes.tell(hero, "You reach level %d.", level)
end

-- The killer's party shares the experience, if they were near.
local function slay(monster, killer)
    local kind, at, party = KINDS[monster[Monster].kind], monster[Position], killer:target(types.InParty)
    for hero in map.grid:within(at.x, at.y, SHARE_WITHIN, { with = Hero }) do
        if hero == killer or (party and hero:target(types.InParty) == party) then reward(hero, kind.points) end
    end
    drop(at, { gold = math.random(1, kind.gold), potions = math.random(4) // 4, gems = kind.gems })
    monster:despawn()
end

local function fall(hero, killer)
    local lost = hero[Bag].gold // 2
    if lost > 0 then drop(hero[Position], { gold = lost }) end
    hero[Bag].gold = hero[Bag].gold - lost
    hero[Position] = map.TOWN
    heal(hero, hero[Health].max)
    heroes.tell(hero, "The %s has beaten you. You drop %d gold, and wake in town.", killer[Monster].kind, lost)
end

qv.on(Hit, function(e, hit)
    e[Health].hp = math.max(e[Health].hp - hit.amount, 0)
    if e[Health].hp == 0 then (e[Hero] and fall or slay)(e, hit.by) end
end)

---@return integer
local function sign(number) return number > 0 and 1 or number < 0 and -1 or 0 end

local function act(monster)
    local at = monster[Position]
    local prey = map.grid:nearest(at.x, at.y, { with = Hero, without = types.Away, radius = CHASE_WITHIN })
    local dx, dy = math.random(-1, 1), math.random(-1, 1)
    if prey and not map.is_in_town(prey[Position]) then
        dx, dy = prey[Position].x - at.x, prey[Position].y - at.y
        if math.abs(dx) + math.abs(dy) <= 1 then
            return monster:emit(types.Bite { prey = prey })
        end
    elseif math.random(3) > 1 then
        return
    end
    if dx ~= 0 and dy ~= 0 then
        if math.random(2) == 1 then dx = 0 else dy = 0 end
    end
    local to = { x = at.x + sign(dx), y = at.y + sign(dy) }
    if map.is_open(to) and not map.is_in_town(to) and not map.thing_at(to, Health) then monster[Position] = to end
end

-- An earlier bite in the same tick may have sent the hero home.
qv.on(types.Bite, function(monster, bite)
    if map.distance(monster[Position], bite.prey[Position]) > 1 then return end
    bite.prey:emit(Hit { by = monster, amount = KINDS[monster[Monster].kind].damage })
end)

-- Monsters are fiercer further from town, and never appear in plain sight.
local function repopulate()
    for _ = qv.count(Monster) + 1, POPULATION do
        local at = { x = math.random(map.WIDTH), y = math.random(map.HEIGHT) }
        local distance = map.distance(at, map.TOWN)
        local kind = distance < 18 and "slime" or distance < 34 and "wolf" or "ogre"
        local is_seen = map.grid:nearest(at.x, at.y, { with = Hero, radius = 10 })
        if distance > map.TOWN_SIZE + 2 and map.is_open(at) and not is_seen and not map.thing_at(at, Health) then
            qv.spawn(Monster { kind = kind }, Position(at), Health { hp = KINDS[kind].hp, max = KINDS[kind].hp })
        end
    end
end

-- Only the monsters that someone can see do anything.
qv.tick(1.5, function()
    repopulate()
    local awake = {}
    for hero, at in qv.each(Position, Hero) do
        if map.is_in_town(at) then heal(hero, 2) end
        for monster in map.grid:within(at.x, at.y, 14, { with = Monster }) do awake[monster] = true end
    end
    for monster in pairs(awake) do act(monster) end
end)
