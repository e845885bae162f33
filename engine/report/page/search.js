// Finds rows by their labels.
//
// A bar separates alternatives, and a comma terms that must all hold. Each term is read in the
// strictest way that finds a row: as a phrase within one label, else as whole words in any labels,
// else as parts of words. So "Niger" does not find Nigeria, but "Nig" does. A column's name before
// a value, as in "cluster 2", looks in that column only. Quotes ask for a whole label, with
// its accents.

/** @typedef {{name: string, codes: ArrayLike<number>, texts: string[], written: string[]}} SearchedColumn Its name and texts are folded. */

/** @type {SearchedColumn[]|undefined} */
let searchedColumns;

/** Drops case, and what a keyboard may change unasked: the shape of apostrophes and dashes, and blanks.
 * @param {string} text */
function simplify(text) {
  const lower = text.toLowerCase().trim().replace(/\s+/g, " ");
  return /[^ -_a-~]/.test(lower) ? lower.replace(/[’‘‚ʼʻ′´`]/g, "'").replace(/[\u2010-\u2015−]/g, "-").normalize() : lower;
}

/** Also drops accents, and the e that may stand for an umlaut.
 * @param {string} text */
function fold(text) {
  const simple = simplify(text);
  const unaccented = /[^ -~]/.test(simple) ? simple.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").replace(/[ßæœøłđı]/g, plainLetters) : simple;
  return unaccented.replace(/([aou])e+/g, "$1");
}

/** @param {string} letter One that Unicode does not split into a letter and an accent. */
function plainLetters(letter) {
  return { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i" }[letter] ?? letter;
}

/** Returns a test of whether a text holds a phrase, and not just as part of a longer word or number.
 * @param {string} phrase
 * @returns {(text: string) => boolean} */
function holdsWhole(phrase) {
  const literal = phrase.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}]|^-)${literal}(?![\\p{L}\\p{N}])`, "u");
  return (text) => text.includes(phrase) && pattern.test(text);
}

/** The rows with a text that passes a test, or null if there are none.
 * @param {SearchedColumn[]} searched
 * @param {(folded: string, written: string) => boolean} test */
function rowsWithText(searched, test) {
  const found = new Uint8Array(rows);
  for (const { codes, texts, written } of searched) {
    const passes = texts.map((text, code) => test(text, written[code]));
    if (!passes.includes(true)) continue;
    for (let row = 0; row < rows; row++) {
      if (passes[codes[row]]) found[row] = 1;
    }
  }
  return found.includes(1) ? found : null;
}

/** The rows that are in all of the sets, or null if there are none.
 * @param {(Uint8Array|null)[]} sets At least one. */
function rowsInAll(sets) {
  const common = sets.reduce((a, b) => a && b && a.map((is, row) => is & b[row]));
  return common?.includes(1) ? common : null;
}

/** The rows for a phrase such as "cluster 2", or null if it does not start with a column's name.
 * @param {SearchedColumn[]} searched
 * @param {string} phrase */
function rowsWithNamedValue(searched, phrase) {
  const named = searched.find(({ name }) => phrase.startsWith(name) && /^[ =:]+./.test(phrase.slice(name.length)));
  return named ? rowsWithText([named], holdsWhole(phrase.slice(named.name.length).replace(/^[ =:]+/, ""))) : null;
}

/** @param {SearchedColumn[]} searched
 * @param {string} typed */
function rowsWithTerm(searched, typed) {
  const quoted = /^["“„](.*)["”“]$/.exec(typed)?.[1], term = fold(quoted ?? typed);
  if (quoted !== undefined) return rowsWithText(searched, (text, written) => text === term && simplify(written) === simplify(quoted));
  const unnamed = searched.filter(({ name }) => name !== fold(rowNumbers.name) || searched.length === 1);
  /** @param {string} phrase */
  const whole = (phrase) => rowsWithNamedValue(searched, phrase) ?? rowsWithText(unnamed, holdsWhole(phrase));
  /** @param {string} word */
  const part = (word) => rowsWithText(unnamed, (text) => text.includes(word));
  const words = term.split(" ");
  for (let i = 0; i + 1 < words.length; i++) {
    const pair = `${words[i]} ${words[i + 1]}`;
    if (rowsWithNamedValue(searched, pair)) words.splice(i, 2, pair);
  }
  return whole(term) ?? rowsInAll(words.map((word) => whole(word) ?? part(word))) ?? rowsInAll(words.map(part));
}

/** The columns with texts, and the rows' numbers. They are folded at the first search. */
function foldedColumns() {
  searchedColumns ??= columns.flatMap((column) => {
    const { texts } = column, name = fold(column.name);
    if (texts) return [{ name, codes: entriesOf(texts), texts: texts.names.map(fold), written: texts.names }];
    if (column !== rowNumbers) return /** @type {SearchedColumn[]} */ ([]);
    const written = Array.from(numberOfRow, String);
    return [{ name, codes: Uint32Array.from({ length: rows }, (_, row) => row), texts: written, written }];
  });
  return searchedColumns;
}

/** @param {string} query */
function search(query) {
  const chosen = new Uint8Array(rows);
  for (const alternative of query.split("|")) {
    const terms = (alternative.match(/\s*["“„][^"”“]*["”“]|[^,]+/g) ?? []).map((term) => term.trim()).filter(Boolean);
    const found = terms.length ? rowsInAll(terms.map((term) => rowsWithTerm(foldedColumns(), term))) : null;
    found?.forEach((is, row) => { chosen[row] |= is; });
  }
  return chosen;
}
