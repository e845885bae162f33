// Turns a column into a colour for each row. legend.js says what the colours mean.

/**
 * @typedef {object} Ink How the rows are painted.
 * @property {Column|undefined} column It gives the colours.
 * @property {Uint32Array} colors By row. It is shorter than the rows if the column is held for a sample.
 * @property {Uint8Array|null} chosen If there is a selection, the other rows fade.
 * @property {Uint8Array|null} kept The selection that was kept for a comparison.
 * @property {number} uncolored For selected rows to which the column gives no colour.
 * @property {Theme} theme
 * @property {Palette} [palette] If the colours stand for categories.
 * @property {Float64Array} [values] If they stand for numbers.
 * @property {(value: number) => number} colorOfValue
 *
 * @typedef {{byCode: Uint32Array, listed: number[]}} Palette The colour of each category, and the codes in its legend.
 */

/** @param {number} color */
function css(color) {
  return "#" + color.toString(16).padStart(6, "0");
}

/** @param {number[]} ramp
 * @param {number} share From 0 to 1, or beyond for the ends. */
function colorAlong(ramp, share) {
  return ramp[Math.round(Math.min(Math.max(share, 0), 1) * (ramp.length - 1))];
}

/** Selected categories without a colour take over those of categories that are not selected, if there are enough.
 * @param {Texts} texts
 * @param {Uint8Array|null} chosen
 * @param {Theme} theme
 * @returns {Palette} */
function paletteOf(texts, chosen, theme) {
  const { names, legend, ordered } = texts, byCode = new Uint32Array(names.length).fill(theme.gray), listed = legend.map(({ code }) => code);
  const first = listed[0], last = listed[listed.length - 1];
  for (let code = first; ordered && code <= last; code++) byCode[code] = theme.adapt(colorAlong(contents.ramp, (code - first) / (last - first)));
  for (const { code, color } of legend) byCode[code] = theme.adapt(color);
  if (!chosen || ordered) return { byCode, listed };

  const selected = new Set(entriesOf(texts).filter((_, row) => chosen[row]));
  const needy = [...selected].filter((code) => byCode[code] === theme.gray && names[code]), spare = listed.filter((code) => !selected.has(code));
  if (needy.length > spare.length) return { byCode, listed };
  needy.sort((a, b) => a - b).forEach((code, i) => {
    [byCode[code], byCode[spare[i]]] = [byCode[spare[i]], theme.gray];
    listed[listed.indexOf(spare[i])] = code;
  });
  return { byCode, listed: listed.sort((a, b) => a - b) };
}

/** @param {Column|undefined} column
 * @param {{chosen: Uint8Array|null, kept: Uint8Array|null}} selections
 * @param {Theme} theme
 * @param {Ink} [before] If it has the same numbers and theme, its colours serve again.
 * @returns {Ink} */
function inkOf(column, { chosen, kept }, theme, before) {
  const { low, high } = column?.numbers ?? { low: 0, high: 0 }, ramp = contents.ramp.map(theme.adapt);
  /** @param {number} value */
  const colorOfValue = (value) => (Number.isNaN(value) ? theme.gray : colorAlong(ramp, high > low ? (value - low) / (high - low) : 0.5));
  /** @type {Ink} */
  const ink = { column, chosen, kept, theme, colorOfValue, uncolored: theme.gray, colors: new Uint32Array(rows).fill(theme.adapt(contents.plain)) };
  if (column?.categorical && column.texts) {
    const { byCode } = (ink.palette = paletteOf(column.texts, chosen, theme));
    ink.colors = new Uint32Array(entriesOf(column.texts)).map((code) => byCode[code]);
  } else if (before?.values && before.column === column && before.theme === theme) {
    [ink.values, ink.colors] = [before.values, before.colors];
  } else if (column?.numbers) {
    const values = (ink.values = valuesOf(column.numbers));
    ink.colors = new Uint32Array(values.length).map((_, row) => colorOfValue(values[row]));
  }
  if (chosen?.some((is, row) => is && !isColored(ink, row))) ink.uncolored = theme.standout;
  return ink;
}

/** Whether the column gives a row a colour: the page holds its value, which is not missing or in a grey category.
 * @param {Ink} ink
 * @param {number} row */
function isColored({ colors, theme }, row) {
  return row < colors.length && colors[row] !== theme.gray;
}
