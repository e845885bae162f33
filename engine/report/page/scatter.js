// A scatter plot with axes. Points and trajectories lie on one canvas, and whatever follows the
// pointer on another, so that hovering repaints no points.

/** @typedef {[number, number]} Point In CSS pixels from the top left of the points' area. */

/** A selection of up to so many rows is ringed, and of up to so many named. */
const MOST_RINGED = 30, MOST_NAMED = 6;

class Scatter {
  margins = { left: 62, right: 12, top: 8, bottom: 42 };
  /** @type {Ink} */ ink = inkOf(undefined, { chosen: null, kept: null }, LIGHT);
  /** @type {Trajectory[]} */ trajectories = [];
  /** Whether there is room to name rows. */
  labelled = true;
  /** Called when the view has been moved, and after each repaint. */
  onmove = () => {};
  ondraw = () => {};
  /** What was asked to be in view, or null for the opening view.
   * @type {Limits|null} */
  #wanted = null;
  #scheduled = false;
  /** Whether there is anything on the overlay. */
  #marked = false;

  /** @param {HTMLElement} host
   * @param {Column} x
   * @param {Column} y */
  constructor(host, x, y) {
    this.id = host.id;
    this.base = host.appendChild(make("canvas", { role: "img" }));
    this.overlay = host.appendChild(make("canvas", { tabIndex: 0, role: "application", ariaLabel: "Arrow keys move this plot, and + and − zoom" }));
    this.columns = [x, y];
    this.x = axisOf(x);
    this.y = axisOf(y);
    new ResizeObserver(() => this.frame(this.#wanted)).observe(host);
  }

  get width() { return Math.max(1, this.base.clientWidth - this.margins.left - this.margins.right); }
  get height() { return Math.max(1, this.base.clientHeight - this.margins.top - this.margins.bottom); }
  get label() { return `${this.y.name} against ${this.x.name}`; }
  /** @returns {Limits} */
  get whole() { return [wholeInterval(this.x), wholeInterval(this.y)]; }
  /** @returns {Limits} */
  get opening() { return [bulkInterval(this.x), bulkInterval(this.y)]; }

  /** @param {Column[]} shown Across and up. */
  plot(shown) {
    this.columns = shown;
    [this.x, this.y] = shown.map(axisOf);
    this.frame(null);
  }

  /** The limits that the plot takes when it is asked for these.
   * @param {Limits} limits */
  fitted(limits) { return limits; }

  /** @param {Limits|null} limits Null is the opening view. */
  frame(limits) {
    this.#wanted = limits;
    this.mark(-1); // The ring would stay behind.
    [[this.x.low, this.x.high], [this.y.low, this.y.high]] = this.fitted(limits ?? this.opening);
    this.redraw();
  }

  /** @param {Limits} limits */
  moveTo(limits) {
    this.frame(limits);
    this.onmove();
  }

  /** Whether a row has a place, and it is out of view.
   * @param {number} row */
  hides(row) {
    const { x, y } = this;
    return x.values[row] < x.low || x.values[row] > x.high || y.values[row] < y.low || y.values[row] > y.high;
  }

  /** Widens the view if it hides a row of a ringed selection, or most of a larger one.
   * @param {number[]} members */
  reveal(members) {
    const hidden = members.filter((row) => this.hides(row)).length;
    if (hidden > (members.length <= MOST_RINGED ? 0 : members.length / 2)) this.moveTo([intervalHolding(this.x, members), intervalHolding(this.y, members)]);
  }

  /** Magnifies the view about a central row, of the selection if that is in view, and not about empty space.
   * @param {number} factor */
  zoom(factor) {
    const at = this.projection(), { chosen } = this.ink, shown = [];
    for (let row = 0; row < rows; row++) if (!this.hides(row) && Number.isFinite(this.x.values[row] + this.y.values[row])) shown.push(row);
    const selected = shown.filter((row) => chosen?.[row]), points = (selected.length ? selected : shown).slice(0, PERCENTILE_ROWS).map(at);
    /** @type {Point} */
    const middle = [this.width / 2, this.height / 2], focus = points.length && factor > 1 ? centralPoint(points) : middle;
    // The focus also drifts to the middle, so that repeated zooming shows all sides of it.
    this.move(focus, [(3 * focus[0] + middle[0]) / 4, (3 * focus[1] + middle[1]) / 4], factor);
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
    return [event.clientX - box.left - this.margins.left, event.clientY - box.top - this.margins.top];
  }

  /** The nearest point within the area that shows rows.
   * @param {Point} point
   * @returns {Point} */
  confine([left, top]) {
    return [Math.min(Math.max(left, 0), this.width), Math.min(Math.max(top, 0), this.height)];
  }

  /** Magnifies the view by a factor, and moves what lay at one point to another.
   * @param {Point} from
   * @param {Point} to
   * @param {number} factor */
  move(from, to, factor) {
    /** @type {(axis: Axis, before: number, after: number) => Interval} */
    const shift = (axis, before, after) => {
      const span = axis.high - axis.low, next = span / factor, low = axis.low + before * span - after * next;
      return next < 1e-11 * Math.abs(axis.high) ? [axis.low, axis.high] : [low, low + next]; // ticks would run out of digits
    };
    this.moveTo([shift(this.x, from[0] / this.width, to[0] / this.width), shift(this.y, 1 - from[1] / this.height, 1 - to[1] / this.height)]);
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

  /** Repaints before the next frame. */
  redraw() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    requestAnimationFrame(() => {
      this.#scheduled = false;
      this.draw(new CanvasPen(this.base), this.ink);
      this.base.ariaLabel = this.label;
      this.ondraw();
    });
  }

  /** @param {Pen} pen
   * @param {Ink} ink */
  draw(pen, ink) {
    this.#inside(pen, () => {
      this.drawRows(pen, ink);
      const labels = drawTrajectories(pen, this.trajectories, this.projection(), ink);
      const names = this.#drawRings(pen, ink), marks = drawMilestones(pen, this.projection(), ink.theme);
      drawLabels(pen, this.labelled ? [...names, ...marks, ...labels] : marks, this, ink.theme);
    });
    this.drawAxes(pen, ink.theme);
  }

  /** @param {Pen} pen
   * @param {Ink} ink */
  drawRows(pen, ink) {
    pen.dots(this, ink);
  }

  /** Rings the rows of a small selection, and returns their labels.
   * @param {Pen} pen
   * @param {Ink} ink */
  #drawRings(pen, ink) {
    const { chosen, colors, uncolored, theme } = ink, members = membersOf(chosen), at = this.projection();
    if (members.length > MOST_RINGED) return [];
    const placed = members.filter((row) => at(row).every(Number.isFinite));
    for (const row of placed) {
      pen.path(circlePath(at(row), 3), { fill: css(isColored(ink, row) ? colors[row] : uncolored) });
      strokeWithHalo(pen, circlePath(at(row), 6.5), { stroke: theme.text, width: 1.5 }, theme);
    }
    return members.length > MOST_NAMED ? [] : placed.map((row) => ({ point: at(row), text: nameOf(row) }));
  }

  /** Rings a row and draws its trajectory, or with −1 clears them.
   * @param {number} row
   * @param {Trajectory[]} trajectories */
  mark(row, trajectories = []) {
    if (row < 0 && !this.#marked) return;
    this.#marked = row >= 0;
    const pen = new CanvasPen(this.overlay), at = this.projection(), { theme } = this.ink;
    if (row < 0 || !at(row).every(Number.isFinite)) return;
    this.#inside(pen, () => {
      drawLabels(pen, drawTrajectories(pen, trajectories, at, this.ink), this, theme);
      strokeWithHalo(pen, circlePath(at(row), 6.5), { stroke: theme.text, width: 2.25 }, theme);
    });
  }

  /** @param {Point[]} outline */
  showOutline(outline) {
    this.#marked = true;
    const pen = new CanvasPen(this.overlay), { theme } = this.ink;
    this.#inside(pen, () => strokeWithHalo(pen, linePath(outline) + "z", { stroke: theme.text, fill: "#4a90cc22" }, theme));
  }

  /** @param {Pen} pen
   * @param {() => void} draw */
  #inside(pen, draw) {
    pen.within({ left: this.margins.left, top: this.margins.top, width: this.width, height: this.height }, draw);
  }

  /** @param {Pen} pen
   * @param {Theme} theme */
  drawAxes(pen, { text, quiet, rule }) {
    const { x, y, width, height } = this, { left, top } = this.margins, bottom = top + height;
    pen.path(boxPath({ left: left - 0.5, top: top - 0.5, width: width + 1, height: height + 1 }), { stroke: rule });
    for (const value of ticks(x.low, x.high, Math.max(4, width / 80))) {
      const at = left + Math.round(((value - x.low) / (x.high - x.low)) * width) + 0.5;
      pen.path(`M${at} ${bottom}v4`, { stroke: quiet });
      pen.text(format(value, 13), [at, bottom + 14], { color: quiet, align: "center" });
    }
    for (const value of ticks(y.low, y.high, Math.max(5, height / 60))) {
      const at = top + Math.round(((y.high - value) / (y.high - y.low)) * height) + 0.5, label = format(value, 13);
      pen.path(`M${left} ${at}h-4`, { stroke: quiet });
      // A long number stands upright, or else it would run into the title.
      const upward = widthOf(label) > left - 21;
      pen.text(label, [left - (upward ? 13 : 7), at], { color: quiet, align: upward ? "center" : "right", upward });
    }
    pen.text(shortened(x.title, width, true), [left + width / 2, bottom + 33], { color: text, align: "center", bold: true });
    pen.text(shortened(y.title, height, true), [8, top + height / 2], { color: text, align: "center", bold: true, upward: true });
  }
}

/** Strokes a path with an edge in the paper's colour, so that it shows on any points.
 * @param {Pen} pen
 * @param {string} path
 * @param {PathStyle} style
 * @param {Theme} theme */
function strokeWithHalo(pen, path, style, theme) {
  pen.path(path, { stroke: css(theme.paper) + "cc", width: (style.width ?? 1) + 2 });
  pen.path(path, style);
}
