/* Pausing and stepping the world, and moving through a recording. */
import { ask } from "./connection.mjs";
import { byId, inputById, setText } from "./dom.mjs";

/** @typedef {import("./connection.mjs").Run} Run */

const KEYS = new Map([["F8", "pause"], ["F9", "step-tick"], ["F10", "step-tree"]]);

/** @type {Run | undefined} */
let run;
let isDragging = false;

/**
 * @param {Run} now
 * @param {string} hit what the breakpoint that stopped it is for
 */
export function describeRun({ mode, recording }, hit) {
    if (recording?.isSeeking) return "Replaying…";
    if (mode === "tree" || mode === "tick") return `Running to the next ${mode}…`;
    if (mode !== "paused") return recording ? "Replaying…" : "Live";
    if (hit) return `Stopped: ${hit}`;
    if (!recording) return "Paused";
    return recording.isAtEnd ? "At the end of the recording"
        : recording.isInStep ? `Paused during step ${recording.step + 1}`
        : recording.step ? `Paused after step ${recording.step}` : "At the start of the recording";
}

/** @param {Run} now */
export function showControls(now) {
    const { mode, time, hasTicks, mayStop, recording } = (run = now);
    const isOver = Boolean(recording?.isAtEnd);
    byId("controls").hidden = !mayStop;
    document.body.classList.toggle("paused", mode === "paused");
    document.body.classList.toggle("unstoppable", !mayStop);
    setText(byId("clock"), `${time.toFixed(mode === "paused" ? 3 : 1)} s`);
    setText(byId("pause"), mode === "paused" ? "Continue" : "Pause");
    inputById("pause").disabled = inputById("step-tree").disabled = isOver;
    inputById("step-tick").disabled = isOver || !hasTicks;
    byId("recording").hidden = !recording;
    if (!recording) return;
    setText(byId("steps"), `of ${recording.steps.toLocaleString()}`);
    inputById("to-start").disabled = inputById("step-back").disabled = !recording.step && !recording.isInStep;
    inputById("to-end").disabled = inputById("step-on").disabled = isOver;
    for (const id of ["timeline", "step"]) {
        inputById(id).max = String(recording.steps);
        if (!isDragging && !recording.isSeeking && !byId(id).matches("#step:focus"))
            inputById(id).value = String(recording.step);
    }
}

/** @param {() => void} refresh */
export function startControls(refresh) {
    /** @type {(to: string, step?: number) => Promise<void>} */
    const go = (to, step) => ask({ type: "run", to, step }).then(refresh);
    const goToStep = (/** @type {number} */ step) => go("step", Math.max(0, Math.floor(step) || 0));
    const step = () => run?.recording?.step ?? 0;
    byId("pause").onclick = () => go(run?.mode === "paused" ? "on" : "pause");
    byId("step-tick").onclick = () => go("tick");
    byId("step-tree").onclick = () => go("tree");
    byId("to-start").onclick = () => goToStep(0);
    byId("to-end").onclick = () => goToStep(Number.MAX_SAFE_INTEGER);
    byId("step-back").onclick = () => goToStep(step() - Number(!run?.recording?.isInStep));
    byId("step-on").onclick = () => goToStep(step() + 1);
    byId("step").onchange = () => goToStep(inputById("step").valueAsNumber);
    byId("timeline").oninput = () => {
        isDragging = true;
        inputById("step").value = inputById("timeline").value;
    };
    byId("timeline").onchange = () => goToStep(inputById("timeline").valueAsNumber).then(() => (isDragging = false));
    window.addEventListener("keydown", (event) => {
        const id = KEYS.get(event.key);
        if (!id || !run?.mayStop) return;
        event.preventDefault();
        byId(id).click();
    });
}
