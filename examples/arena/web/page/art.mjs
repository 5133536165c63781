// How everything looks. A square is one unit wide, and `t` runs from 0 to 1 over an effect's life.
import {FULL_HEALTH, FULL_SHIELD, HEIGHT, MARGIN, RAT_HEALTH, WIDTH} from "./facts.mjs";

/**
 * @typedef {CanvasRenderingContext2D} Pen
 * @typedef {{x: number, y: number}} Point
 * @typedef {Point & {facing: number[], strike: number, flash: number}} Pose
 * @typedef {{thing: import("./game.mjs").Thing, pose: Pose, name: string, colour: string,
 *            isYou: boolean}} Figure
 */

export const GOLD = "#ffcd5c";
export const ICE = "#a5e3ff";
export const FIRE = "#ff9a3c";
const INK = "#16131f";
const STEEL = "#d5dbe8";
const TURN = 2 * Math.PI;
const TORCHES = [1, 4, 7];

/** The same for the same seed, from 0 to 1. @param {number} seed */
const noise = seed => Math.abs(Math.sin(seed * 127.1) * 43758.5453) % 1;

/** @param {Pen} pen @param {string} colour @param {...number} shape x, y and two radii */
function oval(pen, colour, ...shape) {
    pen.beginPath();
    pen.ellipse(shape[0], shape[1], shape[2], shape[3] ?? shape[2], 0, 0, TURN);
    pen.fillStyle = colour;
    pen.fill();
}

/** @param {Pen} pen @param {string} colour @param {...number} shape x, y, width, height, corner */
function box(pen, colour, ...shape) {
    pen.beginPath();
    pen.roundRect(shape[0], shape[1], shape[2], shape[3], shape[4] ?? 0);
    pen.fillStyle = colour;
    pen.fill();
}

/** @param {Pen} pen @param {string} colour @param {number} width */
function outline(pen, colour = INK, width = 0.028) {
    Object.assign(pen, {strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round"});
    pen.stroke();
}

/** @param {Pen} pen @param {Point} at @param {number} radius @param {string} rgb @param {number} alpha */
function glow(pen, {x, y}, radius, rgb, alpha) {
    const light = pen.createRadialGradient(x, y, 0, x, y, radius);
    light.addColorStop(0, `rgb(${rgb} / ${alpha})`);
    light.addColorStop(1, `rgb(${rgb} / 0)`);
    pen.fillStyle = light;
    pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
}

/** @param {Pen} pen @param {string} text @param {Point} at @param {number} size @param {string} colour */
function write(pen, text, {x, y}, size, colour) {
    pen.save();
    pen.translate(x, y);
    pen.scale(size / 20, size / 20); // browsers round a font that is under a pixel high
    Object.assign(pen, {font: "700 20px system-ui, sans-serif", textAlign: "center", lineWidth: 5,
                        lineJoin: "round", strokeStyle: INK, fillStyle: colour});
    pen.strokeText(text, 0, 0, 200);
    pen.fillText(text, 0, 0, 200);
    pen.restore();
}

/** @param {Pen} pen */
function drawWalls(pen) {
    const top = -0.5 - MARGIN.top;
    box(pen, "#191725", -1, top, WIDTH + 1, HEIGHT + 2);
    for (let row = 0; row < 20; row++) {
        for (let x = -1 - (row % 2) / 3; x < WIDTH; x += 2 / 3) {
            const light = (row < 3 ? 24 : 15) + 6 * noise(row * 31 + x);
            box(pen, `hsl(252 18% ${light}%)`, x + 0.015, top + row / 3 + 0.015, 0.637, 0.303, 0.04);
        }
    }
    for (const x of TORCHES) {
        box(pen, "#4a3222", x - 0.04, -1, 0.08, 0.3, 0.03);
        box(pen, INK, x - 0.09, -1.02, 0.18, 0.08, 0.03);
    }
}

/** @param {Pen} pen */
export function drawHall(pen) {
    drawWalls(pen);
    box(pen, "#232033", -0.53, -0.5, WIDTH + 0.06, HEIGHT + 0.03, 0.05);
    for (let i = 0; i < WIDTH * HEIGHT; i++) {
        const x = i % WIDTH;
        const y = Math.floor(i / WIDTH);
        const light = 29 + 3 * (i % 2) + 3 * noise(i);
        box(pen, `hsl(245 15% ${light - 6}%)`, x - 0.48, y - 0.48, 0.96, 0.96, 0.07);
        box(pen, `hsl(245 15% ${light}%)`, x - 0.48, y - 0.48, 0.96, 0.92, 0.07);
        for (let speck = 4 * i; speck < 4 * i + 3; speck++) {
            oval(pen, "#00000018", x + 0.7 * noise(speck + 0.3) - 0.35,
                 y + 0.7 * noise(speck + 0.7) - 0.35, 0.02 + 0.04 * noise(speck), 0.02);
        }
    }
    box(pen, "#00000040", -0.5, -0.5, WIDTH, 0.13);
    for (const x of TORCHES) glow(pen, {x, y: -0.9}, 3.2, "255 150 60", 0.26);
}

/** @param {Pen} pen @param {number} now */
export function drawFlames(pen, now) {
    for (const x of TORCHES) {
        const flicker = Math.sin(now * 9 + x) * Math.sin(now * 5.3 + 2 * x);
        glow(pen, {x, y: -1.1}, 0.55, "255 190 90", 0.45 + 0.1 * flicker);
        oval(pen, FIRE, x + 0.01 * flicker, -1.15, 0.085, 0.15 + 0.02 * flicker);
        oval(pen, "#fff0a8", x, -1.1, 0.045, 0.08);
    }
}

/** @param {Pen} pen */
function drawBarrel(pen) {
    box(pen, "#b5562e", -0.26, -0.3, 0.52, 0.64, 0.16);
    outline(pen);
    for (const y of [-0.1, 0.19]) box(pen, "#4b3b3f", -0.26, y, 0.52, 0.05);
    oval(pen, "#d9824a", 0, -0.24, 0.23, 0.09);
    outline(pen);
    write(pen, "!", {x: 0, y: 0.16}, 0.24, GOLD);
}

/** @param {Pen} pen @param {number} now */
function drawCoins(pen, now) {
    glow(pen, {x: 0, y: 0.15}, 0.45, "255 205 92", 0.35);
    for (const [x, y] of [[-0.12, 0.24], [0.13, 0.26], [0, 0.18]]) {
        oval(pen, "#e0a32e", x, y, 0.13, 0.07);
        outline(pen);
    }
    oval(pen, GOLD, 0, 0.03 * Math.sin(now * 4) - 0.06, 0.03 + 0.1 * Math.abs(Math.cos(now * 3)), 0.13);
    outline(pen);
}

/** @param {Pen} pen @param {Figure} figure @param {number} now */
function drawRat(pen, {thing, pose}, now) {
    const isAsleep = thing.Mood === "ASLEEP";
    const fur = pose.flash > 0.4 ? "#fff" : "#9a8f96";
    if (isAsleep) write(pen, "z", {x: 0.1, y: -0.1 - 0.2 * (now * 0.6 % 1)}, 0.2, "#d8d2ee");
    pen.scale(pose.facing[0] < 0 ? -1 : 1, 1);
    pen.beginPath();
    pen.moveTo(-0.22, 0.2);
    pen.quadraticCurveTo(-0.48, 0.22, -0.4, isAsleep ? 0.05 : 0.06 * Math.sin(now * 9));
    outline(pen, "#e3a0a8", 0.035);
    for (const shape of [[-0.04, 0.16, 0.23, 0.16 + 0.008 * Math.sin(now * 3)], [0.2, 0.18, 0.15, 0.1]]) {
        oval(pen, fur, ...shape);
        outline(pen);
    }
    oval(pen, "#e3a0a8", 0.11, 0.06, 0.06);
    outline(pen);
    oval(pen, "#e3a0a8", 0.35, 0.19, 0.03);
    oval(pen, isAsleep ? INK : "#ff3b3b", 0.23, 0.16, 0.028, isAsleep ? 0.008 : 0.028);
}

/** @param {Pen} pen @param {Pose} pose */
function drawSword(pen, {facing, strike}) {
    pen.save();
    if (strike > 0) {
        pen.rotate(Math.atan2(facing[1], facing[0]));
        pen.beginPath();
        pen.arc(0, 0, 0.66, -0.9, 0.9 - 1.6 * strike);
        outline(pen, `rgb(255 255 255 / ${0.3 + 0.5 * strike})`, 0.08);
        pen.rotate(0.9 - 1.6 * strike);
        pen.translate(0.24, 0);
    } else {
        pen.scale(facing[0] < 0 ? -1 : 1, 1);
        pen.translate(0.26, 0.16);
        pen.rotate(-1.25);
    }
    box(pen, STEEL, 0, -0.035, 0.44, 0.07, 0.035);
    outline(pen);
    box(pen, GOLD, 0.02, -0.085, 0.055, 0.17, 0.02);
    outline(pen);
    pen.restore();
}

/** @param {Pen} pen @param {number} now */
function drawThorns(pen, now) {
    pen.beginPath();
    for (let i = 0; i < 28; i++) {
        const radius = i % 2 ? 0.36 : 0.49;
        pen.lineTo(radius * Math.cos(now + i * TURN / 28), radius * Math.sin(now + i * TURN / 28));
    }
    pen.closePath();
    pen.fillStyle = "#58d67440";
    pen.fill();
    outline(pen, "#7ef09a", 0.03);
}

/** @param {Pen} pen @param {Figure} figure @param {number} now */
function drawKnight(pen, {thing, pose, colour, isYou}, now) {
    const gaze = 0.05 * pose.facing[0];
    if (isYou) {
        oval(pen, "#0000", 0, 0.31, 0.36, 0.13);
        outline(pen, colour, 0.035);
    }
    if (thing.Rage) glow(pen, {x: 0, y: 0}, 0.72 + 0.05 * Math.sin(now * 14), "255 60 30", 0.95);
    if (thing.Thorns) drawThorns(pen, now);
    for (const x of [-0.1, 0.1]) oval(pen, INK, x, 0.3, 0.08, 0.05);
    pen.translate(0, 0.012 * Math.sin(now * 5 + thing.id));
    box(pen, pose.flash > 0.4 ? "#fff" : colour, -0.2, -0.04, 0.4, 0.33, 0.11);
    outline(pen);
    box(pen, "#00000050", -0.19, 0.16, 0.38, 0.05);
    oval(pen, colour, -gaze, -0.35, 0.09, 0.075);
    outline(pen);
    box(pen, STEEL, -0.19, -0.32, 0.38, 0.35, 0.15);
    outline(pen);
    if (pose.facing[1] >= 0) {
        box(pen, INK, gaze - 0.13, -0.18, 0.26, 0.09, 0.04);
        for (const x of [-0.055, 0.055]) oval(pen, thing.Rage ? FIRE : "#fff", gaze + x, -0.135, 0.022);
    }
    drawSword(pen, pose);
}

/** @param {Pen} pen @param {Figure} figure @param {number} now */
export function drawFigure(pen, figure, now) {
    const {thing, pose} = figure;
    const lunge = 0.2 * Math.sin(Math.PI * pose.strike);
    pen.save();
    pen.translate(pose.x + lunge * pose.facing[0], pose.y + lunge * pose.facing[1]);
    oval(pen, "#00000050", 0, 0.31, 0.29, 0.09);
    if (thing.Fighter) drawKnight(pen, figure, now);
    if (thing.Monster) drawRat(pen, figure, now);
    if (thing.Barrel) drawBarrel(pen);
    if (thing.Loot) drawCoins(pen, now);
    pen.restore();
}

/** @param {Pen} pen @param {Figure} figure */
export function drawLabel(pen, {thing, pose: {x, y}, name, colour}) {
    if (!thing.Health || thing.Barrel || thing.Mood === "ASLEEP") return;
    const health = Math.max(thing.Health.hp, 0) / (thing.Fighter ? FULL_HEALTH : RAT_HEALTH);
    const shield = (thing.Shield?.strength ?? 0) / FULL_SHIELD;
    const top = y - (thing.Fighter ? 0.54 : 0.16);
    box(pen, INK, x - 0.3, top - 0.02, 0.6, 0.1, 0.04);
    box(pen, health > 0.35 ? "#6fdc9a" : "#ff6b6b", x - 0.28, top, 0.56 * Math.min(health, 1), 0.06, 0.02);
    box(pen, ICE, x - 0.28, top, 0.56 * Math.min(shield, 1), 0.025, 0.01);
    if (thing.Fighter) write(pen, name, {x, y: top - 0.07}, 0.16, colour);
}

/** @param {Pen} pen @param {Point} at @param {string} text @param {string} colour @param {number} t */
export function drawNumber(pen, {x, y}, text, colour, t) {
    pen.globalAlpha = Math.min(3 * (1 - t), 1);
    write(pen, text, {x: x + 0.36, y: y - 0.1 - 0.45 * Math.sqrt(t)}, 0.3, colour);
}

/** @param {Pen} pen @param {Point} at @param {string} colour @param {number} reach @param {number} t */
export function drawSparks(pen, {x, y}, colour, reach, t) {
    for (let i = 0; i < 22; i++) {
        const angle = TURN * noise(i + x + 0.1);
        const distance = reach * (0.3 + 0.7 * noise(i + y + 0.6)) * (1 - (1 - t) ** 3);
        oval(pen, colour, x + distance * Math.cos(angle), y + distance * Math.sin(angle), 0.07 * (1 - t));
    }
}

/** @param {Pen} pen @param {Point} at @param {number} t */
export function drawBlast(pen, at, t) {
    const radius = 0.5 + 1.2 * Math.sqrt(t);
    pen.globalCompositeOperation = "lighter";
    glow(pen, at, radius, "255 120 30", 0.9 * (1 - t));
    glow(pen, at, radius / 2, "255 240 180", 0.9 * (1 - t));
}
