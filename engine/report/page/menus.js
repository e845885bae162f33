// The menus of columns, and the field that filters the menu of colours.

/** More matches are not listed; another word narrows them. */
const MOST_MATCHES = 100;

/** @param {string} id */
function control(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** Fills a menu with columns, under a heading for each role.
 * @param {string} id
 * @param {Column[]} offered */
function fillMenu(id, offered) {
  const headings = { result: "Results", label: "Labels", axis: "Components", pca: "PCA", feature: "Variables", weight: "Weights", row: "Input" };
  for (const [role, label] of Object.entries(headings)) {
    const options = offered.filter((column) => column.role === role).map((column) => new Option(titleOf(column), column.name));
    if (options.length) byId(id).append(make("optgroup", { label }, ...options));
  }
}

/** Lists, under the filter, the columns whose name or description holds all its words.
 * @param {Column[]} offered
 * @param {(column: Column) => void} pick */
function listenToFilter(offered, pick) {
  const field = control("filter"), list = byId("matches"), box = byId("finder");
  const titles = offered.map((column) => fold(titleOf(column)));
  /** @param {Column} column */
  const entryOf = (column) => make("button", {
    onclick: () => {
      field.focus();
      list.hidden = true;
      pick(column);
    },
  }, ...headingNodes(column));

  const listMatches = () => {
    const words = fold(field.value).split(" "), matches = offered.filter((_, i) => words.every((word) => titles[i].includes(word)));
    const rest = matches.length > MOST_MATCHES ? `${(matches.length - MOST_MATCHES).toLocaleString("en")} more` : "";
    list.replaceChildren(...matches.slice(0, MOST_MATCHES).map(entryOf), make("p", { className: "quiet" }, matches.length ? rest : "No variable matches"));
    list.hidden = false;
  };
  field.oninput = listMatches;
  field.onclick = listMatches;

  list.onmousedown = (event) => event.preventDefault(); // The field keeps the focus, so the list stays open until the click.
  box.addEventListener("focusout", ({ relatedTarget }) => {
    if (!box.contains(/** @type {Node|null} */ (relatedTarget))) list.hidden = true;
  });
  box.onkeydown = (event) => {
    if (list.hidden && event.key === "ArrowDown") listMatches();
    const stops = [field, ...list.querySelectorAll("button")], at = stops.indexOf(/** @type {HTMLButtonElement} */ (event.target));
    if (list.hidden) return;
    if (event.key === "ArrowDown") stops[at + 1]?.focus();
    else if (event.key === "ArrowUp") stops[at - 1]?.focus();
    else if (event.key === "Enter") stops[Math.max(1, at)]?.click();
    else if (event.key === "Escape") {
      field.focus();
      list.hidden = true;
    } else return;
    event.preventDefault();
    event.stopPropagation();
  };
}
