// The table of the selected rows, and the dialog with all values of one.

const ROWS_PER_PAGE = 10;

/** All rows, in the order of the input. */
const rowsInOrder = (() => {
  const keys = numberOfRow.map((number, row) => number * rows + row).sort();
  return Array.from(keys, (key) => key % rows);
})();

/** Sorts rows by a column. Rows without a value come last, and equal ones keep their order.
 * @param {number[]} members
 * @param {Column} column
 * @param {boolean} falling */
function sortedBy(members, { texts, numbers }, falling) {
  const keys = numbers ? valuesOf(numbers) : Float64Array.from(entriesOf(/** @type {Texts} */ (texts)), (code) => (texts?.names[code] ? code : NaN));
  const sign = falling ? -1 : 1, known = members.filter((row) => Number.isFinite(keys[row]));
  return known.sort((a, b) => sign * (keys[a] - keys[b])).concat(members.filter((row) => !Number.isFinite(keys[row])));
}

class RowTable {
  /** The rows of all pages, in their order.
   * @type {number[]} */
  members = [];
  /** @type {Column[]} */
  #shown = [];
  #first = 0;
  #handlers;

  /** @param {{sort: (column: Column) => void, point: (row: number) => void}} handlers Point gets −1 for no row. */
  constructor(handlers) {
    this.#handlers = handlers;
    byId("previous").onclick = () => this.#turnTo(this.#first - ROWS_PER_PAGE);
    byId("next").onclick = () => this.#turnTo(this.#first + ROWS_PER_PAGE);
  }

  /** @param {Uint8Array|null} chosen Null lists all rows.
   * @param {Column[]} plotted They are shown after the labels and results.
   * @param {Column|undefined} order
   * @param {boolean} falling */
  show(chosen, plotted, order, falling) {
    const members = chosen ? rowsInOrder.filter((row) => chosen[row]) : rowsInOrder;
    const labels = columns.filter(({ role }) => role === "label").slice(0, MOST_LABELS_SHOWN);
    this.members = order ? sortedBy(members, order, falling) : members;
    this.#shown = [...new Set([rowNumbers, ...labels, ...columns.filter(({ role }) => role === "result"), ...plotted, order ?? rowNumbers])];

    // The headers are made anew, so the one that was pressed must get the focus again.
    const focused = byId("rows-head").contains(document.activeElement);
    byId("rows-head").replaceChildren(...this.#shown.map((column) => make("th",
      { scope: "col", className: column.numbers ? "number" : "", ariaSort: column !== order ? null : falling ? "descending" : "ascending" },
      make("button", { title: titleOf(column), onclick: () => this.#handlers.sort(column) }, headingOf(column)[0]))));
    if (focused) /** @type {HTMLElement|null} */ (document.querySelector("#rows-head [aria-sort] button"))?.focus();

    byId("rows-title").textContent = chosen ? "Selected rows" : "All rows";
    this.#turnTo(0);
  }

  /** @param {number} first */
  #turnTo(first) {
    const count = this.members.length;
    if (first < 0 || (first > 0 && first >= count)) return;
    this.#first = first;
    const page = this.members.slice(first, first + ROWS_PER_PAGE);
    byId("rows-body").replaceChildren(...page.map((row) => this.#lineOf(row)));
    byId("rows-range").textContent = count ? `${(first + 1).toLocaleString("en")}–${(first + page.length).toLocaleString("en")} of ${count.toLocaleString("en")}` : "none";
    byId("previous").ariaDisabled = String(first === 0);
    byId("next").ariaDisabled = String(first + page.length === count);
  }

  /** @param {number} row */
  #lineOf(row) {
    const enter = () => this.#handlers.point(row), leave = () => this.#handlers.point(-1);
    const opener = make("button", { ariaLabel: `All values of ${nameOf(row)}`, onfocus: enter, onblur: leave }, cell(rowNumbers, row));
    const cells = this.#shown.slice(1).map((column) => make("td", { className: column.numbers ? "number" : "" }, cell(column, row)));
    return make("tr", { onpointerenter: enter, onpointerleave: leave, onclick: () => showValues(row) }, make("th", { scope: "row", className: "number" }, opener), ...cells);
  }
}

/** Opens the dialog with all that the page holds of a row.
 * @param {number} row */
function showValues(row) {
  const held = listedColumns().filter(({ numbers }) => !numbers || row < numbers.count);
  const absent = contents.features - held.filter(({ role }) => role === "feature").length;
  byId("values-title").textContent = nameOf(row);
  byId("values-caveat").textContent = absent ? `Left out: ${counted(absent, "variable")} that this page does not hold for this row.` : "";
  byId("values-body").replaceChildren(...held.map((column) => make("tr", {},
    make("th", { scope: "row" }, ...headingNodes(column)),
    make("td", {}, cell(column, row)))));
  /** @type {HTMLDialogElement} */ (byId("values")).showModal();
  byId("values").scrollTop = 0;
}

/** The columns that make up a row for a reader, in the order of a result file. */
function listedColumns() {
  return ["row", "label", "result", "weight", "axis", "pca", "feature"].flatMap((role) => columns.filter((column) => column.role === role));
}
