// What the pointer does on a scatter plot.

/**
 * @typedef {object} Handlers
 * @property {() => string} tool What dragging does: "move", "box" or "lasso".
 * @property {(row: number, event?: MouseEvent) => void} hover Gets −1 for no row.
 * @property {(chosen: Uint8Array|null) => void} choose
 */

/** @param {Scatter} scatter
 * @param {Handlers} handlers */
function listen(scatter, { tool, hover, choose }) {
  const { overlay } = scatter;
  /** @type {{tool: string, points: Point[], moved: boolean}|null} */
  let drag = null;

  /** @param {{tool: string, points: Point[]}} drag
   * @returns {Point[]} */
  const outlineOf = ({ tool, points }) => {
    const a = points[0], b = points[points.length - 1];
    return tool === "lasso" ? points : [a, [b[0], a[1]], b, [a[0], b[1]]];
  };

  overlay.onpointerdown = (event) => {
    if (event.button !== 0) return;
    overlay.setPointerCapture(event.pointerId);
    drag = { tool: event.shiftKey && tool() === "move" ? "box" : tool(), points: [scatter.locate(event)], moved: false };
  };
  overlay.onpointermove = (event) => {
    const point = scatter.locate(event);
    if (!drag) return hover(scatter.nearest(point), event);
    const last = drag.points[drag.points.length - 1];
    if (!drag.moved && Math.hypot(point[0] - last[0], point[1] - last[1]) < 4) return;
    if (!drag.moved) hover(-1);
    drag.moved = true;
    drag.points.push(point);
    if (drag.tool === "move") scatter.move(last, point, 1);
    else scatter.showOutline(outlineOf(drag));
  };
  overlay.onpointerup = (event) => {
    if (drag && !drag.moved) {
      const row = scatter.nearest(drag.points[0]);
      choose(row < 0 ? null : new Uint8Array(rows).fill(1, row, row + 1));
      hover(row, event);
    } else if (drag && drag.tool !== "move") {
      choose(scatter.inside(outlineOf(drag)));
      hover(-1);
    }
    drag = null;
  };
  overlay.onpointercancel = () => { drag = null; hover(-1); };
  overlay.onpointerleave = (event) => { if (event.pointerType !== "touch") hover(-1); };
  overlay.ondblclick = () => { hover(-1); scatter.reset(); };
  overlay.addEventListener("wheel", (event) => {
    event.preventDefault();
    const point = scatter.locate(event), pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    hover(-1);
    scatter.move(point, point, Math.exp(-0.002 * Math.max(-300, Math.min(pixels, 300))));
  }, { passive: false });
}
