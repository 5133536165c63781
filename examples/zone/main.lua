-- A small persistent online world: quiver run main.lua --data zone.db --watch
local qv = require "quiver"
local t = require "types"
local heroes = require "heroes"

require "adventure"
require "company"

qv.serve {
    port = 7450,
    folder = "page",
    login = heroes.login,

    shared = { t.Map, t.Position, t.Health, t.Hero, t.Away, t.Monster, t.Loot, t.Hit, t.Said },
    owner_only = { t.Bag, t.Experience, t.Offer, t.Invitation, t.Notice },
    groups = { { relation = t.InParty, types = { t.Beacon, t.Roster, t.Told } } },
    position = t.Position,
    radius = 13,

    inputs = { t.Step, t.Drink, t.Say, t.Propose, t.AnswerOffer, t.Invite, t.AnswerInvitation, t.LeaveParty },
    message_limit = 1024,
    rate_limit = 20,
}
