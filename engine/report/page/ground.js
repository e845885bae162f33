// The geographic map: a plot without axes and with one scale for both directions. It draws the
// rows as dots or, given shapes, as their areas.

/**
 * @typedef {object} Area
 * @property {Float64Array[]} rings Each has the x and y of its corners in turn.
 * @property {Limits} bounds
 * @property {number[]} rows
 */

/** An area of fewer pixels across is drawn as a square of that size, or else it would vanish. */
const SMALLEST_AREA = 1.5;
/** A corner that is nearer to the last one, in pixels, is skipped. */
const FINEST_EDGE = 0.6;
/** Borders would cover an area of fewer pixels across. */
const SMALLEST_BORDERED = 6;

/** For each row its area, from 1, or 0 if it is a dot. */
const areaCodes = contents.outlines && entriesOf(contents.outlines.areaOfRow);

/** Unpacks what ground.go wrote.
 * @param {Outlines} outlines
 * @returns {Area[]} */
function areasOf({ ringCounts, cornerCounts, steps, origin, unit }) {
  const lengths = entriesOf(cornerCounts), moves = entriesOf(steps), position = [0, 0];
  let ring = 0, at = 0;
  const nextRing = () => new Float64Array(2 * lengths[ring++]).map((_, i) => {
    position[i % 2] = (position[i % 2] + moves[at++]) % 256 ** steps.width;
    return origin[i % 2] + unit * position[i % 2];
  });
  const areas = Array.from(entriesOf(ringCounts), (count) => {
    const rings = Array.from({ length: count }, nextRing);
    return { rings, bounds: boundsOf(rings), rows: /** @type {number[]} */ ([]) };
  });
  areaCodes?.forEach((code, row) => areas[code - 1]?.rows.push(row));
  return areas;
}

/** The colour of the mean of some rows' numbers, or of the category with the most weight.
 * @param {number[]} members
 * @param {Ink} ink */
function sharedColor(members, ink) {
  const { colors, values, colorOfValue, uncolored, theme } = ink, held = members.filter((row) => row < colors.length);
  /** @type {(row: number) => number} It is never 0, so that rows without any weight show their plain mean. */
  const weightOf = (row) => Math.max(weights[row], 1e-150);
  let color = colors[held[0]] ?? theme.gray;
  if (held.length > 1 && values) {
    const present = held.filter((row) => Number.isFinite(values[row]));
    color = colorOfValue(present.reduce((sum, row) => sum + weightOf(row) * values[row], 0) / present.reduce((sum, row) => sum + weightOf(row), 0));
  } else if (held.length > 1) {
    /** @type {Map<number, number>} */
    const totals = new Map();
    for (const row of held) totals.set(colors[row], (totals.get(colors[row]) ?? 0) + weightOf(row));
    color = [...totals].reduce((best, entry) => (entry[1] > best[1] ? entry : best))[0];
  }
  return color === theme.gray ? uncolored : color;
}

/** An area takes its colour from its selected rows. Without any it shows whether it was kept, or fades.
 * @param {Area} area
 * @param {Ink} ink */
function fillOf(area, ink) {
  const { chosen, kept, theme } = ink, selected = area.rows.filter((row) => chosen?.[row]);
  if (selected.length) return sharedColor(selected, ink);
  if (area.rows.some((row) => kept?.[row])) return theme.kept;
  return chosen ? theme.faded : sharedColor(area.rows, ink);
}

class Ground extends Scatter {
  /** @override */
  margins = { left: 1, right: 1, top: 8, bottom: 1 };
  /** @type {Area[]} */
  areas = contents.outlines ? areasOf(contents.outlines) : [];
  /** The axis across, without the rows that are drawn as areas. */
  #dotted = this.x.values.map((value, row) => (areaCodes?.[row] ? NaN : value));
  /** Areas without rows only lie behind the others, and may be far larger.
   * @type {Limits} */
  #bounds = boundsOf([
    Float64Array.of(this.x.min, this.y.min, this.x.max, this.y.max),
    ...this.areas.flatMap((area) => (area.rows.length ? area.rings : [])),
  ]);

  /** @override */
  get label() { return "The rows on the ground"; }

  /** @override
   * @returns {Limits} */
  get whole() { return [padded(...this.#bounds[0]), padded(...this.#bounds[1])]; }

  /** A country's remote parts belong to its picture.
   * @override */
  get opening() { return this.whole; }

  /** Widens one direction, so that both have the same scale.
   * @override
   * @param {Limits} limits
   * @returns {Limits} */
  fitted([across, up]) {
    const unit = Math.max((across[1] - across[0]) / this.width, (up[1] - up[0]) / this.height);
    /** @type {(interval: Interval, pixels: number) => Interval} */
    const widened = ([low, high], pixels) => [(low + high - unit * pixels) / 2, (low + high + unit * pixels) / 2];
    return [widened(across, this.width), widened(up, this.height)];
  }

  /** @override
   * @param {Point} point */
  nearest(point) {
    const unit = (this.x.high - this.x.low) / this.width, x = this.x.low + point[0] * unit, y = this.y.high - point[1] * unit;
    const area = this.areas.findLast(({ bounds: [across, up], rings, rows: members }) => members.length &&
      x >= across[0] && x <= across[1] && y >= up[0] && y <= up[1] && rings.filter((ring) => encloses(ring, x, y)).length % 2 === 1);
    if (!area) return super.nearest(point);
    return area.rows.find((row) => this.ink.chosen?.[row]) ?? area.rows[0];
  }

  /** @override */
  drawAxes() {}

  /** @override
   * @param {Pen} pen
   * @param {Ink} ink */
  drawRows(pen, ink) {
    const { x, y, width, height } = this, { theme } = ink, scale = width / (x.high - x.low);
    pen.dots({ width, height, x: { ...x, values: this.#dotted }, y }, ink);
    for (const area of this.areas) {
      const [across, up] = area.bounds;
      if (across[1] < x.low || across[0] > x.high || up[1] < y.low || up[0] > y.high) continue;
      const fill = css(fillOf(area, ink)), size = scale * Math.max(across[1] - across[0], up[1] - up[0]);
      if (!area.rows.length) {
        pen.path(this.#outlineOf(area, scale), { stroke: theme.quiet + "88", width: 0.5 });
      } else if (size < SMALLEST_AREA) {
        pen.path(boxPath({ left: (across[0] - x.low) * scale, top: (y.high - up[1]) * scale, width: SMALLEST_AREA, height: SMALLEST_AREA }), { fill });
      } else {
        pen.path(this.#outlineOf(area, scale), { fill, stroke: size < SMALLEST_BORDERED ? fill : css(theme.paper) + "99", width: 0.5 });
      }
    }
  }

  /** @param {Area} area
   * @param {number} scale Pixels for each unit on the ground. */
  #outlineOf({ rings }, scale) {
    let outline = "";
    for (const ring of rings) {
      let lastLeft = Infinity, lastTop = Infinity;
      for (let i = 0; i < ring.length; i += 2) {
        const left = (ring[i] - this.x.low) * scale, top = (this.y.high - ring[i + 1]) * scale;
        if (Math.abs(left - lastLeft) + Math.abs(top - lastTop) < FINEST_EDGE) continue;
        outline += (i ? "L" : "M") + pathPoint([left, top]);
        lastLeft = left;
        lastTop = top;
      }
      outline += "z";
    }
    return outline;
  }
}
