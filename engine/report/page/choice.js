// A selection is kept as the way in which it was made, such as a search or an outline. That is
// short enough for the address, and gives the same rows in any window.

/**
 * @typedef {"search"|"category"|"row"|"spot"|"region"} ChoiceKind
 * @typedef {[ChoiceKind, ...string[]]} Choice A kind, and the arguments of its rule.
 */

/** A lasso keeps about so many corners. */
const MOST_CORNERS = 80;

/** Each rule returns the chosen rows, or null if its arguments make no sense on this page.
 * @type {Record<ChoiceKind, (...args: string[]) => Uint8Array|null>} */
const CHOICE_RULES = {
  search,

  /** Without a text, the categories that have no colour of their own. */
  category(name, text) {
    const texts = columnNamed(name)?.texts;
    if (!texts) return null;
    const { byCode } = paletteOf(texts, null, LIGHT);
    const wanted = texts.names.map((other, code) => (text === undefined ? byCode[code] === LIGHT.gray : other === text));
    return Uint8Array.from(entriesOf(texts), (code) => Number(wanted[code]));
  },

  row: (number) => Uint8Array.from(numberOfRow, (other) => Number(other === Number(number))),

  spot(xName, yName, number) {
    const plane = planeNamed(xName, yName), row = numberOfRow.indexOf(Number(number));
    if (!plane || row < 0) return null;
    const chosen = new Uint8Array(rows);
    for (const other of rowsOnSpot(...plane, row)) chosen[other] = 1;
    return chosen;
  },

  region(xName, yName, corners = "") {
    const plane = planeNamed(xName, yName);
    if (!plane) return null;
    const ring = Float64Array.from(corners.split("_"), Number), [xs, ys] = plane, [across, up] = boundsOf([ring]);
    return new Uint8Array(rows).map((_, row) => {
      const x = xs[row], y = ys[row];
      return Number(x >= across[0] && x <= across[1] && y >= up[0] && y <= up[1] && encloses(ring, x, y));
    });
  },
};

/** @typedef {{name: string, rows: Uint8Array}} Selected The rows of a choice, and what to call them. */

/** @param {Choice|null} choice
 * @returns {Selected|null} */
function selectedBy(choice) {
  if (!choice) return null;
  const [kind, ...args] = choice, chosen = CHOICE_RULES[kind](...args), [first, second] = args;
  if (!chosen) return null;
  const names = {
    search: () => `Search: ${first}`,
    category: () => `${first} ${second ?? "without a colour"}`,
    row: () => (chosen.includes(1) ? nameOf(chosen.indexOf(1)) : `row ${first}`),
    spot: () => "One spot",
    region: () => (columnNamed(first)?.role === "ground" ? "A region on the ground" : `A region of ${first} and ${second}`),
  };
  return { name: names[kind](), rows: chosen };
}

/** @param {string} xName
 * @param {string} yName
 * @returns {[Float64Array, Float64Array]|undefined} */
function planeNamed(xName, yName) {
  const x = columnNamed(xName)?.numbers, y = columnNamed(yName)?.numbers;
  return x && y && [valuesOf(x), valuesOf(y)];
}

/** The rows that lie exactly where one does, itself included.
 * @param {Float64Array} xs
 * @param {Float64Array} ys
 * @param {number} row */
function rowsOnSpot(xs, ys, row) {
  const found = [];
  for (let other = 0; other < rows; other++) {
    if (xs[other] === xs[row] && ys[other] === ys[row]) found.push(other);
  }
  return found;
}

/** Whether a ray from a point crosses a ring an odd number of times.
 * @param {Float64Array} ring The x and y of each corner in turn.
 * @param {number} x
 * @param {number} y */
function encloses(ring, x, y) {
  let inside = false;
  for (let from = ring.length - 2, to = 0; to < ring.length; from = to, to += 2) {
    const x0 = ring[from], y0 = ring[from + 1], x1 = ring[to], y1 = ring[to + 1];
    if (y0 > y !== y1 > y && x < x0 + ((y - y0) / (y1 - y0)) * (x1 - x0)) inside = !inside;
  }
  return inside;
}

/** @param {Float64Array[]} rings
 * @returns {Limits} */
function boundsOf(rings) {
  /** @type {Limits} */
  const bounds = [[Infinity, -Infinity], [Infinity, -Infinity]];
  for (const ring of rings) {
    for (let i = 0; i < ring.length; i++) {
      const interval = bounds[i % 2];
      interval[0] = Math.min(interval[0], ring[i]);
      interval[1] = Math.max(interval[1], ring[i]);
    }
  }
  return bounds;
}

/** @param {Scatter} scatter
 * @param {Point[]} outline
 * @returns {Choice} */
function regionChoice(scatter, outline) {
  const { x, y, width, height } = scatter, stride = Math.ceil(outline.length / MOST_CORNERS);
  const corners = outline.filter((_, i) => i % stride === 0).flatMap(([left, top]) => [
    addressNumber(x.low + (left / width) * (x.high - x.low), x),
    addressNumber(y.high - (top / height) * (y.high - y.low), y),
  ]);
  return ["region", x.name, y.name, corners.join("_")];
}

/** @param {Scatter} scatter
 * @param {number} row
 * @returns {Choice} */
function spotChoice({ x, y }, row) {
  const number = String(numberOfRow[row]);
  return rowsOnSpot(x.values, y.values, row).length > 1 ? ["spot", x.name, y.name, number] : ["row", number];
}

/** @param {Uint8Array|null} chosen */
function membersOf(chosen) {
  /** @type {number[]} */
  const members = [];
  chosen?.forEach((is, row) => { if (is) members.push(row); });
  return members;
}
