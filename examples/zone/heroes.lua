-- Accounts, logging in and out, and what every rule about a hero needs.
local qv = require "quiver"
local types = require "types"
local map = require "map"

local Account, Hero, Bag, Player = types.Account, types.Hero, types.Bag, types.Player

local heroes = { GOODS = { "gold", "potions", "gems" } }

---@param name string
---@return quiver.Entity?
function heroes.account(name) return qv.find("account " .. name:lower()) end

---@param name string
---@return quiver.Entity?
function heroes.find(name) return qv.find("hero " .. name:lower()) end

---@param name string
---@param client quiver.Entity
---@return quiver.Entity
function heroes.create(name, client)
    local start = { x = map.TOWN.x + math.random(-2, 2), y = map.TOWN.y + math.random(-2, 2) }
    return qv.spawn("hero " .. name:lower(), Hero { name = name, level = 1 }, types.Position(start),
        types.Health { hp = 20, max = 20 }, types.Experience { needed = 10 }, Bag { gold = 10, potions = 2 },
        { parent = client })
end

---Makes a rule for one of the players' inputs. It is given the sender's hero.
---@param input quiver.Type
---@param rule fun(hero: quiver.Entity, event: any)
function heroes.on(input, rule)
    qv.on(input, function(client, event) rule(client.children[1], event) end)
end

---@param hero quiver.Entity
---@param format string
function heroes.tell(hero, format, ...) hero:emit(types.Notice { text = format:format(...) }) end

---@param sign integer 1 to give, and -1 to take
function heroes.add_goods(hero, goods, sign)
    local bag = qv.copy(hero[Bag])
    for _, kind in ipairs(heroes.GOODS) do bag[kind] = bag[kind] + sign * goods[kind] end
    hero[Bag] = bag
end

---@return string
function heroes.describe(goods)
    local parts = {}
    for _, kind in ipairs(heroes.GOODS) do
        local count = goods[kind]
        if count > 0 then parts[#parts + 1] = count .. " " .. (count == 1 and kind:gsub("s$", "") or kind) end
    end
    return #parts > 0 and table.concat(parts, ", ") or "nothing"
end

-- No rule has to check what a hero can afford. This one refuses the whole input that overspent.
qv.on_change(Bag, function(hero, bag)
    for _, kind in ipairs(heroes.GOODS) do
        if bag[kind] < 0 then return qv.veto(hero[Hero].name .. " does not have enough " .. kind) end
    end
end)

---A hero who is not in the world is in the database, or is new.
---@return quiver.Entity? hero
---@return string? why
local function bring_hero(name, client)
    local leaving = heroes.find(name)
    if leaving and not leaving.parent then qv.wait_stored() end
    if heroes.find(name) then return heroes.find(name) end
    local hero, why = qv.fetch(name:lower(), { parent = client })
    if why then return nil, why end
    return hero or heroes.find(name) or heroes.create(name, client)
end

---A routine. The first login with a name makes its account.
---@param client quiver.Entity
---@param credentials string a name and a password, on two lines
function heroes.login(client, credentials)
    local name, password = credentials:match "^([^\n]*)\n(.*)$"
    if not name then return false, "your session has ended; log in again" end
    if not name:find "^%a%w+$" or #name > 14 then
        return false, "a name is 2 to 14 letters from A to Z, or digits after the first"
    end
    if #password < 4 or #password > 200 then return false, "a password has 4 to 200 characters" end

    local account = heroes.account(name)
    local answer = qv.wait(qv.work(qv.Password { password = password, hash = account and account[Account].hash }))
    if not answer.matches or heroes.account(name) ~= account then
        return false, "that name is taken, and that is not its password"
    end
    account = account or qv.spawn("account " .. name:lower(), Account { hash = answer.hash })

    client[Player] = true
    local hero, why = bring_hero(name, client)
    if not hero then return false, why end
    local earlier, party = hero.parent, account[Account].party
    hero.parent = client
    hero[types.Away] = nil
    if earlier and earlier ~= client then qv.dismiss(earlier, "you have logged in somewhere else") end
    if party and party.alive then hero:link(types.InParty, party) end
    return qv.wait_stored()
end

qv.on_change(qv.Client, function(client, now)
    for _, hero in ipairs(client.children) do hero[types.Away] = not now.connected or nil end
end)

qv.on_dying(function(client)
    for _, hero in ipairs(client.children) do
        hero.parent = nil
        hero:remove(types.Offer)
        hero:remove(types.Invitation)
        qv.put_away(hero, hero[Hero].name:lower())
    end
end, { with = Player })

return heroes
