-- Talking, trading and parties.
local qv = require "quiver"
local types = require "types"
local map = require "map"
local heroes = require "heroes"

local Hero, Position, InParty, Roster = types.Hero, types.Position, types.InParty, types.Roster
local Offer, Invitation, Account = types.Offer, types.Invitation, types.Account

local LONGEST_LINE, TRADE_WITHIN, LARGEST_PARTY, SECONDS_TO_ANSWER = 120, 6, 4, 60

local function name_of(hero) return hero[Hero].name end

---Control characters, and those that change the direction of a line.
---@param text string
local function is_garbled(text)
    for _, point in utf8.codes(text) do
        if point < 32 or (point >= 0x202A and point <= 0x202E) or (point >= 0x2066 and point <= 0x2069) then
            return true
        end
    end
    return false
end

heroes.on(types.Say, function(hero, say)
    if not say.text:find "%S" then return qv.veto "there is nothing to say" end
    if utf8.len(say.text) > LONGEST_LINE then return qv.veto "that is too long" end
    if is_garbled(say.text) then return qv.veto "that has a control character in it" end
    if not say.to_party then return hero:emit(types.Said { text = say.text }) end
    if not hero:target(InParty) then return qv.veto "you are in no party" end
    hero:emit(types.Told { name = name_of(hero), text = say.text })
end)

---Puts an offer or an invitation to another hero. One that the sender cannot see arrives as nil.
---@param kind quiver.Type
local function ask(hero, other, kind, terms)
    if not other or other == hero or not other[Hero] then return qv.veto "there is no such hero here" end
    if other[kind] or other[types.Away] then return qv.veto(name_of(other) .. " is busy") end
    terms.from, terms.name = hero, name_of(hero)
    other[kind] = terms
    other:remove_after(SECONDS_TO_ANSWER, kind)
end

---@param kind quiver.Type
---@param accept fun(hero: quiver.Entity, asker: quiver.Entity, terms: any)
local function on_answer(input, kind, accept)
    heroes.on(input, function(hero, answer)
        if not hero[kind] then return qv.veto "it is too late for that" end
        local terms = qv.copy(hero[kind])
        hero[kind] = nil
        if not (terms.from and terms.from.alive) then return heroes.tell(hero, "%s has left.", terms.name) end
        if not answer.yes then return heroes.tell(terms.from, "%s says no.", name_of(hero)) end
        accept(hero, terms.from, terms)
    end)
end

heroes.on(types.Propose, function(hero, deal)
    for _, kind in ipairs(heroes.GOODS) do
        if deal.give[kind] < 0 or deal.take[kind] < 0 then return qv.veto "an amount cannot be negative" end
        if deal.give[kind] > hero[types.Bag][kind] then return qv.veto("you do not have enough " .. kind) end
    end
    if heroes.describe(deal.give) == "nothing" and heroes.describe(deal.take) == "nothing" then
        return qv.veto "offer something, or ask for something"
    end
    ask(hero, deal.to, Offer, { give = deal.give, take = deal.take })
end)

on_answer(types.AnswerOffer, Offer, function(hero, asker, offer)
    if map.distance(hero[Position], asker[Position]) > TRADE_WITHIN then
        return qv.veto("you are too far from " .. offer.name)
    end
    for _, side in ipairs { { asker, hero, offer.give }, { hero, asker, offer.take } } do
        local giver, taker, goods = table.unpack(side)
        heroes.add_goods(giver, goods, -1)
        heroes.add_goods(taker, goods, 1)
        heroes.tell(taker, "%s gives you %s.", name_of(giver), heroes.describe(goods))
    end
end)

-- A hero who logs off loses its links, so its account remembers the party.
local function join(hero, party)
    hero:link(InParty, party)
    heroes.account(name_of(hero))[Account].party = party
    table.insert(party[Roster].names, name_of(hero))
end

heroes.on(types.Invite, function(hero, invite)
    if invite.who and invite.who:target(InParty) then return qv.veto "they are in a party already" end
    ask(hero, invite.who, Invitation, {})
end)

on_answer(types.AnswerInvitation, Invitation, function(hero, asker)
    local party = asker:target(InParty)
    if hero:target(InParty) then return qv.veto "leave your own party first" end
    if party and #party[Roster].names >= LARGEST_PARTY then return qv.veto "that party is full" end
    if not party then
        party = qv.spawn(Roster)
        join(asker, party)
    end
    join(hero, party)
    party:emit(types.Told { text = name_of(hero) .. " joins the party." })
end)

heroes.on(types.LeaveParty, function(hero)
    local party = hero:target(InParty)
    if not party then return qv.veto "you are in no party" end
    local names = party[Roster].names
    for i = #names, 1, -1 do
        if names[i] == name_of(hero) then table.remove(names, i) end
    end
    heroes.account(name_of(hero))[Account].party = nil
    hero:unlink(InParty)
    for other in party:sources(InParty) do heroes.tell(other, "%s leaves the party.", name_of(hero)) end
    if #names < 2 then party:despawn() end
end)
