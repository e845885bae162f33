// What sets a selection apart: for each variable, its weighted mean minus that of the kept rows, or else
// of all other rows, in standard deviations. Missing and filled-in cells count on neither side. This is
// explain.Compare for rows that are chosen in the browser, and the tests hold the two against each other.
//
// A large page holds most variables for only some rows (see features.go). It then knows each row's
// largest differences, which serve for one row. For more, it estimates from those that it holds, or
// leaves the variables out. Either way it says so.

/**
 * @typedef {{column: Column, value: number}} Difference
 * @typedef {{differences: Difference[], caveats: string[]}} Comparison The largest differences come first.
 *
 * @typedef {object} Side One of two sets of rows that are compared.
 * @property {number[]} members Rising.
 * @property {number} held How many of them the page holds with all variables.
 * @property {number} sampled How many of those are in the random sample, and not picked as extreme.
 */

/** From fewer sampled rows, the largest of hundreds of estimates would be mostly chance. */
const FEWEST_SAMPLED = 15;
/** In standard deviations; too little to show in two decimals. */
const SIGN_PREFERENCE = 0.001;

const variables = columns.filter(({ numbers }) => numbers?.moments?.deviation);
const features = columns.filter(({ role }) => role === "feature");
/** The rows before this one have all variables: first the extreme rows, and then a random sample. */
const heldRows = Math.min(rows, ...features.map(({ numbers }) => numbers?.count ?? rows));

/** @param {number[]} members
 * @returns {Side} */
function sideOf(members) {
  const held = members.filter((row) => row < heldRows);
  return { members, held: held.length, sampled: held.filter((row) => row >= contents.extremes).length };
}

/** The mean of a variable's z-scores on one side, or NaN if it has no value there, and the weight of its rows.
 * @param {Numbers} numbers
 * @param {Side} side */
function meanScore(numbers, { members, held, sampled }) {
  const { mean, deviation } = /** @type {Moments} */ (numbers.moments), valueAt = readerOf(numbers, members.length);
  // A sampled row also stands for its share of the rows that are not held.
  const firstSampled = numbers.count < rows ? contents.extremes : rows, standsFor = (sampled + members.length - held) / sampled;
  let total = 0, sum = 0;
  for (const row of members) {
    if (row >= numbers.count) break;
    const score = (valueAt(row) - mean) / deviation, weight = weights[row] * (row < firstSampled ? 1 : standsFor);
    if (Number.isNaN(score)) continue;
    total += weight;
    sum += weight * score;
  }
  return { mean: sum / total, weight: total };
}

/** The difference of one side from a second, or without that from all other rows.
 * @param {Column} column A variable.
 * @param {Side[]} sides */
function differenceOf(column, [side, second]) {
  const numbers = /** @type {Numbers} */ (column.numbers), { mean, weight } = meanScore(numbers, side);
  if (second) return mean - meanScore(numbers, second).mean;
  // The z-scores of all rows sum to 0, which gives the mean of the others.
  const all = /** @type {Moments} */ (numbers.moments).weight, rounding = 1e-12;
  return all - weight > rounding * all ? (mean * all) / (all - weight) : NaN;
}

/** The features in which a row differs most, as leaders.go packed them.
 * @param {Leaders} leaders
 * @param {number} row
 * @returns {Difference[]} */
function leadingDifferences({ offset, perRow, valueBits, step }, row) {
  const bytes = new Uint8Array(buffer, offset + 3 * perRow * row, 3 * perRow), found = [];
  for (let at = 0; at < bytes.length; at += 3) {
    const entry = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16), code = entry % 2 ** valueBits;
    if (code) found.push({ column: features[entry >> valueBits], value: Math.sinh((code - 2 ** (valueBits - 1)) * step) });
  }
  return found;
}

/** Of two that are equal but for their sign, such as a share and its complement, the higher one tells more.
 * @param {Difference} difference */
function sizeOf({ value }) {
  return value > 0 ? value + SIGN_PREFERENCE : -value;
}

/** @param {Uint8Array} chosen
 * @param {Uint8Array|null} against Other rows, or null for all others.
 * @returns {Comparison} */
function compare(chosen, against) {
  const members = membersOf(chosen), caveats = [];
  // Against all others, the smaller side is quicker to go through, and errors in its mean hardly move the other's.
  const sign = !against && 2 * members.length > rows ? -1 : 1;
  const sides = (against ? [members, membersOf(against)] : [sign > 0 ? members : membersOf(chosen.map((is) => 1 - is))]).map(sideOf);
  const estimated = sides.filter(({ members, held }) => held < members.length);
  const partial = features.filter(({ numbers }) => numbers && numbers.count < rows);

  let computed = variables;
  /** @type {Difference[]} */
  let known = [];
  if (contents.leaders && !against && sides[0].members.length === 1) {
    known = leadingDifferences(contents.leaders, sides[0].members[0]);
    computed = variables.filter(({ role }) => role !== "feature");
  } else if (estimated.some(({ sampled }) => sampled < FEWEST_SAMPLED)) {
    computed = variables.filter(({ numbers }) => numbers?.count === rows);
    caveats.push(`Left out: ${partial.length.toLocaleString("en")} of the ${counted(features.length, "variable")}, which this page does not hold for these rows. ` +
      "Any of them may matter more than those below.");
  } else if (estimated.length) {
    const samples = estimated.map(({ members, held }) => `${held.toLocaleString("en")} of the ${counted(members.length, sign > 0 ? "row" : "other row")}`);
    caveats.push(`For ${counted(partial.length, "variable")}, this is an estimate from ${samples.join(" and ")}.`);
  }
  if (features.length < contents.features) {
    caveats.push(`Left out: ${(contents.features - features.length).toLocaleString("en")} of the table’s ${counted(contents.features, "variable")}, which this page does not hold.`);
  }
  const differences = [...known, ...computed.map((column) => ({ column, value: differenceOf(column, sides) }))]
    .filter(({ value }) => Number.isFinite(value))
    .map(({ column, value }) => ({ column, value: sign * value }))
    .sort((a, b) => sizeOf(b) - sizeOf(a));
  return { differences, caveats };
}
