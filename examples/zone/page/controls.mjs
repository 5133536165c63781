// Walking, by keys or to a square that was tapped.
import {$, showNotice} from "./dom.mjs";
import {heroOf, rowsOf, tileAt} from "./facts.mjs";
import {squareAt, STEP_SECONDS} from "./scene.mjs";
import {game, request} from "./session.mjs";

/** @typedef {import("./game.mjs").Point} Point @typedef {{dx: number, dy: number}} Step */

const [UP, LEFT, DOWN, RIGHT] = [{dx: 0, dy: -1}, {dx: -1, dy: 0}, {dx: 0, dy: 1}, {dx: 1, dy: 0}];

/** @type {Record<string, Step | undefined>} */
const KEYS = {KeyW: UP, KeyA: LEFT, KeyS: DOWN, KeyD: RIGHT, ArrowUp: UP, ArrowLeft: LEFT, ArrowDown: DOWN, ArrowRight: RIGHT};

/** @type {Set<string>} */
const held = new Set();
/** A key that was let go before its step was due. @type {Step | undefined} */
let tapped;
/** A square, or a monster to fight. @type {(Point & {foe?: number}) | undefined} */
let goal;
let isStepping = false;

/** The first step of a shortest way. @param {string[]} rows @param {Point} from @param {Point} to */
function stepTowards(rows, from, to) {
    const seen = new Set([`${to.x} ${to.y}`]);
    for (const queue = [to]; queue.length > 0;) {
        const at = /** @type {Point} */ (queue.shift());
        for (const step of [UP, LEFT, DOWN, RIGHT]) {
            const before = {x: at.x - step.dx, y: at.y - step.dy};
            if (before.x === from.x && before.y === from.y) return step;
            if (seen.has(`${before.x} ${before.y}`) || "T~".includes(tileAt(rows, before))) continue;
            seen.add(`${before.x} ${before.y}`);
            queue.push(before);
        }
    }
    return undefined;
}

function nextStep() {
    const step = tapped ?? KEYS[[...held].at(-1) ?? ""];
    tapped = undefined;
    if (step || !goal || !game) return step;
    const at = heroOf(game)?.Position;
    const to = goal.foe ? game.entities.get(goal.foe)?.Position : goal;
    const isOn = at && to && Math.hypot(to.x - at.x, to.y - at.y) < 25 && (to.x !== at.x || to.y !== at.y);
    const onward = isOn ? stepTowards(rowsOf(game), at, to) : undefined;
    if (isOn && !onward) showNotice("There is no way there.");
    if (!onward) goal = undefined;
    return onward;
}

/** A step is a request, so the next is chosen from where this one has led. */
async function walk() {
    if (isStepping) return;
    isStepping = true;
    for (let step; game?.status === "open" && (step = nextStep());) {
        await Promise.all([request("Step", step, true), new Promise(resolve => setTimeout(resolve, STEP_SECONDS * 1000))]);
    }
    [isStepping, tapped, goal] = [false, undefined, undefined];
}

/** @param {KeyboardEvent} event */
function onKey(event) {
    if (event.code === "Escape") $("cancel").click();
    if (event.code === "Escape") $("words").blur();
    if (!game || event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey) return;
    if (KEYS[event.code] || event.code === "KeyT") event.preventDefault();
    if (event.code === "KeyT") $("words").focus();
    if (event.code === "KeyQ" && !event.repeat) $("drink").click();
    if (!KEYS[event.code] || event.repeat) return;
    held.add(event.code);
    [tapped, goal] = [KEYS[event.code], undefined];
    walk();
}

export function bindControls() {
    addEventListener("keydown", onKey);
    addEventListener("keyup", ({code}) => held.delete(code));
    addEventListener("blur", () => held.clear());
    $("land").onclick = ({offsetX, offsetY}) => {
        const at = squareAt(offsetX, offsetY);
        const foe = [...game?.entities.values() ?? []]
            .find(({Monster, Position}) => Monster && Position?.x === at.x && Position.y === at.y);
        if (game && "T~".includes(tileAt(rowsOf(game), at))) return showNotice("Nobody can stand there.");
        goal = {...at, foe: foe?.id};
        walk();
    };
}
