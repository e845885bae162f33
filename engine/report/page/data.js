// Unpacks the columns that pack.go wrote. Rows are in a random order, so a column that is
// shorter than the others holds a sample of them.

/**
 * @typedef {object} Block Where a column's entries lie in the payload.
 * @property {number} offset
 * @property {number} count
 * @property {1|2|4|8} width In bytes. 8 is a float, and the others are unsigned codes.
 *
 * @typedef {{min: number, max: number, low: number, high: number}} Spread
 * @typedef {{center: number, scale: number, start: number, step: number}} Coding
 * @typedef {Block & Spread & {coding?: Coding}} Numbers
 * @typedef {Block & {names: string[], legend: {code: number, color: number}[]}} Texts
 *
 * @typedef {object} Column It has numbers, texts or both.
 * @property {string} name
 * @property {"axis"|"pca"|"row"|"result"|"label"|"feature"} role
 * @property {string} [per] The column that divides this one.
 * @property {boolean} [categorical] Whether its texts give the colours.
 * @property {Numbers} [numbers]
 * @property {Texts} [texts]
 *
 * @typedef {object} Contents Columns are referred to by their index.
 * @property {number} rows
 * @property {Column[]} columns
 * @property {number} x
 * @property {number} y
 * @property {number} color −1 for none.
 * @property {number[]} paired The components in the grid of pairs.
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

/** @param {Numbers} numbers */
function valuesOf(numbers) {
  const entries = entriesOf(numbers);
  if (entries instanceof Float64Array) return entries;
  const values = new Float64Array(entries.length);
  if (entries.length < 256 ** numbers.width) return values.map((_, i) => decode(numbers, entries[i]));
  const table = new Float64Array(256 ** numbers.width).map((_, code) => decode(numbers, code));
  for (let i = 0; i < entries.length; i++) values[i] = table[entries[i]];
  return values;
}

/** One cell as text. A rounded number says so.
 * @param {Column} column
 * @param {number} row */
function cell({ texts, numbers }, row) {
  if (texts) return texts.names[entriesOf(texts)[row]];
  if (!numbers || row >= numbers.count) return "not in the sample";
  const entry = entriesOf(numbers)[row], value = decode(numbers, entry);
  if (Number.isNaN(value)) return "missing";
  if (!numbers.coding?.scale) return format(value, Number.isInteger(value) ? 15 : 6);
  const step = Math.abs(value - decode(numbers, entry > 1 ? entry - 1 : 2));
  return "≈ " + format(value, Math.min(digitsFor(value, step, 0) || 1, digitsFor(value, numbers.max - numbers.min, 5)));
}

/** @param {Column} column */
function titleOf({ name, per }) {
  return per ? `${name} per ${per}` : name;
}

/** The rows whose labels match a query. Alternatives are separated by |. Each matches a label that
 * is exactly it or, if there is none, the rows whose labels hold all its words.
 * @param {string} query */
function search(query) {
  const labels = columns.flatMap(({ texts }) => (texts ? [texts] : []));
  /** @param {(name: string) => boolean} test */
  const where = (test) => {
    const found = new Uint8Array(rows);
    for (const texts of labels) {
      const fits = texts.names.map((name) => test(name.toLowerCase()));
      entriesOf(texts).forEach((code, row) => { if (fits[code]) found[row] = 1; });
    }
    return found;
  };
  const chosen = new Uint8Array(rows);
  for (const phrase of query.toLowerCase().split("|").map((part) => part.trim()).filter(Boolean)) {
    const exact = where((name) => name === phrase);
    const parts = exact.includes(1) ? [exact] : phrase.split(/\s+/).map((word) => where((name) => name.includes(word)));
    for (let row = 0; row < rows; row++) if (parts.every((found) => found[row])) chosen[row] = 1;
  }
  return chosen;
}
