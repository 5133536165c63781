// Draws the land around the hero, a step in the past, so that movement is smooth.
import {drawHero, drawLoot, drawMonster, drawTile, GROUND} from "./art.mjs";
import {heroOf, rowsOf, tileAt} from "./facts.mjs";
import {game as current, onLogin} from "./session.mjs";

/**
 * @typedef {import("./game.mjs").Game} Game @typedef {import("./game.mjs").Point} Point
 * @typedef {import("./art.mjs").Pen} Pen @typedef {import("./quiver.mjs").Interpolation<Point>} Places
 */

export const STEP_SECONDS = 0.16;

/** The server's radius is 13 squares, so nothing appears or vanishes within the corners. */
const SQUARES_TO_CORNER = 11.5;
const HIT_MS = 800;
const SPEECH_MS = 4000;

const [land, minimap] = ["land", "minimap"].map(id => /** @type {HTMLCanvasElement} */ (document.getElementById(id)));

let camera = {x: 0, y: 0, size: 1};

/** Words that float over an entity, or where it last was.
 * @type {{id: number, at: Point, text: string, colour: string, born: number, life: number}[]} */
let captions = [];

/** @param {number} x @param {number} y in the canvas's CSS pixels */
export const squareAt = (x, y) => ({
    x: Math.round(camera.x + (x - land.clientWidth / 2) / camera.size),
    y: Math.round(camera.y + (y - land.clientHeight / 2) / camera.size),
});

/** @param {Pen} pen @param {Point} at @param {number} unit in pixels */
function moveTo(pen, at, unit = camera.size) {
    const scale = devicePixelRatio;
    pen.setTransform(unit * scale, 0, 0, unit * scale, land.width / 2 + (at.x - camera.x) * camera.size * scale,
                     land.height / 2 + (at.y - camera.y) * camera.size * scale);
}

/** @param {Pen} pen @param {Point} at @param {string} text @param {string} colour */
function write(pen, at, text, colour) {
    moveTo(pen, at, 1);
    Object.assign(pen, {font: "600 12px system-ui", textAlign: "center", lineWidth: 3, strokeStyle: "#101613", fillStyle: colour});
    pen.strokeText(text, 0, 0);
    pen.fillText(text, 0, 0);
}

/** @param {Pen} pen @param {string[]} rows */
function drawGround(pen, rows) {
    const [first, last] = [squareAt(0, 0), squareAt(land.clientWidth, land.clientHeight)];
    for (let y = first.y; y <= last.y; y++) {
        for (let x = first.x; x <= last.x; x++) {
            moveTo(pen, {x, y});
            drawTile(pen, tileAt(rows, {x, y}), Math.abs(Math.sin(x * 12.99 + y * 78.23) * 43758.5) % 1);
        }
    }
}

/** @param {Pen} pen @param {import("./game.mjs").Thing} thing @param {Point} at */
function drawThing(pen, {Hero, Monster, Loot, Health, Away, Bag, Beacon}, at) {
    moveTo(pen, at);
    pen.globalAlpha = Away ? 0.5 : 1;
    if (Loot) drawLoot(pen, Loot);
    if (Monster) drawMonster(pen, Monster.kind);
    if (Hero) drawHero(pen, Hero.name);
    if (Health && Health.hp < Health.max) {
        pen.fillStyle = "#101613";
        pen.fillRect(-0.37, 0.42, 0.74, 0.12);
        pen.fillStyle = Hero ? "#74dd9a" : "#ff7d6b";
        pen.fillRect(-0.35, 0.44, 0.7 * Health.hp / Health.max, 0.08);
    }
    if (Hero) write(pen, {x: at.x, y: at.y - 0.55}, Hero.name, Bag ? "#ffcf5c" : Beacon ? "#8fd0ff" : "#fff");
    pen.globalAlpha = 1;
}

/** @type {{rows: string[], picture: OffscreenCanvas} | undefined} */
let overview;

/** @param {Game} game @param {string[]} rows */
function drawMinimap(game, rows) {
    if (overview?.rows !== rows) {
        overview = {rows, picture: new OffscreenCanvas(rows[0].length, rows.length)};
        const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (overview.picture.getContext("2d"));
        rows.forEach((row, y) => [...row].forEach((tile, x) => {
            pen.fillStyle = tile === "T" ? "#24603a" : GROUND[tile];
            pen.fillRect(x, y, 1, 1);
        }));
        Object.assign(minimap, {width: 3 * rows[0].length, height: 3 * rows.length});
    }
    const pen = /** @type {Pen} */ (minimap.getContext("2d"));
    pen.imageSmoothingEnabled = false;
    pen.drawImage(overview.picture, 0, 0, minimap.width, minimap.height);
    for (const {Beacon, Bag} of game.entities.values()) {
        if (!Beacon) continue;
        Object.assign(pen, {fillStyle: Bag ? "#ffcf5c" : "#8fd0ff", strokeStyle: "#101613", lineWidth: 2});
        pen.fillRect(3 * Beacon.x - 6, 3 * Beacon.y - 6, 9, 9);
        pen.strokeRect(3 * Beacon.x - 6, 3 * Beacon.y - 6, 9, 9);
    }
}

/** @param {Game} game @param {Places} places @param {number} now */
function draw(game, places, now) {
    const rows = rowsOf(game);
    const centre = places.get(heroOf(game)?.id ?? 0, now);
    const [width, height] = [land.clientWidth, land.clientHeight].map(side => Math.round(side * devicePixelRatio));
    if (!centre || rows.length === 0 || !width || !height) return;
    if (land.width !== width || land.height !== height) Object.assign(land, {width, height});
    camera = {...centre, size: Math.max(34, Math.hypot(land.clientWidth, land.clientHeight) / 2 / SQUARES_TO_CORNER)};

    const pen = /** @type {Pen} */ (land.getContext("2d"));
    drawGround(pen, rows);
    const things = [...game.entities.values()].flatMap(thing => {
        const at = places.get(thing.id, now);
        return at ? [{thing, at, depth: thing.Loot ? -1 : at.y + (thing.Bag ? 0.1 : 0)}] : [];
    });
    for (const {thing, at} of things.sort((a, b) => a.depth - b.depth)) drawThing(pen, thing, at);
    captions = captions.filter(({born, life}) => now - born < life);
    for (const {id, at, text, colour, born, life} of captions) {
        const {x, y} = life === SPEECH_MS ? places.get(id, now) ?? at : at;
        write(pen, {x, y: y - (life === SPEECH_MS ? 1 : (now - born) / life)}, text, colour);
    }
    drawMinimap(game, rows);
}

export function bindScene() {
    onLogin(game => {
        const places = game.interpolate("Position", {
            delay: STEP_SECONDS + 0.03,
            jumps: (from, to) => Math.abs(to.x - from.x) + Math.abs(to.y - from.y) > 3,
        });

        /** @param {import("./game.mjs").Thing | undefined} over @param {string} text
         * @param {string} colour @param {number} life */
        function caption(over, text, colour, life) {
            const born = performance.now();
            captions = captions.filter(old => born - old.born < old.life && (old.id !== over?.id || old.life !== SPEECH_MS));
            if (over?.Position) captions.push({id: over.id, at: over.Position, text, colour, born, life});
        }
        game.onEvent("Hit", ({amount}, target) => caption(target, `−${amount}`, target?.Hero ? "#ff7d6b" : "#fff", HIT_MS));
        game.onEvent("Said", ({text}, speaker) =>
            caption(speaker, [...text].length > 32 ? `${[...text].slice(0, 31).join("")}…` : text, "#fff", SPEECH_MS));

        requestAnimationFrame(function frame(now) {
            if (game !== current) return;
            requestAnimationFrame(frame);
            draw(game, places, now);
        });
    });
}
