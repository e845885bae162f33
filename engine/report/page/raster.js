// Paints points straight into pixels. That needs no GPU, and takes a few milliseconds for 200,000.

/**
 * @typedef {object} Axis
 * @property {string} name
 * @property {Float64Array} values
 * @property {number} low The ends of what is in view.
 * @property {number} high
 *
 * @typedef {object} Ink
 * @property {Uint32Array} colors Rows beyond its end are not painted, unless they are chosen.
 * @property {Uint8Array|null} chosen If there is a selection, the other rows fade.
 */

const WHITE = 0xffffffff, FADED = 0xd5d9de;

/** An axis that shows all values of a column.
 * @param {Column} column
 * @returns {Axis} */
function axisOf(column) {
  const numbers = /** @type {Numbers} */ (column.numbers), { min, max } = numbers;
  const margin = 0.04 * (max - min > 1e-9 * Math.abs(max) ? max - min : Math.abs(max)) || 1;
  return { name: column.name, values: valuesOf(numbers), low: min - margin, high: max + margin };
}

/** The pixels of a smooth disc, with their opacity out of 256.
 * @param {number} radius
 * @param {number} opacity */
function disc(radius, opacity) {
  const reach = Math.ceil(radius - 0.4), pixels = [];
  for (let dy = -reach; dy <= reach; dy++) {
    for (let dx = -reach; dx <= reach; dx++) {
      const cover = Math.min(1, radius + 0.5 - Math.hypot(dx, dy));
      if (cover > 0.1) pixels.push({ dx, dy, weight: Math.round(256 * opacity * cover) });
    }
  }
  return { reach, pixels };
}

/** Paints those of the first count rows that are in view and pass a test. The more of them there
 * are for the area, the smaller and fainter they get.
 * @param {ImageData} image
 * @param {Axis} x
 * @param {Axis} y
 * @param {number} count
 * @param {(row: number) => number} colorOf −1 leaves a row out. */
function paintLayer(image, x, y, count, colorOf) {
  const { width, height } = image, pixels = new Uint32Array(image.data.buffer);
  const scaleX = width / (x.high - x.low), scaleY = height / (y.high - y.low);
  const points = new Int32Array(3 * count);
  let end = 0;
  for (let row = 0; row < count; row++) {
    const left = (x.values[row] - x.low) * scaleX, top = (y.high - y.values[row]) * scaleY;
    const color = left >= 0 && left < width && top >= 0 && top < height ? colorOf(row) : -1;
    if (color < 0) continue;
    points[end++] = left;
    points[end++] = top;
    points[end++] = color;
  }
  const room = (width * height) / devicePixelRatio ** 2 / (end / 3 + 1); // CSS pixels for each point
  const size = width / devicePixelRatio / 1000; // about 1 for the main plot
  const radius = Math.min(Math.max(0.62 * room ** 0.3, 0.6 + 0.55 * size), 2 + 1.8 * size);
  const { reach, pixels: stamp } = disc(radius * devicePixelRatio, Math.min(0.9, 0.5 + 0.14 * radius));
  const offsets = Int32Array.from(stamp, ({ dx, dy }) => dy * width + dx);
  const weights = Int32Array.from(stamp, ({ weight }) => weight);
  for (let i = 0; i < end; i += 3) {
    const left = points[i], color = points[i + 2], center = points[i + 1] * width + left;
    if (left < reach || left >= width - reach) continue; // it would wrap around
    // A pixel is 0xAABBGGRR. Red and blue are blended in one multiplication.
    const redBlue = (color >> 16) | ((color & 0xff) << 16), green = color & 0xff00;
    for (let k = 0; k < offsets.length; k++) {
      const at = center + offsets[k], weight = weights[k];
      if (at < 0 || at >= pixels.length) continue;
      const old = pixels[at];
      pixels[at] = 0xff000000
        | ((Math.imul(old & 0xff00ff, 256 - weight) + Math.imul(redBlue, weight)) >>> 8) & 0xff00ff
        | (((old & 0xff00) * (256 - weight) + green * weight) >>> 8) & 0xff00;
    }
  }
}

/** Fills an image with the points of the first count rows.
 * @param {ImageData} image
 * @param {Axis} x
 * @param {Axis} y
 * @param {Ink} ink
 * @param {number} count */
function paint(image, x, y, { colors, chosen }, count) {
  new Uint32Array(image.data.buffer).fill(WHITE);
  if (!chosen) return paintLayer(image, x, y, Math.min(count, colors.length), (row) => colors[row]);
  paintLayer(image, x, y, count, (row) => (chosen[row] && row >= colors.length ? contents.gray : FADED));
  paintLayer(image, x, y, Math.min(rows, colors.length), (row) => (chosen[row] ? colors[row] : -1));
}

/** Gives a canvas as many pixels as it covers on the screen, clears it, and returns its context,
 * which counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas */
function freshContext(canvas) {
  canvas.width = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
  canvas.height = Math.max(1, Math.round(canvas.clientHeight * devicePixelRatio));
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px " + getComputedStyle(canvas).fontFamily;
  context.lineJoin = "round";
  return context;
}
