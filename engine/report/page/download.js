// What can be taken away: the table as CSV, and the view as PNG or SVG. Pictures are always light,
// since they are meant for paper.

const PICTURE_MARGIN = 14, KEY_LINE = 20, TICK_LINE = 14;

/** @param {Blob} blob
 * @param {string} suffix Follows the page's title, without its extensions, in the file's name. */
function offer(blob, suffix) {
  const href = URL.createObjectURL(blob), minute = 60000;
  make("a", { href, download: document.title.replace(/(\.[a-z]\w{1,6})+$/i, "") + suffix }).click();
  setTimeout(() => URL.revokeObjectURL(href), minute);
}

/** Quotes a text. One that a spreadsheet would run as a formula gets an apostrophe before it.
 * @param {string} text */
function csvText(text) {
  const formula = /^\s*[=+\-@]/.test(text) && !/^\s*[-+]([\d.,]+(e[-+]?\d+)?%?)?\s*$/i.test(text); // A number or a lone sign is none.
  return `"${formula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/** Returns what writes a column's cells. Missing and filled-in ones are empty.
 * @param {Column} column
 * @param {number} count How many rows it will be asked for.
 * @returns {(row: number) => string} */
function csvCells({ texts, numbers }, count) {
  if (texts) {
    const codes = entriesOf(texts), isNumber = /^-?(0|[1-9]\d{0,14})(\.\d+)?$/; // With leading zeros or more digits, it is a key.
    const written = texts.names.map((text) => (text === "" || (numbers && isNumber.test(text)) ? text : csvText(text)));
    return (row) => written[codes[row]];
  }
  const held = /** @type {Numbers} */ (numbers), entries = entriesOf(held);
  /** @param {number} entry */
  const write = (entry) => {
    const value = decode(held, entry);
    if (Number.isNaN(value)) return "";
    return String(isRounded(held) ? Number(value.toPrecision(digitsHeld(held, entry) + 1)) : value);
  };
  if (count < 256 ** held.width) return (row) => write(entries[row]);
  const written = Array.from({ length: 256 ** held.width }, (_, entry) => write(entry));
  return (row) => written[entries[row]];
}

/** The columns that the page holds for all of the given rows. An empty cell then always means a missing value.
 * @param {number[]} members */
function csvColumns(members) {
  const last = members.reduce((a, b) => Math.max(a, b), 0);
  return listedColumns().filter(({ numbers }) => !numbers || last < numbers.count);
}

/** @param {Column[]} written */
function anyRounded(written) {
  return written.some(({ numbers, texts }) => !texts && numbers && isRounded(numbers));
}

/** Says how the CSV of some rows would fall short of the table, if at all.
 * @param {number[]} members */
function csvCaveat(members) {
  const written = csvColumns(members), held = written.filter(({ role }) => role === "feature").length;
  const flaws = [];
  if (anyRounded(written)) flaws.push("rounded numbers");
  if (held < contents.features) flaws.push(`only ${held.toLocaleString("en")} of the ${counted(contents.features, "variable")}`);
  return flaws.length ? `The CSV has ${flaws.join(", and ")}. For exact and complete values, join it to your table by its labels or row numbers.` : "";
}

/** @param {number[]} members */
function downloadRows(members) {
  const written = csvColumns(members), writers = written.map((column) => csvCells(column, members.length));
  const byteOrderMark = "\uFEFF"; // Without it, Excel does not read UTF-8.
  const header = byteOrderMark + written.map(({ name }) => csvText(name)).join(",") + "\r\n";
  const lines = members.map((row) => writers.map((write) => write(row)).join(",") + "\r\n");
  offer(new Blob([header + lines.join("")], { type: "text/csv" }), anyRounded(written) ? "-rows-rounded.csv" : "-rows.csv");
}

/** Lays a legend out in lines, and returns its height and what draws it.
 * @param {Key} key
 * @param {number} room */
function layOutKey({ title, ramp, entries, remark }, room) {
  const color = LIGHT.text, gap = 14;
  /** @type {((pen: Pen) => void)[]} */
  const strokes = [];
  let left = 0, top = KEY_LINE / 2, line = KEY_LINE; // the height of the present line
  /** @type {(width: number, draw: (pen: Pen, left: number, top: number) => void) => void} */
  const add = (width, draw) => {
    if (left > 0 && left + width > room) {
      left = 0;
      top += line;
      line = KEY_LINE;
    }
    const [x, y] = [PICTURE_MARGIN + left, PICTURE_MARGIN + top];
    strokes.push((pen) => draw(pen, x, y));
    left += width + gap;
  };

  const heading = shortened(title, room, true);
  if (heading) add(widthOf(heading, true), (pen, x, y) => pen.text(heading, [x, y], { color, bold: true }));
  if (ramp) {
    const start = widthOf(ramp.low) + 6, step = RAMP_WIDTH / ramp.colors.length;
    add(start + RAMP_WIDTH + 6 + widthOf(ramp.high), (pen, x, y) => {
      pen.text(ramp.low, [x, y], { color });
      ramp.colors.forEach((shade, i) => pen.path(boxPath({ left: x + start + i * step, top: y - 5, width: 2 * step, height: 10 }), { fill: css(shade) }));
      pen.text(ramp.high, [x + start + RAMP_WIDTH + 6, y], { color });
      for (const { text, share } of ramp.ticks) {
        pen.path(`M${x + start + share * RAMP_WIDTH} ${y + 5}v3`, { stroke: color });
        pen.text(text, [x + start + share * RAMP_WIDTH, y + 15], { color: LIGHT.quiet, align: "center" });
      }
    });
    line += TICK_LINE;
  }
  for (const entry of entries) {
    const name = shortened(entry.name, room - 15);
    add(15 + widthOf(name), (pen, x, y) => {
      pen.path(entry.line ? boxPath({ left: x, top: y - 1, width: 12, height: 2 }) : circlePath([x + 5, y], 5), { fill: css(entry.color) });
      pen.text(name, [x + 15, y], { color });
    });
  }
  if (remark) add(widthOf(remark), (pen, x, y) => pen.text(remark, [x, y], { color: LIGHT.quiet }));
  return { height: strokes.length ? top + line - KEY_LINE / 2 : 0, draw: (/** @type {Pen} */ pen) => strokes.forEach((stroke) => stroke(pen)) };
}

/** The plots side by side under their legend, each as large as on the screen.
 * @param {Scatter[]} plots
 * @param {string} name Ends the name of the file. */
function composePicture(plots, name) {
  const ink = inkOf(plots[0].ink.column, plots[0].ink, LIGHT);
  const width = plots.reduce((sum, { base }) => sum + base.clientWidth + PICTURE_MARGIN, PICTURE_MARGIN);
  const key = layOutKey(keyOf(ink, plots[0].trajectories), width - 2 * PICTURE_MARGIN), top = PICTURE_MARGIN + key.height;
  const height = top + Math.max(...plots.map(({ base }) => base.clientHeight)) + PICTURE_MARGIN;
  /** @param {Pen} pen */
  const draw = (pen) => {
    pen.path(boxPath({ left: 0, top: 0, width, height }), { fill: css(LIGHT.paper) });
    key.draw(pen);
    let left = PICTURE_MARGIN;
    for (const plot of plots) {
      pen.within({ left, top, width: plot.base.clientWidth, height: plot.base.clientHeight }, () => plot.draw(pen, ink));
      left += plot.base.clientWidth + PICTURE_MARGIN;
    }
  };
  return { name, width, height, draw };
}

/** @param {ReturnType<typeof composePicture>} picture */
function downloadPng({ name, width, height, draw }) {
  const canvas = make("canvas", {});
  draw(new CanvasPen(canvas, PRINT_RATIO, width, height));
  canvas.toBlob((blob) => blob && offer(blob, `-${name}.png`));
}

/** @param {ReturnType<typeof composePicture>} picture */
function downloadSvg({ name, width, height, draw }) {
  const pen = new SvgPen(width, height);
  draw(pen);
  offer(new Blob([String(pen)], { type: "image/svg+xml" }), `-${name}.svg`);
}
