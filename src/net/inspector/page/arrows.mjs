/* Arrows between boxes that the browser has laid out. */

/** @typedef {{from: Element, to: Element}} Arrow */

const SVG = "http://www.w3.org/2000/svg";
const HEAD = 6;

/**
 * A curve from the edge of one box to the nearest edge of the other. The way back bends the other
 * way, so that the two can be told apart.
 * @param {DOMRect} a
 * @param {DOMRect} b
 * @param {number} bend
 */
function curve(a, b, bend) {
    const [ax, ay, bx, by] = [a.x + a.width / 2, a.y + a.height / 2, b.x + b.width / 2, b.y + b.height / 2];
    const across = bx > ax ? 1 : -1;
    const down = by > ay ? 1 : -1;
    if (b.left >= a.right || a.left >= b.right) {
        const [x1, x2] = across > 0 ? [a.right, b.left] : [a.left, b.right];
        const [y1, y2] = [ay - across * bend, by - across * bend];
        const isLong = bend && Math.abs(x2 - x1) > 70 && Math.abs(y2 - y1) < 20;
        if (!isLong) return [x1, y1, (x1 + x2) / 2, y1, (x1 + x2) / 2, y2, x2, y2];
        const [from, to] = across > 0 ? [a.top, b.top] : [a.bottom, b.bottom];
        return [ax, from, ax + across * 10, from - across * 22, bx - across * 10, to - across * 22, bx, to];
    }
    if (b.top >= a.bottom || a.top >= b.bottom) {
        const [y1, y2] = down > 0 ? [a.bottom, b.top] : [a.top, b.bottom];
        const [x1, x2] = [ax + down * bend, bx + down * bend];
        return [x1, y1, x1, (y1 + y2) / 2, x2, (y1 + y2) / 2, x2, y2];
    }
    const inner = a.width < b.width ? a : b; // one is the other, or is inside it
    const x = inner.right - 16;
    return [x - 8, inner.top, x - 16, inner.top - 16, x + 14, inner.top - 16, x + 6, inner.top];
}

/** @param {number[]} points */
function withHead([x1, y1, cx1, cy1, cx2, cy2, x2, y2]) {
    const angle = Math.atan2(y2 - cy2, x2 - cx2);
    const barb = (/** @type {number} */ turn) =>
        `${x2 - HEAD * Math.cos(angle + turn)} ${y2 - HEAD * Math.sin(angle + turn)}`;
    return `M${x1} ${y1}C${cx1} ${cy1} ${cx2} ${cy2} ${x2} ${y2}M${barb(0.5)}L${x2} ${y2}L${barb(-0.5)}`;
}

/**
 * Adds the arrows to a box that holds their ends. `redraw` is for when those have moved and the
 * box's size has not.
 * @param {HTMLElement} box
 * @param {Arrow[]} arrows
 * @param {number} bend
 */
export function drawArrows(box, arrows, bend) {
    const svg = document.createElementNS(SVG, "svg");
    const paths = arrows.map(() => svg.appendChild(document.createElementNS(SVG, "path")));
    svg.ariaHidden = "true";
    box.append(svg);
    const redraw = () => {
        const origin = box.getBoundingClientRect();
        const place = (/** @type {Element} */ end) => {
            const { x, y, width, height } = end.getBoundingClientRect();
            return new DOMRect(x - origin.x, y - origin.y, width, height);
        };
        const shapes = arrows.map(({ from, to }) => withHead(curve(place(from), place(to), bend)));
        shapes.forEach((shape, i) => paths[i].setAttribute("d", shape));
    };
    new ResizeObserver(redraw).observe(box);
    return { paths, redraw };
}
