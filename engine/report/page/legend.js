// What the colours mean, as data and on the page. download.js draws the same in a picture.

/**
 * @typedef {{name: string, color: number, line?: boolean, choice?: Choice}} KeyEntry
 *
 * @typedef {object} Ramp
 * @property {string} low
 * @property {string} high
 * @property {number[]} colors
 * @property {{text: string, share: number}[]} ticks Each lies a share of the way from low to high.
 *
 * @typedef {object} Key
 * @property {string} title
 * @property {KeyEntry[]} entries
 * @property {Ramp} [ramp]
 * @property {string} [remark]
 */

/** In CSS pixels, as in style.css. */
const RAMP_WIDTH = 160;

/** @param {Ink} ink
 * @param {Trajectory[]} trajectories Those that are drawn.
 * @returns {Key} */
function keyOf(ink, trajectories) {
  const { column, palette, values, kept, theme } = ink;
  /** @type {Key} */
  let key = { title: "", entries: [] };
  if (column && palette) key = categoryKey(column, palette, ink);
  if (column && values) key = rampKey(column, values, ink);
  if (kept) key.entries.push({ name: "kept", color: theme.kept });
  if (areBold(trajectories)) key.entries.push(...trajectories.map((trajectory, i) => ({ name: trajectory.name, color: lineColor(trajectory, i, ink), line: true })));
  return key;
}

/** @param {Column} column
 * @param {Palette} palette
 * @param {Ink} ink
 * @returns {Key} */
function categoryKey(column, { byCode, listed }, { theme, uncolored }) {
  const { names } = /** @type {Texts} */ (column.texts), gray = names.filter((_, code) => byCode[code] === theme.gray);
  /** @type {KeyEntry[]} */
  const entries = listed.map((code) => ({ name: names[code], color: byCode[code], choice: ["category", column.name, names[code]] }));
  if (gray.length) {
    const name = gray.length === 1 && gray[0] === "" ? "missing" : `${gray.length.toLocaleString("en")} more`;
    entries.push({ name, color: uncolored, choice: ["category", column.name] });
  }
  return { title: titleOf(column), entries };
}

/** @param {Column} column
 * @param {Float64Array} values
 * @param {Ink} ink
 * @returns {Key} */
function rampKey(column, values, { theme, uncolored }) {
  const { min, max, low, high, count } = /** @type {Numbers} */ (column.numbers);
  /** @param {number} value */
  const end = (value) => format(Math.abs(value) < (high - low) / 1000 ? 0 : value, digitsFor(value, high - low, 3));
  const ramp = { low: (min < low ? "≤ " : "") + end(low), high: (max > high ? "≥ " : "") + end(high), colors: contents.ramp.map(theme.adapt), ticks: rampTicks(low, high) };
  const absences = [values.includes(NaN) && absenceOf(column), count < rows && uncolored !== theme.gray && "selected, but not in the sample"].filter(Boolean);
  return {
    title: titleOf(column), ramp,
    entries: absences.length ? [{ name: absences.join("; or "), color: uncolored }] : [],
    remark: count < rows ? `on a sample of ${counted(count, "row")}` : undefined,
  };
}

/** As many round values as have room under a ramp.
 * @param {number} low
 * @param {number} high
 * @returns {Ramp["ticks"]} */
function rampTicks(low, high, most = 6) {
  const found = (high > low ? ticks(low, high, most) : []).map((value) => ({ text: format(value, 13), share: (value - low) / (high - low) }));
  const crowded = found.length > 1 && found.some(({ text }) => widthOf(text) + 6 > RAMP_WIDTH * (found[1].share - found[0].share));
  return crowded ? rampTicks(low, high, most / 2) : found;
}

/** @param {number} color */
function swatch(color, line = false) {
  const dot = make("i", { className: line ? "swatch line" : "swatch" });
  dot.style.background = css(color);
  return dot;
}

/** @param {Key} key
 * @param {(choice: Choice) => void} choose Gets a category that is clicked. */
function showLegend({ title, ramp, entries, remark }, choose) {
  const legend = byId("legend"), parts = [make("b", {}, title)];
  if (ramp) {
    const bar = make("span", { className: "ramp" });
    bar.style.background = `linear-gradient(to right, ${ramp.colors.map(css)})`;
    for (const { text, share } of ramp.ticks) bar.appendChild(make("small", {}, text)).style.left = `${100 * share}%`;
    parts.push(make("span", { className: "scale" }, ramp.low, bar, ramp.high));
  }
  for (const { name, color, line, choice } of entries) {
    parts.push(choice ? make("button", { title: name, onclick: () => choose(choice) }, swatch(color), name) : make("span", {}, swatch(color, line), name));
  }
  if (remark) parts.push(make("span", { className: "quiet" }, remark));

  // The entries are made anew, so the one that was pressed must get the focus again.
  const pressed = legend.querySelector(":focus")?.textContent;
  legend.replaceChildren(...parts);
  if (pressed) (parts.find((part) => part.title === pressed) ?? parts[parts.length - 1]).focus({ preventScroll: true });
}

/** Gives each portrait the colour that its group has when the map is coloured by its column.
 * @param {Theme} theme */
function colorPortraits(theme) {
  for (const button of /** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll(".portrayed"))) {
    const texts = columnNamed(button.dataset.column)?.texts;
    if (texts) button.firstChild?.replaceWith(swatch(paletteOf(texts, null, theme).byCode[texts.names.indexOf(button.value)]));
  }
}
