// Unpacks the columns that pack.go wrote. After the extremes, rows are in a random order, so a
// column that is shorter than the others holds a sample of them.

/**
 * @typedef {object} Block Where a column's entries lie in the payload.
 * @property {number} offset
 * @property {number} count
 * @property {1|2|4|8} width In bytes. 8 is a float, and the others are unsigned codes.
 *
 * @typedef {{min: number, max: number, low: number, high: number}} Spread
 * @typedef {{center: number, scale: number, start: number, step: number}} Coding
 * @typedef {{mean: number, deviation: number, weight: number}} Moments Of a variable, over all rows that have a value.
 * @typedef {Block & Spread & {coding?: Coding, moments?: Moments}} Numbers
 * @typedef {Block & {names: string[], legend: {code: number, color: number}[], ordered?: boolean, days?: number[]}} Texts See view.Categories. Dates have days, by code.
 * @typedef {{offset: number, perRow: number, valueBits: number, step: number}} Leaders See leaders.go.
 * @typedef {{ringCounts: Block, cornerCounts: Block, steps: Block, areaOfRow: Block, origin: number[], unit: number}} Outlines See ground.go.
 *
 * @typedef {object} Column It has numbers, texts or both.
 * @property {string} name
 * @property {"axis"|"pca"|"row"|"result"|"label"|"feature"|"ground"|"weight"} role
 * @property {string} [description]
 * @property {boolean} [unused] Whether it is a variable that took no part in the distances.
 * @property {boolean} [categorical] Whether its texts give the colours.
 * @property {Numbers} [numbers]
 * @property {Texts} [texts]
 *
 * @typedef {object} Contents
 * @property {number} rows
 * @property {number} extremes So many of the first rows were picked for being extreme or named.
 * @property {number} features How many the table has.
 * @property {Column[]} columns
 * @property {Leaders} [leaders]
 * @property {Outlines} [outlines]
 * @property {{x: string, y: string, color: string}} opening The columns that the page opens with.
 * @property {string[]} paired The components in the grid of pairs.
 * @property {string[]} [naming] The labels that name a row.
 * @property {{name: string, number: number}[]} [milestones] The root, tips and forks of a pseudotime, by row number.
 * @property {string} explain The command that compares rows in all variables, or "".
 * @property {number[]} ramp Colours, as 0xRRGGBB.
 * @property {number[]} lines The colours of trajectories.
 * @property {number} plain
 * @property {number} gray
 */

/** Reads the payload: its blocks, and after them the contents as JSON.
 * @param {HTMLElement} element */
async function unpack(element) {
  const text = atob(element.textContent ?? "");
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const source = new ReadableStream({ start: (stream) => { stream.enqueue(packed); stream.close(); } });
  const buffer = await new Response(source.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  const json = new Uint8Array(buffer, Number(element.dataset.contents));
  element.remove();
  return { buffer, contents: /** @type {Contents} */ (JSON.parse(new TextDecoder().decode(json))) };
}

const { buffer, contents } = await unpack(byId("payload"));
const { rows, columns } = contents;
const rowNumbers = /** @type {Column} */ (columns.find(({ role }) => role === "row"));
const numberOfRow = valuesOf(/** @type {Numbers} */ (rowNumbers.numbers));
const weightColumn = columns.find(({ role }) => role === "weight")?.numbers;
/** The weight of each row. */
const weights = weightColumn ? valuesOf(weightColumn) : new Float64Array(rows).fill(1);

/** @param {string|null|undefined} name */
function columnNamed(name) {
  return columns.find((column) => column.name === name);
}

/** @param {Block} block */
function entriesOf({ offset, count, width }) {
  const Type = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array, 8: Float64Array }[width];
  return new Type(buffer, offset, count);
}

/** The number that an entry stands for. Code 0 is a missing one.
 * @param {Numbers} numbers
 * @param {number} entry */
function decode({ coding, min, max, width }, entry) {
  if (!coding) return entry;
  if (entry === 0) return NaN;
  if (entry === 1) return min;
  if (entry === 256 ** width - 1) return max;
  const at = coding.start + (entry - 1) * coding.step;
  return coding.scale ? coding.center + coding.scale * Math.sinh(at) : at;
}

/** Returns what reads a row's value. For many rows, it decodes each code only once.
 * @param {Numbers} numbers
 * @param {number} count How many rows it will be asked for.
 * @returns {(row: number) => number} */
function readerOf(numbers, count) {
  const entries = entriesOf(numbers);
  if (count < 256 ** numbers.width) return (row) => decode(numbers, entries[row]);
  const table = new Float64Array(256 ** numbers.width).map((_, code) => decode(numbers, code));
  return (row) => table[entries[row]];
}

/** @param {Numbers} numbers */
function valuesOf(numbers) {
  const entries = entriesOf(numbers);
  if (entries instanceof Float64Array) return entries;
  const values = new Float64Array(entries.length), valueAt = readerOf(numbers, entries.length);
  for (let i = 0; i < values.length; i++) values[i] = valueAt(i);
  return values;
}

/** @param {Numbers} numbers */
function isRounded({ coding }) {
  return Boolean(coding?.scale);
}

/** How many significant digits of a rounded entry can be trusted.
 * @param {Numbers} numbers
 * @param {number} entry */
function digitsHeld(numbers, entry) {
  const value = decode(numbers, entry), step = Math.abs(value - decode(numbers, entry > 1 ? entry - 1 : 2));
  return Math.min(digitsFor(value, step, 0) || 1, digitsFor(value, numbers.max - numbers.min, 5));
}

/** What a column's empty cells are called. A feature has none, unless they were filled in for the map.
 * @param {Column} column */
function absenceOf({ role }) {
  return role === "feature" ? "missing (filled in)" : "missing";
}

/** One cell as text. A rounded number says so.
 * @param {Column} column
 * @param {number} row */
function cell(column, row) {
  const { texts, numbers } = column;
  if (texts) return texts.names[entriesOf(texts)[row]];
  if (!numbers || row >= numbers.count) return "not in the sample";
  const entry = entriesOf(numbers)[row], value = decode(numbers, entry);
  if (Number.isNaN(value)) return absenceOf(column);
  return isRounded(numbers) ? "≈ " + format(value, digitsHeld(numbers, entry)) : format(value, Number.isInteger(value) ? 15 : 6);
}

/** A column's name for reading, and the rest. A codebook's words come before the code that they explain.
 * @param {Column} column */
function headingOf({ name, role, description = "" }) {
  return description && (role === "feature" || role === "label") ? [description, name] : [name, description];
}

/** @param {Column} column */
function titleOf(column) {
  const [main, rest] = headingOf(column);
  return rest ? `${main} (${rest})` : main;
}

/** The heading as the contents of an element.
 * @param {Column} column */
function headingNodes(column) {
  const [main, rest] = headingOf(column);
  return rest ? [main, make("small", {}, rest)] : [main];
}
