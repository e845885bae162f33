// The view lives after the # of the address, so a reload, Back or a sent link keeps it. Controls
// change the address, and the page then shows what the address says. What it leaves out is as the
// page opened.

/** Browsers limit how often the address may change, so a pan is noted once it has rested for so many milliseconds. */
const REST_TIME = 200;

class Address {
  #fields = new URLSearchParams(location.hash.slice(1));
  #resting = 0;
  #show;

  /** @param {() => void} show Called whenever the view has become another. */
  constructor(show) {
    this.#show = show;
    addEventListener("popstate", () => {
      clearTimeout(this.#resting);
      this.#fields = new URLSearchParams(location.hash.slice(1));
      show();
    });
  }

  /** @param {string} key */
  get(key) {
    return this.#fields.get(key);
  }

  /** @param {"select"|"kept"} key
   * @returns {Choice|null} */
  choice(key) {
    const [kind, ...args] = this.#fields.getAll(key);
    return Object.hasOwn(CHOICE_RULES, kind) && args.length ? [/** @type {ChoiceKind} */ (kind), ...args] : null;
  }

  /** Goes on to another view, from which Back returns, or else replaces the present one.
   * @param {Record<string, string|string[]|null>} changes Null removes a field. */
  go(changes, replace = false) {
    this.#write("replaceState");
    const before = String(this.#fields);
    this.#set(changes);
    if (String(this.#fields) !== before) this.#write(replace ? "replaceState" : "pushState");
    this.#show();
  }

  /** Notes what the page shows already.
   * @param {Record<string, string|null>} changes */
  note(changes) {
    this.#set(changes);
    clearTimeout(this.#resting);
    this.#resting = setTimeout(() => this.#write("replaceState"), REST_TIME);
  }

  /** @param {Record<string, string|string[]|null>} changes */
  #set(changes) {
    for (const [key, values] of Object.entries(changes)) {
      this.#fields.delete(key);
      for (const value of [values ?? []].flat()) this.#fields.append(key, value);
    }
  }

  /** @param {"pushState"|"replaceState"} method */
  #write(method) {
    clearTimeout(this.#resting);
    const url = Object.assign(new URL(location.href), { hash: String(this.#fields) });
    if (url.href !== location.href) history[method](null, "", url);
  }
}

/** A value with enough digits to place it well within a pixel of an axis.
 * @param {number} value
 * @param {Axis} axis */
function addressNumber(value, { low, high }) {
  return String(Number(value.toPrecision(digitsFor(value, high - low, 5))));
}

/** @param {Scatter} scatter */
function limitsText({ x, y }) {
  return [x, y].flatMap((axis) => [addressNumber(axis.low, axis), addressNumber(axis.high, axis)]).join("_");
}

/** @param {string|null} text
 * @returns {Limits|null} */
function parseLimits(text) {
  const [left, right, bottom, top] = (text ?? "").split("_").map(Number);
  const valid = [right - left, top - bottom].every((span) => span > 0 && Number.isFinite(span));
  return valid ? [[left, right], [bottom, top]] : null;
}
