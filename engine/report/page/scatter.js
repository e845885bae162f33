// A scatter plot with axes. Points and trajectories lie on one canvas, and whatever follows the
// pointer on another, so that hovering repaints no points.

/** @typedef {[number, number]} Point In CSS pixels from the top left of the points' area. */

const LEFT = 62, BOTTOM = 42, TOP = 8, RIGHT = 12, TEXT = "#1d2530", QUIET = "#66707d", RULE = "#cfd4db";

class Scatter {
  /** @type {Ink} */ ink = { colors: new Uint32Array(), chosen: null };
  /** @type {Trajectory[]} */ trajectories = [];
  #scheduled = false;

  /** @param {HTMLElement} host
   * @param {Column} x
   * @param {Column} y */
  constructor(host, x, y) {
    this.base = host.appendChild(make("canvas", { role: "img" }));
    this.overlay = host.appendChild(make("canvas", {}));
    this.columns = [x, y];
    this.x = axisOf(x);
    this.y = axisOf(y);
    new ResizeObserver(() => this.redraw()).observe(host);
  }

  get width() { return Math.max(1, this.base.clientWidth - LEFT - RIGHT); }
  get height() { return Math.max(1, this.base.clientHeight - TOP - BOTTOM); }

  /** Shows all of two columns, by default the present ones. */
  reset(shown = this.columns) {
    this.columns = shown;
    [this.x, this.y] = shown.map(axisOf);
    this.redraw();
  }

  /** Returns where rows lie under the present view.
   * @returns {(row: number) => Point} */
  projection() {
    const { x, y } = this, scaleX = this.width / (x.high - x.low), scaleY = this.height / (y.high - y.low);
    return (row) => [(x.values[row] - x.low) * scaleX, (y.high - y.values[row]) * scaleY];
  }

  /** @param {MouseEvent} event
   * @returns {Point} */
  locate(event) {
    const box = this.base.getBoundingClientRect();
    return [event.clientX - box.left - LEFT, event.clientY - box.top - TOP];
  }

  /** Magnifies the view by a factor, and moves what lay at one point to another.
   * @param {Point} from
   * @param {Point} to
   * @param {number} factor */
  move(from, to, factor) {
    /** @type {(axis: Axis, before: number, after: number) => void} */
    const shift = (axis, before, after) => {
      const span = axis.high - axis.low, next = span / factor;
      if (next < 1e-11 * Math.abs(axis.high)) return; // ticks would run out of digits
      axis.low += before * span - after * next;
      axis.high = axis.low + next;
    };
    shift(this.x, from[0] / this.width, to[0] / this.width);
    shift(this.y, 1 - from[1] / this.height, 1 - to[1] / this.height);
    this.redraw();
  }

  /** The painted row that is closest to a point, or −1. A selected one wins.
   * @param {Point} point */
  nearest([left, top]) {
    const at = this.projection(), { chosen, colors } = this.ink, reach = 12 ** 2;
    let best = -1, least = Infinity;
    for (let row = 0; row < (chosen ? rows : colors.length); row++) {
      const point = at(row), squared = (point[0] - left) ** 2 + (point[1] - top) ** 2;
      const cost = squared + (chosen?.[row] ? 0 : reach);
      if (squared < reach && cost <= least) [best, least] = [row, cost];
    }
    return best;
  }

  /** The rows inside an outline, to the nearest pixel.
   * @param {Point[]} outline */
  inside(outline) {
    const { width, height } = this, at = this.projection();
    const mask = /** @type {CanvasRenderingContext2D} */ (make("canvas", { width, height }).getContext("2d"));
    trace(mask, outline);
    mask.fill();
    const { data } = mask.getImageData(0, 0, width, height);
    return new Uint8Array(rows).map((_, row) => {
      const [left, top] = at(row);
      return Number(left >= 0 && left < width && data[4 * (Math.floor(top) * width + Math.floor(left)) + 3] > 127);
    });
  }

  /** Repaints before the next frame. */
  redraw() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    requestAnimationFrame(() => {
      this.#scheduled = false;
      const context = freshContext(this.base), ratio = devicePixelRatio;
      const image = context.createImageData(Math.ceil(this.width * ratio), Math.ceil(this.height * ratio));
      paint(image, this.x, this.y, this.ink, rows);
      context.putImageData(image, LEFT * ratio, TOP * ratio);
      context.translate(LEFT, TOP);
      this.#drawAxes(context);
      this.#clip(context);
      drawTrajectories(context, this.trajectories, this.projection());
      this.base.ariaLabel = `${this.y.name} against ${this.x.name}`;
    });
  }

  /** Rings a row and draws its trajectory, or with −1 clears them.
   * @param {number} row
   * @param {Trajectory[]} trajectories */
  mark(row, trajectories = []) {
    const context = this.#freshOverlay(), at = this.projection();
    if (row < 0) return;
    drawTrajectories(context, trajectories, at);
    context.beginPath();
    context.arc(...at(row), 6, 0, 2 * Math.PI);
    strokeWithHalo(context, TEXT, 1.75);
  }

  /** @param {Point[]} outline */
  showOutline(outline) {
    const context = this.#freshOverlay();
    trace(context, outline);
    context.closePath();
    context.fillStyle = "#2a649618";
    context.fill();
    strokeWithHalo(context, TEXT, 1);
  }

  #freshOverlay() {
    const context = freshContext(this.overlay);
    context.translate(LEFT, TOP);
    this.#clip(context);
    return context;
  }

  /** @param {CanvasRenderingContext2D} context */
  #clip(context) {
    context.beginPath();
    context.rect(0, 0, this.width, this.height);
    context.clip();
  }

  /** @param {CanvasRenderingContext2D} context */
  #drawAxes(context) {
    const { x, y, width, height } = this;
    context.strokeStyle = RULE;
    context.strokeRect(-0.5, -0.5, width + 1, height + 1);
    Object.assign(context, { fillStyle: QUIET, textAlign: "center", textBaseline: "middle" });
    for (const value of ticks(x.low, x.high, Math.max(4, width / 80))) {
      const left = Math.round(((value - x.low) / (x.high - x.low)) * width);
      context.fillRect(left, height, 1, 4);
      context.fillText(format(value, 13), left, height + 14);
    }
    context.textAlign = "right";
    for (const value of ticks(y.low, y.high, Math.max(5, height / 60))) {
      const top = Math.round(((y.high - value) / (y.high - y.low)) * height);
      context.fillRect(-4, top, 4, 1);
      context.fillText(format(value, 13), -7, top, LEFT - 22);
    }
    context.save();
    Object.assign(context, { fillStyle: TEXT, textAlign: "center", font: "600 " + context.font });
    context.fillText(x.name, width / 2, height + 33);
    context.rotate(-Math.PI / 2);
    context.fillText(y.name, -height / 2, 8 - LEFT);
    context.restore();
  }
}

/** @param {CanvasRenderingContext2D} context
 * @param {Point[]} points */
function trace(context, points) {
  context.beginPath();
  for (const point of points) context.lineTo(...point);
}

/** Strokes the present path with a white edge, so that it shows on any points.
 * @param {CanvasRenderingContext2D} context
 * @param {string} color
 * @param {number} width */
function strokeWithHalo(context, color, width) {
  Object.assign(context, { strokeStyle: "#fffc", lineWidth: width + 2 }).stroke();
  Object.assign(context, { strokeStyle: color, lineWidth: width }).stroke();
}
