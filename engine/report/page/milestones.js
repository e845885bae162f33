// The root, tips and forks of a pseudotime.

const milestones = (contents.milestones ?? []).map(({ name, number }) => ({ name, row: numberOfRow.indexOf(number) })).filter(({ row }) => row >= 0);

// Each branch names its earliest row as its fork, but a tree has one fork fewer than tips. The latest
// of them only repeats another, and may lie far along its branch if there are few rows in between.
const pseudotime = columnNamed("pseudotime")?.numbers, forks = milestones.filter(({ name }) => name === "fork");
if (pseudotime && forks.length > 1) {
  const timeOf = readerOf(pseudotime, forks.length);
  milestones.splice(milestones.indexOf(forks.reduce((a, b) => (timeOf(b.row) > timeOf(a.row) ? b : a))), 1);
}

for (const column of milestones.length ? columns.filter(({ role }) => role === "result") : []) {
  const tip = /^fate(\d+)$/.exec(column.name)?.[1];
  column.description = tip ? `chance of ending at tip ${tip}` : { pseudotime: "distance from the root", branch: "0 is the trunk" }[column.name];
}

/** Forks within so many pixels are drawn as one. */
const FORK_SPACING = 40;

/** Draws a diamond on each milestone, and returns their labels.
 * @param {Pen} pen
 * @param {(row: number) => Point} at
 * @param {Theme} theme */
function drawMilestones(pen, at, theme) {
  /** @type {PointLabel[]} */
  const labels = [];
  for (const { name, row } of milestones) {
    const [left, top] = at(row), size = 6;
    const repeated = labels.some(({ text, point }) => text === name && Math.hypot(point[0] - left, point[1] - top) < FORK_SPACING);
    if (repeated || !Number.isFinite(left + top)) continue;
    const diamond = linePath([[left - size, top], [left, top - size], [left + size, top], [left, top + size]]) + "z";
    strokeWithHalo(pen, diamond, { stroke: theme.text, fill: css(theme.paper), width: 2 }, theme);
    labels.push({ point: [left, top], text: name });
  }
  return labels;
}
