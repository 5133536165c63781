-- The dungeon's vocabulary.
local qv = require "quiver"

return {
    Game = qv.state("Game", { "playing", "won", "lost" }),

    Position = qv.component("Position", { x = "int", y = "int" }),
    Glyph = qv.component("Glyph", "string"),
    Solid = qv.component("Solid"),
    Health = qv.component("Health", { hp = "int", max = "int" }),
    Strength = qv.component("Strength", "int"),
    Rat = qv.component("Rat"),
    Trap = qv.component("Trap", { "spikes", "fumes", "fountain" }),
    Goal = qv.component("Goal", "string"),
    Hurrying = qv.component("Hurrying"), -- more of the line's keys are to come

    -- Each holds the turns that it has left.
    Poisoned = qv.component("Poisoned", "int"),
    Burning = qv.component("Burning", "int"),
    Mending = qv.component("Mending", "int"),

    Command = qv.event("Command", { step = { x = "int", y = "int" }, is_last = "bool" }),
    Step = qv.event("Step", { x = "int", y = "int" }),
    Bump = qv.event("Bump", { by = "entity" }),
    Damage = qv.event("Damage", { amount = "int", cause = "string" }),
    Turn = qv.event("Turn"),
    GateOpens = qv.event("GateOpens"),
}
