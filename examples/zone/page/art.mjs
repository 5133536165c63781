// Pictures. Each is drawn about the origin, in a square one unit wide.

/** @typedef {CanvasRenderingContext2D} Pen */

/** @type {Record<string, string>} */
export const GROUND = {".": "#4f8a4b", T: "#3f7540", "~": "#3b78b5", "=": "#a58d5f", "#": "#8d8f93"};

const INK = "#17201b";

/** @param {Pen} pen @param {string} colour @param {number[]} shape x, y and two radii */
function oval(pen, colour, [x, y, width, height = width], isInked = true) {
    pen.beginPath();
    pen.ellipse(x, y, width, height, 0, 0, 2 * Math.PI);
    paint(pen, colour, isInked);
}

/** @param {Pen} pen @param {string} colour @param {number[]} corners x and y in turn */
function polygon(pen, colour, corners) {
    pen.beginPath();
    for (let i = 0; i < corners.length; i += 2) pen.lineTo(corners[i], corners[i + 1]);
    pen.closePath();
    paint(pen, colour, true);
}

/** @param {Pen} pen @param {string} colour @param {boolean} isInked */
function paint(pen, colour, isInked) {
    Object.assign(pen, {fillStyle: colour, strokeStyle: INK, lineWidth: 0.04, lineJoin: "round"});
    pen.fill();
    if (isInked) pen.stroke();
}

/** @param {Pen} pen @param {number} y @param {string} colour */
function eyes(pen, y, colour = INK) {
    for (const x of [-0.08, 0.08]) oval(pen, colour, [x, y, 0.035], false);
}

/** @param {Pen} pen */
const shadow = pen => oval(pen, "#0003", [0, 0.36, 0.32, 0.1], false);

/** @param {Pen} pen @param {string} tile @param {number} chance from 0 to 1, and the same each time */
export function drawTile(pen, tile, chance) {
    pen.fillStyle = GROUND[tile];
    pen.fillRect(-0.51, -0.51, 1.02, 1.02);
    pen.fillStyle = tile === "~" ? "#fff3" : "#0002";
    if (tile === "#") {
        pen.fillRect(-0.5, 0.46, 1, 0.04);
        pen.fillRect(0.46, -0.5, 0.04, 1);
    } else if (tile === "T") {
        polygon(pen, "#6b4a2b", [-0.07, 0.42, 0.07, 0.42, 0.07, 0.2, -0.07, 0.2]);
        polygon(pen, "#24603a", [-0.4, 0.25, 0.4, 0.25, 0, -0.3]);
        polygon(pen, "#2e7546", [-0.29, -0.03, 0.29, -0.03, 0, -0.47]);
    } else if (tile === "." && chance > 0.95) {
        oval(pen, chance > 0.975 ? "#f7e9a0" : "#f0b6d2", [0.1, -0.1, 0.05], false);
    } else if (chance < 0.5) {
        pen.fillRect(chance - 0.4, chance * 7 % 0.6 - 0.3, tile === "." ? 0.05 : 0.25, tile === "." ? 0.14 : 0.05);
    }
}

/** @param {Pen} pen @param {string} name */
export function drawHero(pen, name) {
    const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 7);
    shadow(pen);
    polygon(pen, "#dfe6ee", [0.28, 0.2, 0.35, 0.2, 0.4, -0.25, 0.34, -0.32]);
    polygon(pen, `hsl(${hue} 70% 58%)`, [-0.25, 0.36, 0.25, 0.36, 0.16, -0.05, -0.16, -0.05]);
    oval(pen, "#f3cfa6", [0, -0.15, 0.19]);
    polygon(pen, `hsl(${hue} 60% 40%)`, [-0.23, -0.21, 0.23, -0.21, 0, -0.48]);
    eyes(pen, -0.12);
}

/** @param {Pen} pen @param {string} kind */
export function drawMonster(pen, kind) {
    shadow(pen);
    if (kind === "slime") {
        oval(pen, "#b58cf0", [0, 0.14, 0.32, 0.24]);
        eyes(pen, 0.1);
    } else if (kind === "wolf") {
        oval(pen, "#7d8694", [0, 0.18, 0.3, 0.2]);
        polygon(pen, "#a3acb9", [-0.24, -0.36, -0.08, -0.2, 0.08, -0.2, 0.24, -0.36, 0.24, -0.03, 0, 0.2, -0.24, -0.03]);
        eyes(pen, -0.06, "#c0281c");
    } else {
        oval(pen, "#b9633c", [0, 0.1, 0.4, 0.3]);
        oval(pen, "#d1845a", [0, -0.2, 0.23]);
        polygon(pen, "#fff", [-0.12, -0.06, 0.12, -0.06, 0.1, -0.14, -0.1, -0.14]);
        eyes(pen, -0.25);
    }
}

/** @param {Pen} pen @param {import("./game.mjs").Goods} goods */
export function drawLoot(pen, {potions, gems}) {
    for (const [x, y] of [[-0.14, 0.22], [0.08, 0.26], [-0.02, 0.12]]) oval(pen, "#ffcf5c", [x, y, 0.13, 0.08]);
    if (potions) oval(pen, "#f0566e", [0.22, 0.02, 0.12, 0.15]);
    if (gems) polygon(pen, "#6fe3f0", [-0.2, -0.25, -0.05, -0.08, -0.2, 0.1, -0.35, -0.08]);
}
