// Joins the controls, the plots and the selection.

const THUMBNAIL_ROWS = 25000;

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (byId(id));
/** The column that a menu shows, if any.
 * @param {string} id
 * @returns {Column|undefined} */
const picked = (id) => columns[Number(control(id).value)];

const map = new Scatter(byId("map"), columns[contents.x], columns[contents.y]);
const [pc1, pc2] = columns.filter(({ role }) => role === "pca");
const scatters = pc2 ? [map, new Scatter(byId("pca"), pc1, pc2)] : [map];
/** @type {Ink} */
const ink = { colors: new Uint32Array(), chosen: null };
/** @type {Trajectory[]} */
let trajectories = [];

/** Fills a menu with the columns that pass a test, under a heading for each role.
 * @param {string} id
 * @param {(column: Column) => unknown} offered
 * @param {number} initial
 * @param {() => void} onchange */
function fillMenu(id, offered, initial, onchange) {
  const headings = { result: "Results", label: "Labels", axis: "Components", feature: "Variables", row: "Input" };
  for (const [role, label] of Object.entries(headings)) {
    const options = columns.flatMap((column, i) => (column.role === role && offered(column) ? [new Option(column.name, String(i))] : []));
    if (options.length) byId(id).append(make("optgroup", { label }, ...options));
  }
  Object.assign(control(id), { value: String(initial), onchange });
}

function showAxes() {
  map.reset(["x", "y"].map((id) => /** @type {Column} */ (picked(id))));
}

function recolor() {
  ink.colors = colorsOf(picked("color"));
  byId("legend").replaceChildren(...legendOf(picked("color"), chooseByHand));
  repaint();
}

function connect() {
  const group = picked("group")?.texts, order = picked("order");
  trajectories = group && order ? trajectoriesOf(group, order) : [];
  control("order").disabled = !group;
  repaint();
}

/** @param {Uint8Array|null} chosen */
function choose(chosen) {
  ink.chosen = chosen;
  byId("selection").replaceChildren(...(chosen ? describeSelection(chosen) : []));
  byId("clear").hidden = !chosen;
  repaint();
}

/** @param {Uint8Array|null} chosen */
function chooseByHand(chosen) {
  control("search").value = "";
  choose(chosen);
}

function repaint() {
  const { wanted, shown } = trajectoriesToShow(trajectories, ink.chosen);
  byId("lines").textContent = shown.length < wanted ? `${shown.length} of ${wanted} trajectories are drawn; search for others.` : "";
  for (const scatter of scatters) Object.assign(scatter, { ink, trajectories: shown }).redraw();
  for (const draw of thumbnails) draw();
}

/** @param {number} row
 * @param {MouseEvent} [event] */
function hover(row, event) {
  const group = picked("group")?.texts, tip = byId("tip");
  const through = row >= 0 && group ? trajectories[entriesOf(group)[row]] : undefined;
  const drawnAlready = !through || (areBold(map.trajectories) && map.trajectories.includes(through));
  for (const scatter of scatters) scatter.mark(row, drawnAlready ? [] : [through]);
  tip.hidden = row < 0;
  if (row < 0 || !event) return;
  const labels = columns.filter(({ role }) => ["row", "label", "result"].includes(role)).slice(0, 8);
  const shown = new Set([...labels, picked("color"), ...map.columns].filter((column) => column !== undefined));
  tip.replaceChildren(...[...shown].flatMap((column) => [make("dt", {}, column.name), make("dd", {}, cell(column, row))]));
  /** @type {(at: number, size: number, room: number) => string} */
  const beside = (at, size, room) => `${Math.max(0, at + size + 32 > room ? at - size - 16 : at + 16)}px`;
  tip.style.left = beside(event.clientX, tip.offsetWidth, innerWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}

/** Adds a small plot to the grid of pairs, and returns what paints it.
 * @param {number} i
 * @param {number} j */
function addThumbnail(i, j) {
  const canvas = make("canvas", {}), x = axisOf(columns[i]), y = axisOf(columns[j]);
  const onclick = () => {
    [control("x").value, control("y").value] = [String(i), String(j)];
    showAxes();
    byId("explore").scrollIntoView();
  };
  byId("pairs").append(make("button", { onclick }, canvas, `${x.name} × ${y.name}`));
  const draw = () => {
    const context = freshContext(canvas), image = context.createImageData(canvas.width, canvas.height);
    paint(image, x, y, ink, Math.min(rows, THUMBNAIL_ROWS));
    context.putImageData(image, 0, 0);
  };
  new ResizeObserver(draw).observe(canvas);
  return draw;
}

const thumbnails = contents.paired.flatMap((j, k) => contents.paired.slice(0, k).map((i) => addThumbnail(i, j)));

/** Whether rows share a column's texts, so that it makes groups.
 * @param {Column} column */
const repeats = ({ texts }) => texts && texts.names.length < rows;
/** @param {Column} column */
const complete = ({ numbers }) => numbers?.count === rows;
/** @param {Column} column */
const orders = (column) => column.texts || complete(column);

fillMenu("x", complete, contents.x, showAxes);
fillMenu("y", complete, contents.y, showAxes);
fillMenu("color", (column) => column.numbers || repeats(column) || rows < 100 || column === columns[contents.color], contents.color, recolor);
fillMenu("group", repeats, -1, connect);
const timeLike = columns.findIndex((column) => orders(column) && /year|jahr|date|time|wave/i.test(column.name));
fillMenu("order", orders, timeLike < 0 ? contents.x : timeLike, connect);
byId("trajectories").hidden = !columns.some(repeats);

const tool = () => /** @type {HTMLInputElement} */ (document.querySelector("[name=tool]:checked")).value;
for (const scatter of scatters) listen(scatter, { tool, hover, choose: chooseByHand });

let typing = 0;
control("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => choose(control("search").value.trim() ? search(control("search").value) : null), 200);
};
for (const [id, factor] of Object.entries({ "zoom-in": 1.6, "zoom-out": 1 / 1.6 })) {
  byId(id).onclick = () => map.move([map.width / 2, map.height / 2], [map.width / 2, map.height / 2], factor);
}
byId("reset").onclick = () => scatters.forEach((scatter) => scatter.reset());
byId("clear").onclick = () => chooseByHand(null);
document.onkeydown = ({ key }) => { if (key === "Escape") chooseByHand(null); };
document.onclick = ({ target }) => {
  if (!(target instanceof HTMLButtonElement && target.matches(".variable"))) return;
  const names = [target.value, target.value + "_input"]; // a label gives way to a result of its name
  control("color").value = String(columns.findIndex(({ name, role }) => (role === "label" || role === "feature") && names.includes(name)));
  recolor();
  if (!byId("explore").contains(target)) byId("explore").scrollIntoView();
};

recolor();
byId("loading").remove();
