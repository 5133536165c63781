-- quiver test examples/zone
local qv = require "quiver"
local t = require "types"
local map = require "map"
local heroes = require "heroes"

require "main"

---@return quiver.Entity
local function enter(name, x, y)
    qv.spawn("account " .. name:lower(), t.Account)
    local hero = heroes.create(name, qv.spawn(qv.Client { connected = true }))
    hero[t.Position] = { x = x or map.TOWN.x, y = y or map.TOWN.y }
    return hero
end

---Does as the server does with an input.
local function send(hero, input) return qv.try(function() hero.parent:emit(input) end) end

qv.test("a hero cannot outrun the clock", function()
    local ann = enter "Ann"
    assert(send(ann, t.Step { dx = 1 }))
    assert(select(2, send(ann, t.Step { dx = 1 })) == "not so fast")
    qv.advance(0.1)
    assert(send(ann, t.Step { dx = 1 }))
    assert(ann[t.Position].x == map.TOWN.x + 2)
end)

qv.test("a slain monster leaves loot, and rewards the party", function()
    local ann, bob = enter("Ann", map.TOWN.x + 6), enter "Bob"
    assert(send(ann, t.Invite { who = bob }) and send(bob, t.AnswerInvitation { yes = true }))
    local slime = qv.spawn(t.Monster, t.Health { hp = 1 }, t.Position { x = map.TOWN.x + 7, y = map.TOWN.y })
    assert(send(ann, t.Step { dx = 1 }) and not slime.alive)
    assert(send(ann, t.Step { dx = 1 }) and ann[t.Bag].gold > 10)
    assert(bob[t.Experience].points == 3)
end)

qv.test("a trade that one side cannot afford changes nothing", function()
    local ann, bob = enter "Ann", enter "Bob"
    assert(send(ann, t.Propose { to = bob, give = { gold = 4 }, take = { gems = 1 } }))
    assert(select(2, send(bob, t.AnswerOffer { yes = true })) == "Bob does not have enough gems")
    assert(ann[t.Bag].gold == 10 and bob[t.Bag].gold == 10 and bob[t.Offer])
    bob[t.Bag].gems = 1
    assert(send(bob, t.AnswerOffer { yes = true }))
    assert(ann[t.Bag].gems == 1 and bob[t.Bag].gold == 14)
end)

qv.test("a party of one breaks up", function()
    local ann, bob = enter "Ann", enter "Bob"
    assert(send(ann, t.Invite { who = bob }) and send(bob, t.AnswerInvitation { yes = true }))
    assert(send(ann, t.LeaveParty))
    assert(not bob:target(t.InParty) and qv.count(t.Roster) == 0)
end)

qv.test("a hero who idles among ogres wakes in town with half the gold", function()
    local ann = enter("Ann", map.TOWN.x + 40)
    qv.spawn(t.Monster { kind = "ogre" }, t.Health { hp = 40 }, t.Position { x = map.TOWN.x + 42, y = map.TOWN.y })
    qv.advance(20)
    assert(map.is_in_town(ann[t.Position]) and ann[t.Bag].gold == 5)
end)
