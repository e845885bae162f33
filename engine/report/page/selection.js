// The panel that names the selected rows and lists what sets them apart.

const LISTED_VARIABLES = 10, LISTED_ROWS = 5, MOST_LABELS_SHOWN = 8;
/** A command that lists more rows would be too long for Windows. */
const MOST_ROWS_IN_COMMAND = 4000;

const namingLabels = (contents.naming ?? []).flatMap((name) => columnNamed(name) ?? []);
const totalWeight = weights.reduce((sum, weight) => sum + weight, 0);

/** @param {number} row */
function nameOf(row) {
  const name = namingLabels.map((column) => cell(column, row)).join(" ").trim();
  if (name && namingLabels.some(({ numbers }) => !numbers)) return name;
  return `row ${cell(rowNumbers, row)}` + (name && ` (${name})`); // Numbers alone, such as a year, make no name.
}

/** Rows that are in both selections count for the smaller one, so that a part can be compared with its whole.
 * @param {Uint8Array} chosen
 * @param {Uint8Array} kept */
function separate(chosen, kept) {
  if (membersOf(chosen).length <= membersOf(kept).length) return [chosen, kept.map((is, row) => is & ~chosen[row])];
  return [chosen.map((is, row) => is & ~kept[row]), kept];
}

/** @param {Selected} selected
 * @param {Selected|null} kept */
function describeSelection(selected, kept) {
  const members = rowsInOrder.filter((row) => selected.rows[row]);
  if (!members.length) return [make("h3", {}, "No rows match")];
  const names = members.slice(0, LISTED_ROWS).map(nameOf).join(" · ") + (members.length > LISTED_ROWS ? " …" : "");
  const share = members.reduce((sum, row) => sum + weights[row], 0) / totalWeight;
  /** @type {HTMLElement[]} */
  const parts = [
    make("h3", {}, selected.name),
    make("p", { className: "count" }, `${counted(members.length, "row")} selected · ${format(100 * share, 3)}%${weightColumn ? " of the weight" : ""}`),
    make("p", { className: "quiet names", title: names, hidden: names === selected.name }, names),
  ];
  const [chosen, against] = kept ? separate(selected.rows, kept.rows) : [selected.rows, null];
  if (against && !against.includes(1)) return [...parts, make("p", { className: "caveat" }, "These are the kept rows. Select others to compare with them.")];

  const { differences, caveats } = compare(chosen, against), largest = differences.slice(0, LISTED_VARIABLES);
  if (caveats.length) parts.push(make("p", { className: "caveat" }, caveats.join(" "), ...offerCommand(chosen, against)));
  if (largest.length) {
    const labels = largest.some(({ column }) => column.unused) ? " Those in italics took no part in the distances." : "";
    const shared = kept && members.some((row) => kept.rows[row]) ? " Rows in both count for the smaller selection." : "";
    parts.push(make("table", { className: "bars" }, ...largest.map(({ column, value }) => barRow(column, value, Math.abs(largest[0].value)))));
    parts.push(make("p", { className: "quiet" }, `Their mean minus that of ${kept ? "the kept rows" : "all other rows"}, in standard deviations.${shared}${labels}`));
  }
  return parts;
}

/** The command that makes the comparison on the whole table, ready to copy.
 * @param {Uint8Array} chosen
 * @param {Uint8Array|null} against */
function offerCommand(chosen, against) {
  const members = [chosen, against].map(membersOf);
  if (members[0].length + members[1].length > MOST_ROWS_IN_COMMAND) return [];
  const sides = members.map((side) => Float64Array.from(side, (row) => numberOfRow[row]).sort());
  const tests = ["--group", "--against"].flatMap((option, k) => (sides[k].length ? `${option} "${rowNumbers.name}=${sides[k].join("|")}"` : []));
  const value = [contents.explain || "diffmap explain MODEL.dmap", ...tests].join(" ");
  const field = Object.assign(document.createElement("textarea"), { value, rows: 2, readOnly: true, ariaLabel: "The command" });
  field.onfocus = () => field.select();
  return [make("span", {}, " This command gives the true list:", field)];
}

/** @param {Column} column
 * @param {number} value
 * @param {number} limit The value of a full bar. */
function barRow(column, value, limit) {
  const bar = make("i", { className: value < 0 ? "falls" : "rises" }), { name, unused } = column;
  bar.style.width = `${(50 * Math.abs(value)) / limit}%`;
  return make("tr", {},
    make("th", {}, make("button", { className: unused ? "variable label" : "variable", value: name, title: `Colour by ${name}` }, ...headingNodes(column))),
    make("td", { className: "bar" }, bar),
    make("td", {}, (value <= -0.005 ? "−" : "+") + Math.abs(value).toFixed(2)));
}
