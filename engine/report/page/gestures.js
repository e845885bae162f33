// What the pointer, fingers and keys do on a scatter plot.

/**
 * @typedef {object} Handlers
 * @property {() => string} tool What dragging does: "move", "box" or "lasso".
 * @property {(row: number, event?: MouseEvent) => void} hover Gets −1 for no row.
 * @property {Address} address
 */

const ZOOM_STEP = 1.6;

/** @param {Scatter} scatter
 * @param {Handlers} handlers */
function listen(scatter, { tool, hover, address }) {
  const { overlay } = scatter;
  /** @type {{tool: string, points: Point[], moved: boolean}|null} */
  let drag = null;
  /** The pointers that are down. Two of them pinch.
   * @type {Map<number, Point>} */
  const fingers = new Map();
  /** Whether the last press neither dragged nor pinched.
   * @type {boolean} */
  let tapped = false;
  /** What was selected before the last single click, which a double click brings back.
   * @type {Choice|null} */
  let beforeClick = null;

  /** @param {{tool: string, points: Point[]}} drag
   * @returns {Point[]} */
  const outlineOf = ({ tool, points }) => {
    const a = points[0], b = points[points.length - 1];
    /** @type {Point[]} */
    const outline = tool === "lasso" ? points : [a, [b[0], a[1]], b, [a[0], b[1]]];
    return outline.map((point) => scatter.confine(point)); // Rows that are out of sight are not selected.
  };
  /** Selects rows, and keeps the plot under the pointer although the text above it may change its height.
   * @param {Choice|null} choice */
  const select = (choice, replace = false) => {
    const before = overlay.getBoundingClientRect().top;
    address.go({ select: choice }, replace);
    scrollBy(0, overlay.getBoundingClientRect().top - before);
  };

  overlay.onpointerdown = (event) => {
    if (event.button !== 0) return;
    overlay.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, scatter.locate(event));
    drag = fingers.size > 1 ? null : { tool: event.shiftKey && tool() === "move" ? "box" : tool(), points: [scatter.locate(event)], moved: false };
    if (!drag) hover(-1);
  };
  overlay.onpointermove = (event) => {
    const point = scatter.locate(event), before = fingers.get(event.pointerId);
    if (before) fingers.set(event.pointerId, point);
    if (before && !drag) return pinch(scatter, before, point, [...fingers.values()].find((other) => other !== point));
    if (!drag) return hover(scatter.nearest(point), event);
    const last = drag.points[drag.points.length - 1];
    if (!drag.moved && Math.hypot(point[0] - last[0], point[1] - last[1]) < 4) return;
    const scrolls = event.pointerType === "touch" && drag.tool === "move" && Math.abs(point[1] - last[1]) > Math.abs(point[0] - last[0]);
    if (!drag.moved && scrolls) drag.tool = "scroll"; // The browser takes over.
    if (!drag.moved) hover(-1);
    drag.moved = true;
    drag.points.push(point);
    if (drag.tool === "move") scatter.move(last, point, 1);
    else if (drag.tool !== "scroll") scatter.showOutline(outlineOf(drag));
  };
  overlay.onpointerup = (event) => {
    fingers.delete(event.pointerId);
    tapped = drag?.moved === false;
    if (drag?.moved && (drag.tool === "box" || drag.tool === "lasso")) {
      select(regionChoice(scatter, outlineOf(drag)));
      hover(-1);
    }
    drag = null;
  };
  overlay.onclick = (event) => {
    if (event.detail > 1) return;
    beforeClick = address.choice("select");
    if (!tapped) return;
    const row = scatter.nearest(scatter.locate(event));
    select(row < 0 ? null : spotChoice(scatter, row));
    hover(row, event);
  };
  overlay.onpointercancel = (event) => { fingers.delete(event.pointerId); drag = null; hover(-1); };
  overlay.onpointerleave = (event) => { if (event.pointerType !== "touch") hover(-1); };
  overlay.ondblclick = () => {
    hover(-1);
    select(beforeClick, true);
    scatter.moveTo(scatter.whole);
  };
  overlay.onkeydown = (event) => {
    const step = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(step || factor)) return;
    event.preventDefault();
    if (step) scatter.move([0, 0], [(step[0] * scatter.width) / 10, (step[1] * scatter.height) / 10], 1);
    if (factor) scatter.zoom(factor);
  };
  overlay.addEventListener("wheel", (event) => {
    event.preventDefault();
    const point = scatter.locate(event), pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    hover(-1);
    scatter.move(point, point, Math.exp(-0.002 * Math.max(-300, Math.min(pixels, 300))));
  }, { passive: false });
}

/** Follows one finger, and zooms by its distance from the other, if that is still down.
 * @param {Scatter} scatter
 * @param {Point} from
 * @param {Point} to
 * @param {Point|undefined} other */
function pinch(scatter, from, to, other) {
  if (!other) return scatter.move(from, to, 1);
  /** @type {(point: Point) => Point} */
  const middle = (point) => [(point[0] + other[0]) / 2, (point[1] + other[1]) / 2];
  /** @type {(point: Point) => number} */
  const span = (point) => Math.max(1, Math.hypot(point[0] - other[0], point[1] - other[1]));
  scatter.move(middle(from), middle(to), span(to) / span(from));
}
