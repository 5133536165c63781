// What the page reads from the mirror.

/** @typedef {import("./game.mjs").Game} Game @typedef {import("./game.mjs").Point} Point */

const WORLD = 1;

export const GOODS = /** @type {const} */ (["gold", "potions", "gems"]);

/** A player sees no bag but their own. @param {Game} game */
export const heroOf = game => [...game.entities.values()].find(thing => thing.Bag);

/** @param {Game} game */
export const rowsOf = game => game.entities.get(WORLD)?.Map?.rows ?? [];

/** Squares count from 1, as in Lua. @param {string[]} rows @param {Point} at */
export const tileAt = (rows, {x, y}) => rows[y - 1]?.[x - 1] ?? "T";

/** @param {Game} game */
export const rosterOf = game => [...game.entities.values()].find(thing => thing.Roster)?.Roster?.names ?? [];

/** @param {import("./game.mjs").Goods} goods @param {boolean} withZeros */
export const describe = (goods, withZeros = false) => GOODS.filter(kind => goods[kind] || withZeros)
    .map(kind => `${goods[kind]} ${goods[kind] === 1 ? kind.replace(/s$/, "") : kind}`).join(", ") || "nothing";
