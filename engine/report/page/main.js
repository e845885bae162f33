// Joins the controls, the plots and the selection. Controls change the address, and show() then
// brings the page into line with it.

const THUMBNAIL_ROWS = 25000;

/** Whether rows share a column's texts, so that it makes groups.
 * @param {Column} column */
const repeats = ({ texts }) => texts && texts.names.length < rows;
/** @param {Column} column */
const complete = ({ numbers }) => numbers?.count === rows;
/** @param {Column} column */
const orders = (column) => column.texts || complete(column);

const listed = listedColumns();
const [firstX, firstY] = [contents.opening.x, contents.opening.y].map((name) => listed.find((column) => column.name === name && column.numbers) ?? rowNumbers);
const firstColor = columnNamed(contents.opening.color);
const timeLike = listed.find(({ texts }) => texts?.days) ?? listed.find((column) => orders(column) && /year|jahr|date|time|wave/i.test(column.name));
/** What each menu offers, and opens with.
 * @type {Record<string, {offered: Column[], opening?: Column}>} */
const menus = {
  x: { offered: listed.filter(complete), opening: firstX },
  y: { offered: listed.filter(complete), opening: firstY },
  color: { offered: listed.filter((column) => column.numbers || repeats(column) || rows < 100 || column === firstColor), opening: firstColor },
  group: { offered: listed.filter(repeats) },
  order: { offered: listed.filter(orders), opening: timeLike ?? firstX },
};

/** The column that a menu shows, if any.
 * @param {string} id
 * @returns {Column|undefined} */
function picked(id) {
  const { offered, opening } = menus[id], name = address.get(id);
  return name === "" && id === "color" ? undefined : offered.find((column) => column.name === name) ?? opening;
}

const address = new Address(show);
const map = new Scatter(byId("map"), firstX, firstY);
const [pc1, pc2] = columns.filter(({ role }) => role === "pca"), [east, north] = columns.filter(({ role }) => role === "ground");
const ground = north && new Ground(byId("ground"), east, north);
/** The plots that a downloaded picture shows. */
const mainPlots = ground ? [map, ground] : [map];
const scatters = pc2 ? [...mainPlots, Object.assign(new Scatter(byId("pca"), pc1, pc2), { labelled: false })] : mainPlots;
const table = new RowTable({
  sort: ({ name }) => address.go({ sort: name, falling: address.get("sort") === name && !address.get("falling") ? "1" : null }, true),
  point: (row) => scatters.forEach((scatter) => scatter.mark(row)),
});
let ink = map.ink;
/** @type {Trajectory[]} */
let trajectories = [];
/** The present selection, and the one that was kept to compare it with.
 * @type {Record<"select"|"kept", Selected|null>} */
const selections = { select: null, kept: null };
/** The limits of the plots before a search moved them, until they are moved in another way.
 * @type {Record<string, string|null>|null} */
let beforeSearch = null;

/** What each part of the page was last made from.
 * @type {Map<string, unknown[]>} */
const madeFrom = new Map();

/** Reports whether a part of the page has other inputs than the last time it was asked about.
 * @param {string} part
 * @param {unknown[]} inputs */
function outdated(part, ...inputs) {
  const same = madeFrom.get(part)?.every((input, i) => input === inputs[i]);
  madeFrom.set(part, inputs);
  return !same;
}

function show() {
  const color = picked("color"), group = picked("group"), order = picked("order");
  const axes = ["x", "y"].map((id) => /** @type {Column} */ (picked(id))), theme = screenTheme();
  for (const id of Object.keys(menus)) control(id).value = picked(id)?.name ?? "";
  control("order").disabled = !group;

  if (axes.some((column, k) => column !== map.columns[k])) map.plot(axes);
  for (const scatter of scatters) {
    if (!outdated(scatter.id, address.get(scatter.id), scatter.x)) continue;
    scatter.frame(parseLimits(address.get(scatter.id)));
    beforeSearch = null;
  }
  for (const key of /** @type {const} */ (["select", "kept"])) {
    if (outdated(key, JSON.stringify(address.choice(key)))) selections[key] = selectedBy(address.choice(key));
  }
  const { select, kept } = selections;
  if (outdated("panel", select, kept)) showSelection(select, kept);
  if (outdated("portraits", theme)) colorPortraits(theme);
  if (outdated("colors", color, theme, select, kept)) ink = inkOf(color, { chosen: select?.rows ?? null, kept: kept?.rows ?? null }, theme, ink);
  if (outdated("trajectories", group, order)) trajectories = group?.texts && order ? trajectoriesOf(group.texts, order) : [];
  if (outdated("plots", ink, trajectories)) repaint();
  if (outdated("table", ink.chosen, color, ...axes, address.get("sort"), address.get("falling"))) {
    table.show(ink.chosen, color ? [color, ...axes] : axes, columnNamed(address.get("sort")), Boolean(address.get("falling")));
    byId("csv-caveat").textContent = csvCaveat(table.members);
  }
}

/** @param {Selected|null} selected
 * @param {Selected|null} kept */
function showSelection(selected, kept) {
  const [kind, query] = address.choice("select") ?? [], typed = kind === "search" ? query : "";
  if (control("search").value.trim() !== typed) control("search").value = typed ?? "";
  byId("selection").replaceChildren(...(selected ? describeSelection(selected, kept) : []));
  byId("actions").hidden = !selected;
  byId("keep").hidden = !selected?.rows.includes(1);
  byId("kept").hidden = !kept;
  byId("kept-name").textContent = kept && `Kept: ${kept.name} (${counted(membersOf(kept.rows).length, "row")}).${selected ? "" : " Now select the rows to compare with these."}`;
}

/** Brings the map into view and gives it the focus, after a control that lies elsewhere or has gone. */
function returnToMap() {
  if (byId("explore").getBoundingClientRect().top < 0) byId("explore").scrollIntoView();
  map.overlay.focus();
}

/** Goes to a selection that was not made on a plot, and so may have to be brought into view.
 * @param {Record<string, string|string[]|null>} changes */
function choose(changes, replace = false) {
  address.go(changes, replace);
  const members = membersOf(ink.chosen);
  for (const scatter of scatters) scatter.reveal(members);
}

function repaint() {
  const { wanted, shown } = trajectoriesToShow(trajectories, ink.chosen);
  const key = shown.length && areBold(shown) ? "A trajectory runs from its ring to its dot. It is dotted across a gap, and a disc marks where it stays on one spot." : "";
  byId("lines").textContent = shown.length < wanted ? `${shown.length} of ${wanted} trajectories are drawn; search for others.` : key;
  for (const scatter of scatters) Object.assign(scatter, { ink, trajectories: scatter instanceof Ground ? [] : shown }).redraw();
  for (const draw of thumbnails) draw();
  showLegend(keyOf(ink, shown), (category) => choose({ select: category }));
  hover(map, -1); // A finger never leaves a plot, as a pointer does, so its ring would stay.
}

/** @param {Scatter} scatter The one under the pointer.
 * @param {number} row
 * @param {MouseEvent} [event] */
function hover(scatter, row, event) {
  const group = picked("group")?.texts, tip = byId("tip");
  const through = row >= 0 && group ? trajectories[entriesOf(group)[row]] : undefined;
  const drawnAlready = !through || (areBold(map.trajectories) && map.trajectories.includes(through));
  for (const other of scatters) other.mark(row, drawnAlready || other instanceof Ground ? [] : [through]);
  tip.hidden = row < 0;
  if (row < 0 || !event) return;
  const labels = columns.filter(({ role }) => role === "label").slice(0, MOST_LABELS_SHOWN);
  const named = labels.some(({ numbers }) => !numbers), results = columns.filter(({ role }) => role === "result");
  const shown = new Set([named ? undefined : rowNumbers, ...labels, ...results, picked("color"), ...map.columns].filter((column) => column !== undefined));
  tip.replaceChildren(...[...shown].flatMap((column) => [make("dt", {}, titleOf(column)), make("dd", {}, cell(column, row))]));
  const others = rowsOnSpot(scatter.x.values, scatter.y.values, row).length - 1;
  if (others > 0) tip.append(make("dt", { className: "others" }, `${counted(others, "more row")} on this spot; click to list all`));
  /** @type {(at: number, size: number, room: number) => string} */
  const beside = (at, size, room) => `${Math.max(0, at + size + 32 > room ? at - size - 16 : at + 16)}px`;
  tip.style.left = beside(event.clientX, tip.offsetWidth, innerWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}

/** Adds a small plot to the grid of pairs, and returns what paints it.
 * @param {Axis} x
 * @param {Axis} y */
function addThumbnail(x, y) {
  const canvas = make("canvas", {});
  const onclick = () => {
    address.go({ x: x.name, y: y.name, map: null });
    returnToMap();
  };
  byId("pairs").append(make("button", { onclick }, canvas, `${x.name} × ${y.name}`));
  const draw = () => new CanvasPen(canvas).dots({ width: canvas.clientWidth || 1, height: canvas.clientHeight || 1, x, y }, ink, Math.min(rows, THUMBNAIL_ROWS));
  new ResizeObserver(draw).observe(canvas);
  return draw;
}

const pairedAxes = contents.paired.flatMap((name) => columnNamed(name) ?? []).map(axisOf);
const thumbnails = pairedAxes.flatMap((y, k) => pairedAxes.slice(0, k).map((x) => addThumbnail(x, y)));

for (const [id, { offered }] of Object.entries(menus)) {
  fillMenu(id, offered);
  byId(id).onchange = () => address.go({ [id]: control(id).value, ...(id === "x" || id === "y" ? { map: null } : {}) });
}
listenToFilter(menus.color.offered, ({ name }) => address.go({ color: name }));
byId("trajectories").hidden = !menus.group.offered.length;

const tool = () => /** @type {HTMLInputElement} */ (document.querySelector("[name=tool]:checked")).value;
for (const scatter of scatters) {
  listen(scatter, { tool, hover: (row, event) => hover(scatter, row, event), address });
  scatter.onmove = () => {
    beforeSearch = null;
    address.note({ [scatter.id]: limitsText(scatter) });
    outdated(scatter.id, address.get(scatter.id), scatter.x); // It is there already.
  };
}
map.ondraw = () => {
  let hidden = 0;
  for (let row = 0; row < rows; row++) if (map.hides(row)) hidden++;
  byId("outside").textContent = hidden ? `Outside this view: ${counted(hidden, "row")}. “All” shows them.` : "";
  byId("bulk").hidden = String(map.opening) === String(map.whole);
};

let typing = 0;
function searchNow() {
  clearTimeout(typing);
  const query = control("search").value.trim(), [kind, last = ""] = address.choice("select") ?? [];
  const goesOn = kind === "search" && query !== "" && (query.startsWith(last) || last.startsWith(query)); // Back skips half-typed words.
  // A half-typed word may have widened the view, so each search starts from the view before it.
  const limits = beforeSearch ?? Object.fromEntries(scatters.map(({ id }) => [id, address.get(id)]));
  choose({ ...limits, select: query ? ["search", query] : null }, goesOn);
  beforeSearch = limits;
}
control("search").onkeydown = ({ key }) => { if (key === "Enter") searchNow(); };
control("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(searchNow, 200);
};
for (const { prefix, plots, name } of [{ prefix: "", plots: mainPlots, name: "map" }, ...(ground ? [{ prefix: "ground-", plots: [ground], name: "geography" }] : [])]) {
  byId(prefix + "zoom-in").onclick = () => plots[0].zoom(ZOOM_STEP);
  byId(prefix + "zoom-out").onclick = () => plots[0].zoom(1 / ZOOM_STEP);
  byId(prefix + "png").onclick = () => downloadPng(composePicture(plots, name));
  byId(prefix + "svg").onclick = () => downloadSvg(composePicture(plots, name));
}
byId("reset").onclick = () => scatters.forEach((scatter) => scatter.moveTo(scatter.whole));
byId("bulk").onclick = () => address.go(Object.fromEntries(scatters.map(({ id }) => [id, null])), true);
for (const [id, changes] of Object.entries({ clear: () => ({ select: null }), forget: () => ({ kept: null }), keep: () => ({ select: null, kept: address.choice("select") }) })) {
  byId(id).onclick = () => {
    address.go(changes());
    map.overlay.focus(); // The button has gone.
  };
}
byId("csv").onclick = () => downloadRows(table.members);
byId("values-close").onclick = () => /** @type {HTMLDialogElement} */ (byId("values")).close();
darkScheme.onchange = show;
document.onscroll = () => { byId("tip").hidden = true; };
document.onkeydown = ({ key }) => { if (key === "Escape" && !byId("values").matches("[open]")) address.go({ select: null }); };
document.onclick = ({ target }) => {
  const button = target instanceof Element && target.closest(".variable, .portrayed, .named");
  if (!(button instanceof HTMLButtonElement)) return;
  const { value, dataset: { column = "" } } = button, inPanel = byId("explore").contains(button);
  if (button.matches(".portrayed")) {
    choose({ color: column, select: ["category", column, value] });
  } else if (button.matches(".named")) {
    choose({ select: ["row", value] });
  } else {
    const names = [value, value + "_input"]; // A label gives way to a result of its name.
    address.go({ color: columns.find(({ name, role }) => (role === "label" || role === "feature") && names.includes(name))?.name ?? "" });
  }
  if (!inPanel) returnToMap();
};

show();
byId("loading").remove();
