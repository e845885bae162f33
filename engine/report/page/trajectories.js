// Lines through the rows of each group, in the order of another column.

/**
 * @typedef {object} Trajectory
 * @property {string} name
 * @property {Texts} group
 * @property {number} code Of its name in the group column.
 * @property {number[]} rows In order.
 * @property {Column} order
 * @property {Set<number>} resumed The rows that follow a gap in time.
 *
 * @typedef {{point: Point, text: string}} PointLabel
 */

const MOST_SEGMENTS = 30000;
/** A step that takes so many times as long as the median one is a gap. Months of unequal length are not. */
const GAP_FACTOR = 1.5;
/** Arrowheads are at least so many pixels apart along a trajectory. */
const ARROW_SPACING = 45;

/** One trajectory for each text of the group column, by its code. Rows without either value are left out.
 * @param {Texts} group
 * @param {Column} order
 * @returns {Trajectory[]} */
function trajectoriesOf(group, order) {
  const { numbers, texts } = order;
  const values = numbers && valuesOf(numbers);
  const keys = texts ? entriesOf(texts) : /** @type {Float64Array} */ (values); // codes are in order, and never rounded
  const trajectories = group.names.map((name, code) => ({ name, group, code, order, rows: /** @type {number[]} */ ([]), resumed: new Set() }));
  entriesOf(group).forEach((code, row) => {
    const ordered = values ? Number.isFinite(values[row]) : texts?.names[keys[row]];
    if (ordered && group.names[code]) trajectories[code].rows.push(row);
  });
  for (const { rows } of trajectories) rows.sort((a, b) => keys[a] - keys[b]);
  const isTime = texts || order.role === "label" || order.role === "feature"; // A component takes no regular steps.
  if (isTime) findGaps(trajectories, (row) => texts?.days?.[keys[row]] ?? values?.[row] ?? keys[row]);
  return trajectories;
}

/** @param {Trajectory[]} trajectories
 * @param {(row: number) => number} timeOf */
function findGaps(trajectories, timeOf) {
  const steps = trajectories.map(({ rows }) => rows.slice(1).map((row, i) => timeOf(row) - timeOf(rows[i])));
  const sorted = Float64Array.from(steps.flat().filter((step) => step > 0)).sort(), usual = sorted[(sorted.length - 1) >> 1];
  trajectories.forEach(({ rows, resumed }, k) => steps[k].forEach((step, i) => { if (step > GAP_FACTOR * usual) resumed.add(rows[i + 1]); }));
}

/** Those that pass through a selected row, or else all. Of very many, an even share.
 * @param {Trajectory[]} trajectories
 * @param {Uint8Array|null} chosen */
function trajectoriesToShow(trajectories, chosen) {
  const wanted = trajectories.filter(({ rows }) => rows.length > 1 && (!chosen || rows.some((row) => chosen[row])));
  const stride = Math.ceil(wanted.reduce((sum, { rows }) => sum + rows.length, 0) / MOST_SEGMENTS);
  return { wanted: wanted.length, shown: wanted.filter((_, i) => i % stride === 0) };
}

/** @param {Trajectory[]} trajectories */
function areBold(trajectories) {
  return trajectories.length <= contents.lines.length;
}

/** The colour of the i-th of a few trajectories: that of its dots, if they are coloured by the same groups.
 * @param {Trajectory} trajectory
 * @param {number} i
 * @param {Ink} ink */
function lineColor({ group, code }, i, { column, palette, theme }) {
  const ofDots = column?.texts === group ? palette?.byCode[code] : undefined;
  return ofDots !== undefined && ofDots !== theme.gray ? ofDots : theme.adapt(contents.lines[i]);
}

/** A few are drawn boldly, from a ring to a dot, with arrows, and dotted across gaps. Many are drawn
 * as hairlines. Returns the labels that go with them.
 * @param {Pen} pen
 * @param {Trajectory[]} trajectories
 * @param {(row: number) => Point} at
 * @param {Ink} ink
 * @returns {PointLabel[]} */
function drawTrajectories(pen, trajectories, at, ink) {
  const { theme } = ink;
  const placed = trajectories.map((t, i) => ({ ...t, i, rows: t.rows.filter((row) => at(row).every(Number.isFinite)) })).filter(({ rows }) => rows.length);
  if (!areBold(trajectories)) {
    for (const trajectory of placed) pen.path(pathsOf(trajectory, at).steps, { stroke: theme.text + "1c", width: 1 / devicePixelRatio });
    return [];
  }
  const labels = placed.map((trajectory) => drawBoldly(pen, trajectory, at, css(lineColor(trajectory, trajectory.i, ink)), theme));
  return labels.flatMap(({ ends, stays }) => (labels.length > 1 ? ends : [...ends, ...stays])); // Among several, a stay's label would not say whose it is.
}

/** @param {Trajectory} trajectory
 * @param {(row: number) => Point} at */
function pathsOf({ rows, resumed }, at) {
  let steps = "", gaps = "";
  rows.forEach((row, i) => {
    steps += (i === 0 || resumed.has(row) ? "M" : "L") + pathPoint(at(row));
    if (i > 0 && resumed.has(row)) gaps += linePath([at(rows[i - 1]), at(row)]);
  });
  return { steps, gaps };
}

/** @param {Pen} pen
 * @param {Trajectory} trajectory
 * @param {(row: number) => Point} at
 * @param {string} color
 * @param {Theme} theme */
function drawBoldly(pen, trajectory, at, color, theme) {
  const { name, rows, order } = trajectory, { steps, gaps } = pathsOf(trajectory, at);
  strokeWithHalo(pen, steps, { stroke: color, width: 1.5 }, theme);
  pen.path(gaps, { stroke: color, width: 1.5, dashed: true });
  for (const arrow of arrowsAlong(rows.map(at))) pen.path(arrow, { fill: color });

  const spots = staysOf(rows, at), first = spots[0], last = spots[spots.length - 1];
  /** @param {number[]} stay */
  const labelOf = (stay) => ({ point: at(stay[0]), text: [...new Set([stay[0], stay[stay.length - 1]])].map((row) => cell(order, row)).join("–") });
  const stays = spots.slice(1, -1).filter((stay) => stay.length > 1).sort((a, b) => b.length - a.length);
  for (const stay of stays) pen.path(circlePath(at(stay[0]), Math.min(8, 1.5 + Math.sqrt(stay.length))), { stroke: color, fill: color + "44" });
  strokeWithHalo(pen, circlePath(at(first[0]), 4.5), { stroke: color, fill: css(theme.paper), width: 2 }, theme);
  strokeWithHalo(pen, circlePath(at(last[0]), 4.5), { stroke: color, fill: color, width: 2 }, theme);
  const end = { point: at(last[0]), text: `${name} ${labelOf(last).text}` };
  return { ends: first === last ? [end] : [end, labelOf(first)], stays: stays.slice(0, 3).map(labelOf) };
}

/** Splits rows into runs that lie on one spot.
 * @param {number[]} rows
 * @param {(row: number) => Point} at */
function staysOf(rows, at) {
  /** @type {number[][]} */
  const stays = [];
  rows.forEach((row, i) => {
    if (i > 0 && String(at(row)) === String(at(rows[i - 1]))) stays[stays.length - 1].push(row);
    else stays.push([row]);
  });
  return stays;
}

/** Arrowheads on the middles of some segments.
 * @param {Point[]} points */
function arrowsAlong(points) {
  const arrows = [];
  let travelled = ARROW_SPACING / 2;
  for (let i = 1; i < points.length; i++) {
    const [x0, y0] = points[i - 1], [x1, y1] = points[i], length = Math.hypot(x1 - x0, y1 - y0);
    travelled += length;
    if (travelled < ARROW_SPACING || length === 0) continue;
    travelled = 0;
    const dx = (x1 - x0) / length, dy = (y1 - y0) / length;
    /** @type {(ahead: number, aside: number) => Point} */
    const corner = (ahead, aside) => [(x0 + x1) / 2 + ahead * dx - aside * dy, (y0 + y1) / 2 + ahead * dy + aside * dx];
    arrows.push(linePath([corner(5, 0), corner(-4, 4), corner(-4, -4)]) + "z");
  }
  return arrows;
}

/** Writes each text beside its point, on the inner side, or above or below if another is there.
 * @param {Pen} pen
 * @param {PointLabel[]} labels
 * @param {{width: number, height: number}} area
 * @param {Theme} theme */
function drawLabels(pen, labels, area, theme) {
  const taken = labels.map(({ point }) => ({ left: point[0] - 5, top: point[1], width: 10 }));
  for (const { point, text: whole } of labels) {
    if (point[0] < 0 || point[0] > area.width) continue;
    const text = shortened(whole, Math.max(point[0], area.width - point[0]) - 14), width = widthOf(text);
    const left = point[0] > area.width / 2 ? point[0] - 11 - width : point[0] + 11;
    const top = [0, -15, 15].map((shift) => point[1] + shift).find((top) => top > 6 && top < area.height - 6 &&
      taken.every((box) => Math.abs(box.top - top) > 12 || left > box.left + box.width || box.left > left + width));
    if (top === undefined) continue;
    taken.push({ left, top, width });
    pen.text(text, [left, top], { color: theme.text, halo: css(theme.paper) });
  }
}
