// Turns the mirror, which jumps from square to square, into things that glide, lunge and burst.
import * as art from "./art.mjs";
import {fighterOf, HEIGHT, lookOf, MARGIN, STEPS, WIDTH} from "./facts.mjs";

/**
 * @typedef {import("./game.mjs").Game} Game
 * @typedef {import("./game.mjs").Thing} Thing
 * @typedef {import("./art.mjs").Pose} Pose
 * @typedef {{age: number, life: number, draw(pen: CanvasRenderingContext2D, t: number): void}} Effect
 */

const GLIDE_RATE = 20;
const STRIKE_SECONDS = 0.28;
const FLASH_SECONDS = 0.2;

const prefersCalm = matchMedia("(prefers-reduced-motion: reduce)");

class Scene {
    /** @type {Map<number, Pose>} */
    poses = new Map();
    /** @type {Effect[]} */
    effects = [];
    shake = 0;

    /** @param {Game} game */
    constructor(game) {
        this.game = game;
        game.on("add", thing => this.#place(thing));
        game.on("remove", thing => this.#fade(thing));
        game.on("change", (thing, before) => this.#compare(thing, before));
        game.onEvent("Attack", ({direction}, player) => {
            this.#strike(fighterOf(game, player?.id ?? 0), STEPS[direction]);
        });
        game.onEvent("Hit", ({attacker}, victim) => {
            const rat = game.entities.get(attacker);
            if (!rat?.Monster || !rat.Position || !victim?.Position) return;
            const {x, y} = victim.Position;
            this.#strike(rat, [Math.sign(x - rat.Position.x), Math.sign(y - rat.Position.y)]);
        });
        game.onEvent("Died", (_, thing) => thing && this.#burst(thing));
    }

    /** @param {number} life @param {Effect["draw"]} draw */
    #start(life, draw) {
        if (!document.hidden) this.effects.push({age: 0, life, draw});
    }

    /** @param {Thing} thing */
    #place(thing) {
        if (!thing.Position) return;
        const {x, y} = thing.Position;
        this.poses.set(thing.id, {x, y, facing: [x < WIDTH / 2 ? 1 : -1, 0], strike: 0, flash: 0});
    }

    /** What the end of a match clears away lingers a moment. @param {Thing} thing */
    #fade(thing) {
        const pose = this.poses.get(thing.id);
        this.poses.delete(thing.id);
        if (!pose || thing.Loot) return;
        const figure = {thing, pose, isYou: false, ...lookOf(this.game, thing)};
        this.#start(2, (pen, t) => {
            pose.strike = pose.flash = Math.min(pose.strike, Math.max(1 - 7 * t, 0));
            pen.globalAlpha = Math.min(3 * (1 - t), 1);
            art.drawFigure(pen, figure, 0);
        });
    }

    /** @param {Thing | undefined} thing @param {string} text @param {string} colour */
    #float(thing, text, colour) {
        const at = thing?.Position;
        if (at) this.#start(1, (pen, t) => art.drawNumber(pen, at, text, colour, t));
    }

    /** @param {Thing} thing @param {Thing} before */
    #compare(thing, before) {
        const gain = (thing.Score?.points ?? 0) - (before.Score?.points ?? 0);
        if (gain > 0) this.#float(fighterOf(this.game, thing.id), `+${gain}`, art.GOLD);
        const pose = this.poses.get(thing.id);
        if (!pose || !thing.Position || !before.Position) return;
        const step = [thing.Position.x - before.Position.x, thing.Position.y - before.Position.y];
        if (step.some(Boolean)) pose.facing = step.map(Math.sign);

        const wound = (before.Health?.hp ?? 0) - (thing.Health?.hp ?? 0);
        const dent = Math.max((before.Shield?.strength ?? 0) - (thing.Shield?.strength ?? 0), 0);
        if (wound + dent <= 0) return;
        pose.flash = 1;
        this.#float(thing, `−${wound + dent}`, wound > 0 ? "#ff6b6b" : art.ICE);
        if (thing.Fighter?.player === this.game.you) this.shake = 0.06;
    }

    /** @param {Thing | undefined} thing @param {number[]} facing */
    #strike(thing, facing) {
        const pose = this.poses.get(thing?.id ?? 0);
        if (pose) Object.assign(pose, {facing, strike: 1});
    }

    /** @param {Thing} thing */
    #burst(thing) {
        const at = thing.Position;
        this.poses.delete(thing.id);
        if (!at) return;
        const colour = thing.Barrel ? art.FIRE : lookOf(this.game, thing).colour;
        const reach = thing.Barrel ? 1.7 : 0.8;
        this.#start(0.7, (pen, t) => art.drawSparks(pen, at, colour, reach, t));
        if (!thing.Barrel) return;
        this.#start(0.55, (pen, t) => art.drawBlast(pen, at, t));
        this.shake = 0.16;
    }

    /** @param {number} seconds */
    advance(seconds) {
        const share = 1 - Math.exp(-GLIDE_RATE * seconds);
        for (const [id, pose] of this.poses) {
            const goal = this.game.entities.get(id)?.Position ?? pose;
            pose.x += (goal.x - pose.x) * share;
            pose.y += (goal.y - pose.y) * share;
            pose.strike = Math.max(pose.strike - seconds / STRIKE_SECONDS, 0);
            pose.flash = Math.max(pose.flash - seconds / FLASH_SECONDS, 0);
        }
        this.effects = this.effects.filter(effect => (effect.age += seconds) < effect.life);
        this.shake *= Math.exp(-9 * seconds);
    }

    /** @param {CanvasRenderingContext2D} pen @param {number} now */
    draw(pen, now) {
        const figures = [...this.poses].sort(([, a], [, b]) => a.y - b.y).flatMap(([id, pose]) => {
            const thing = this.game.entities.get(id);
            const isYou = thing?.Fighter?.player === this.game.you;
            return thing ? [{thing, pose, isYou, ...lookOf(this.game, thing)}] : [];
        });
        art.drawFlames(pen, now);
        for (const figure of figures) art.drawFigure(pen, figure, now);
        for (const figure of figures) art.drawLabel(pen, figure);
        for (const effect of this.effects) {
            pen.save();
            effect.draw(pen, effect.age / effect.life);
            pen.restore();
        }
    }
}

/** Makes a square one unit wide, with the middle of the first at the origin.
 * @param {HTMLCanvasElement} canvas */
function penFor(canvas) {
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const square = canvas.width / (WIDTH + 2 * MARGIN.side);
    pen.setTransform(square, 0, 0, square, (MARGIN.side + 0.5) * square, (MARGIN.top + 0.5) * square);
    return pen;
}

/** @param {Game} game @param {HTMLCanvasElement} canvas */
export function showScene(game, canvas) {
    const scene = new Scene(game);
    const hall = document.createElement("canvas");
    const size = {width: WIDTH + 2 * MARGIN.side, height: HEIGHT + MARGIN.top + MARGIN.bottom};
    let before = 0;

    /** @param {number} ms */
    function frame(ms) {
        const width = Math.max(Math.round(canvas.clientWidth * devicePixelRatio), 10);
        if (!before || hall.width !== width) {
            canvas.width = hall.width = width;
            canvas.height = hall.height = Math.round(width * size.height / size.width);
            art.drawHall(penFor(hall));
        }
        scene.advance((ms - before) / 1000);
        before = ms;

        const pen = penFor(canvas);
        if (!prefersCalm.matches && scene.shake > 0.005) {
            pen.translate(scene.shake * Math.sin(ms / 11), scene.shake * Math.cos(ms / 7));
        }
        pen.drawImage(hall, -0.5 - MARGIN.side, -0.5 - MARGIN.top, size.width, size.height);
        scene.draw(pen, prefersCalm.matches ? 0 : ms / 1000);
        requestAnimationFrame(frame);
    }
    requestAnimationFrame(frame);
}
