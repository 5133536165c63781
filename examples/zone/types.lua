-- All that the zone stores or says. main.lua decides who sees which.
local qv = require "quiver"

local GOODS = { gold = "int", potions = "int", gems = "int" }

local types = {
    Map = qv.component("Map", { rows = "string[]" }),
    Position = qv.component("Position", { x = "int", y = "int" }),
    Health = qv.component("Health", { hp = "int", max = "int" }),
    Monster = qv.component("Monster", { kind = { "slime", "wolf", "ogre" } }),
    Loot = qv.component("Loot", GOODS),

    Account = qv.component("Account", { hash = "string", party = "entity" }),
    Player = qv.component("Player"), -- on a client, whose child is its hero
    Hero = qv.component("Hero", { name = "string", level = "int" }),
    Experience = qv.component("Experience", { points = "int", needed = "int" }),
    Bag = qv.component("Bag", GOODS),
    Away = qv.component("Away"),
    Walking = qv.component("Walking"),
    Swinging = qv.component("Swinging"),

    Offer = qv.component("Offer", { from = "entity", name = "string", give = GOODS, take = GOODS }),
    Invitation = qv.component("Invitation", { from = "entity", name = "string" }),
    InParty = qv.relation("InParty", nil, { exclusive = true }),
    Roster = qv.component("Roster", { names = "string[]" }),

    Bite = qv.event("Bite", { prey = "entity" }),

    -- From players.
    Step = qv.event("Step", { dx = "int", dy = "int" }),
    Drink = qv.event("Drink"),
    Say = qv.event("Say", { text = "string", to_party = "bool" }),
    Propose = qv.event("Propose", { to = "entity", give = GOODS, take = GOODS }),
    AnswerOffer = qv.event("AnswerOffer", { yes = "bool" }),
    Invite = qv.event("Invite", { who = "entity" }),
    AnswerInvitation = qv.event("AnswerInvitation", { yes = "bool" }),
    LeaveParty = qv.event("LeaveParty"),

    -- To players.
    Hit = qv.event("Hit", { by = "entity", amount = "int" }),
    Said = qv.event("Said", { text = "string" }),
    Told = qv.event("Told", { name = "string", text = "string" }),
    Notice = qv.event("Notice", { text = "string" }),
}

-- What a party knows of each member, however far away.
types.Beacon = qv.derived("Beacon", { name = "string", x = "int", y = "int", hp = "int", max = "int" },
    { with = { types.Hero, types.Position, types.Health } }, function(hero)
        local at, health = hero[types.Position], hero[types.Health]
        return { name = hero[types.Hero].name, x = at.x, y = at.y, hp = health.hp, max = health.max }
    end)

return types
