// Elements and numbers for reading. All text enters the page as text nodes, never as markup.

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node|string)[]} children */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {number} value
 * @param {number} digits Significant ones, at most. */
function format(value, digits) {
  const rounded = Number(value.toPrecision(digits)), size = Math.abs(rounded);
  const text = size !== 0 && (size < 1e-5 || size >= 1e15) ? rounded.toExponential() : String(rounded);
  return text.replace("e+", "e").replaceAll("-", "−");
}

/** The digits that a value needs to show so many of a range, which may be narrow and far from 0.
 * @param {number} value
 * @param {number} range
 * @param {number} digits */
function digitsFor(value, range, digits) {
  return Math.min(15, digits + Math.max(0, Math.ceil(Math.log10(Math.abs(value) / range)) || 0));
}

/** @param {number} n
 * @param {string} noun */
function counted(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/** At most about so many round values from low to high.
 * @param {number} low
 * @param {number} high
 * @param {number} most */
function ticks(low, high, most) {
  const rough = (high - low) / most, unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}
