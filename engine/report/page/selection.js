// What sets the selected rows apart: for each variable, their mean minus the mean of all other
// rows, in standard deviations of the variable.

const LISTED_VARIABLES = 10, LISTED_ROWS = 5;

/** NaN if either side has no value, or all values are equal.
 * @param {Numbers} numbers
 * @param {Uint8Array} chosen */
function difference(numbers, chosen) {
  const values = valuesOf(numbers), { min, max } = numbers, unit = 1 / (max - min);
  let count = 0, sum = 0, squares = 0, chosenCount = 0, chosenSum = 0;
  for (let row = 0; row < values.length; row++) {
    const value = (values[row] - min) * unit; // from 0 to 1, so that no square overflows
    if (Number.isNaN(value)) continue;
    count++;
    sum += value;
    squares += value * value;
    chosenCount += chosen[row];
    chosenSum += chosen[row] * value;
  }
  if (chosenCount === count) return NaN;
  const deviation = Math.sqrt(squares / count - (sum / count) ** 2);
  return (chosenSum / chosenCount - (sum - chosenSum) / (count - chosenCount)) / deviation;
}

/** @param {number} row */
function nameOf(row) {
  const labels = columns.filter(({ role, texts }) => texts && (role === "label" || role === "row")).slice(0, 3);
  return labels.map((column) => (column.role === "row" ? "row " : "") + cell(column, row)).join(" ");
}

/** @param {Uint8Array} chosen */
function describeSelection(chosen) {
  /** @type {number[]} */
  const members = [];
  chosen.forEach((is, row) => { if (is) members.push(row); });
  if (!members.length) return [make("h3", {}, "No rows match")];
  const names = members.slice(0, LISTED_ROWS).map(nameOf).sort().join(" · ") + (members.length > LISTED_ROWS ? " …" : "");
  const variables = columns.flatMap(({ name, role, numbers }) => (numbers && (role === "feature" || role === "label") ? [{ name, numbers }] : []));
  const largest = variables.map(({ name, numbers }) => ({ name, value: difference(numbers, chosen) }))
    .filter(({ value }) => Number.isFinite(value))
    .sort((a, b) => Math.abs(b.value) - Math.abs(a.value)).slice(0, LISTED_VARIABLES);
  const parts = [make("h3", {}, counted(members.length, "row") + " selected"), make("p", { className: "quiet names", title: names }, names)];
  if (largest.length) {
    parts.push(make("table", { className: "bars" }, ...largest.map(({ name, value }) => barRow(name, value, Math.abs(largest[0].value)))));
    parts.push(make("p", { className: "quiet" }, "Their mean minus that of all other rows, in standard deviations."));
  }
  const sample = Math.min(rows, ...variables.map(({ numbers }) => numbers.count));
  if (sample < rows) {
    const sampled = members.filter((row) => row < sample).length.toLocaleString("en");
    parts.push(make("p", { className: "quiet" }, `Most variables are held for a sample, which has ${sampled} of these rows.`));
  }
  return parts;
}

/** @param {string} name
 * @param {number} value
 * @param {number} limit The value of a full bar. */
function barRow(name, value, limit) {
  const bar = make("i", { className: value < 0 ? "falls" : "rises" });
  bar.style.width = `${(50 * Math.abs(value)) / limit}%`;
  return make("tr", {},
    make("th", {}, make("button", { className: "variable", value: name, title: `Colour by ${name}` }, name)),
    make("td", { className: "bar" }, bar),
    make("td", {}, (value <= -0.005 ? "−" : "+") + Math.abs(value).toFixed(2)));
}
