// Lines through the rows of each group, in the order of another column.

/**
 * @typedef {object} Trajectory
 * @property {string} name
 * @property {number[]} rows In order.
 * @property {Column} order
 */

const MOST_SEGMENTS = 30000;

/** One trajectory for each text of the group column, by its code. Rows without either value are left out.
 * @param {Texts} group
 * @param {Column} order
 * @returns {Trajectory[]} */
function trajectoriesOf(group, order) {
  const { numbers, texts } = order;
  const values = numbers && valuesOf(numbers);
  const keys = texts ? entriesOf(texts) : /** @type {Float64Array} */ (values); // codes are in order, and never rounded
  const trajectories = group.names.map((name) => ({ name, order, rows: /** @type {number[]} */ ([]) }));
  entriesOf(group).forEach((code, row) => {
    const ordered = values ? Number.isFinite(values[row]) : texts?.names[keys[row]];
    if (ordered && group.names[code]) trajectories[code].rows.push(row);
  });
  for (const { rows } of trajectories) rows.sort((a, b) => keys[a] - keys[b]);
  return trajectories;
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

/** A few are drawn boldly, from a ring to a dot, with names. Many are drawn as hairlines.
 * @param {CanvasRenderingContext2D} context
 * @param {Trajectory[]} trajectories
 * @param {(row: number) => Point} at */
function drawTrajectories(context, trajectories, at) {
  if (!areBold(trajectories)) {
    Object.assign(context, { strokeStyle: "#1d25301c", lineWidth: 1 / devicePixelRatio });
    for (const { rows } of trajectories) {
      trace(context, rows.map(at));
      context.stroke();
    }
    return;
  }
  const styled = trajectories.filter(({ rows }) => rows.length).map((t, i) => ({ ...t, color: css(contents.lines[i]) }));
  for (const { rows, color } of styled) {
    trace(context, rows.map(at));
    strokeWithHalo(context, color, 1.5);
  }
  const ends = styled.flatMap(({ name, rows, order, color }) => [
    { point: at(rows[rows.length - 1]), text: `${name} ${cell(order, rows[rows.length - 1])}`, color, fill: color },
    { point: at(rows[0]), text: cell(order, rows[0]), color, fill: "#fff" },
  ]);
  for (const { point, color, fill } of ends) {
    context.beginPath();
    context.arc(...point, 4, 0, 2 * Math.PI);
    strokeWithHalo(context, color, 3);
    Object.assign(context, { fillStyle: fill }).fill();
  }
  drawLabels(context, ends);
}

/** Writes each text beside its point, on the inner side, or above or below if another is there.
 * @param {CanvasRenderingContext2D} context
 * @param {{point: Point, text: string}[]} labels */
function drawLabels(context, labels) {
  Object.assign(context, { textAlign: "left", textBaseline: "middle", strokeStyle: "#fff", lineWidth: 4, fillStyle: TEXT });
  const taken = labels.map(({ point }) => ({ left: point[0] - 5, top: point[1], width: 10 }));
  for (const { point, text } of labels) {
    const { width } = context.measureText(text);
    const left = point[0] > context.canvas.clientWidth / 2 ? point[0] - 10 - width : point[0] + 10;
    const top = [0, -15, 15].map((shift) => point[1] + shift).find((top) =>
      taken.every((box) => Math.abs(box.top - top) > 12 || left > box.left + box.width || box.left > left + width));
    if (top === undefined) continue;
    taken.push({ left, top, width });
    context.strokeText(text, left, top);
    context.fillText(text, left, top);
  }
}
