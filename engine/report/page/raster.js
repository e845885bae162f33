// Paints points straight into pixels. That needs no GPU, and takes a few milliseconds for 200,000.

/**
 * @typedef {object} Axis
 * @property {string} name
 * @property {string} title
 * @property {Float64Array} values
 * @property {number} min
 * @property {number} max
 * @property {number} low The ends of what is in view.
 * @property {number} high
 *
 * @typedef {{width: number, height: number, ratio: number}} Grid In pixels, of which a CSS pixel has ratio.
 * @typedef {{dots: Int32Array, radius: number, opacity: number}} Layer Each dot is its left, top and colour.
 */

/** An axis that shows the bulk of a column.
 * @param {Column} column
 * @returns {Axis} */
function axisOf(column) {
  const numbers = /** @type {Numbers} */ (column.numbers), { min, max } = numbers;
  const axis = { name: column.name, title: titleOf(column), values: valuesOf(numbers), min, max, low: min, high: max };
  [axis.low, axis.high] = bulkInterval(axis);
  return axis;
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

/** Places those of the first count rows that are in view and pass a test. The more of them there
 * are for the area, the smaller and fainter they get.
 * @param {Grid} grid
 * @param {Axis} x
 * @param {Axis} y
 * @param {number} count
 * @param {(row: number) => number} colorOf −1 leaves a row out.
 * @returns {Layer} */
function layerOf({ width, height, ratio }, x, y, count, colorOf) {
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
  const room = (width * height) / ratio ** 2 / (end / 3 + 1); // CSS pixels for each point
  const size = width / ratio / 1000; // about 1 for the main plot
  const radius = Math.min(Math.max(0.62 * room ** 0.3, 0.6 + 0.55 * size), 2 + 1.8 * size);
  return { dots: points.subarray(0, end), radius: radius * ratio, opacity: Math.min(0.9, 0.5 + 0.14 * radius) };
}

/** @param {ImageData} image
 * @param {Layer} layer */
function paintLayer(image, { dots: points, radius, opacity }) {
  const { width } = image, pixels = new Uint32Array(image.data.buffer), end = points.length;
  const { reach, pixels: stamp } = disc(radius, opacity);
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

/** The dots of the first count rows, and above them those of the kept selection and of the present one.
 * @param {Grid} grid
 * @param {Axis} x
 * @param {Axis} y
 * @param {Ink} ink
 * @param {number} count */
function layersOf(grid, x, y, ink, count) {
  const { colors, chosen, kept, uncolored, theme } = ink;
  const layers = [chosen ? layerOf(grid, x, y, count, () => theme.faded) : layerOf(grid, x, y, Math.min(count, colors.length), (row) => colors[row])];
  if (kept) layers.push(layerOf(grid, x, y, count, (row) => (kept[row] ? theme.kept : -1)));
  if (chosen && uncolored !== theme.gray) layers.push(layerOf(grid, x, y, count, (row) => (chosen[row] && !isColored(ink, row) ? uncolored : -1)));
  if (chosen) layers.push(layerOf(grid, x, y, colors.length, (row) => (chosen[row] && isColored(ink, row) ? colors[row] : -1)));
  return layers;
}

/** @param {ImageData} image
 * @param {Layer[]} layers
 * @param {number} paper */
function paint(image, layers, paper) {
  new Uint32Array(image.data.buffer).fill(0xff000000 | ((paper & 0xff) << 16) | (paper & 0xff00) | (paper >> 16));
  for (const layer of layers) paintLayer(image, layer);
}
