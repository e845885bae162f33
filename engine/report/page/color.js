// Turns a column into a colour for each row, and a legend.

/** @param {number} color */
function css(color) {
  return "#" + color.toString(16).padStart(6, "0");
}

/** The colours of the rows that have the column, which may be a sample.
 * @param {Column|undefined} column */
function colorsOf(column) {
  if (column?.categorical && column.texts) {
    const byCode = new Uint32Array(column.texts.names.length).fill(contents.gray);
    for (const { code, color } of column.texts.legend) byCode[code] = color;
    return new Uint32Array(entriesOf(column.texts)).map((code) => byCode[code]);
  }
  if (!column?.numbers) return new Uint32Array(rows).fill(contents.plain);
  const { low, high } = column.numbers, { ramp, gray } = contents, values = valuesOf(column.numbers);
  return new Uint32Array(values.length).map((_, row) => {
    if (Number.isNaN(values[row])) return gray;
    const share = high > low ? (values[row] - low) / (high - low) : 0.5;
    return ramp[Math.round(Math.min(Math.max(share, 0), 1) * (ramp.length - 1))];
  });
}

/** @param {number} color */
function swatch(color) {
  const dot = make("i", { className: "swatch" });
  dot.style.background = css(color);
  return dot;
}

/** @param {Column|undefined} column
 * @param {(chosen: Uint8Array) => void} choose Gets the rows of a category that is clicked. */
function legendOf(column, choose) {
  if (column?.categorical && column.texts) return categoryLegend(column.texts, choose);
  return column?.numbers ? rampLegend(column, column.numbers) : [];
}

/** @param {Texts} texts
 * @param {(chosen: Uint8Array) => void} choose */
function categoryLegend(texts, choose) {
  /** @param {string} name
   * @param {number} color
   * @param {(code: number) => boolean} holds */
  const entry = (name, color, holds) => make("button", {
    title: name,
    onclick: () => choose(Uint8Array.from(entriesOf(texts), (code) => Number(holds(code)))),
  }, swatch(color), name);
  const entries = texts.legend.map(({ code, color }) => entry(texts.names[code], color, (other) => other === code));
  const others = texts.names.length - entries.length, colored = new Set(texts.legend.map(({ code }) => code));
  if (others > 0) {
    const name = others === 1 && texts.names.includes("") ? "missing" : `${others.toLocaleString("en")} more`;
    entries.push(entry(name, contents.gray, (code) => !colored.has(code)));
  }
  return entries;
}

/** @param {Column} column
 * @param {Numbers} numbers */
function rampLegend(column, numbers) {
  const { min, max, low, high, count } = numbers;
  const bar = make("i", { className: "ramp" });
  bar.style.background = `linear-gradient(to right, ${contents.ramp.map(css)})`;
  /** @param {number} value */
  const end = (value) => format(Math.abs(value) < (high - low) / 1000 ? 0 : value, digitsFor(value, high - low, 3));
  const parts = [
    make("b", {}, titleOf(column)),
    make("span", {}, (min < low ? "≤ " : "") + end(low), bar, (max > high ? "≥ " : "") + end(high)),
  ];
  if (valuesOf(numbers).includes(NaN)) parts.push(make("span", {}, swatch(contents.gray), "missing"));
  if (count < rows) parts.push(make("span", { className: "quiet" }, `on a sample of ${counted(count, "row")}`));
  return parts;
}
