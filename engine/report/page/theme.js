// The colours of what the script draws, for a light and a dark page. style.css has the rest.

/**
 * @typedef {object} Theme
 * @property {number} paper The background, as 0xRRGGBB like the next four.
 * @property {number} faded Rows that are not selected.
 * @property {number} gray Missing values, and categories without a colour of their own.
 * @property {number} standout Selected rows that would otherwise be grey.
 * @property {number} kept The rows of the kept selection.
 * @property {string} text As CSS writes it, like the next two.
 * @property {string} quiet
 * @property {string} rule
 * @property {(color: number) => number} adapt Makes a colour that was chosen for white paper show on this one.
 */

/** @type {Theme} */
const LIGHT = { paper: 0xffffff, faded: 0xd5d9de, gray: contents.gray, standout: 0xf0605d, kept: 0x4b535e, text: "#1d2530", quiet: "#66707d", rule: "#cfd4db", adapt: (color) => color };
/** @type {Theme} */
const DARK = { paper: 0x171b21, faded: 0x39404a, gray: 0x6b727c, standout: 0xf0605d, kept: 0xc3c9d1, text: "#e4e8ee", quiet: "#9aa4b1", rule: "#3d4551", adapt: lighten };

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

function screenTheme() {
  return darkScheme.matches ? DARK : LIGHT;
}

/** Mixes white into a dark colour, the more the darker it is, so that the ramp keeps its order.
 * Near-black, which no such mixing would tell from grey, becomes near-white.
 * @param {number} color */
function lighten(color) {
  const nearBlack = 0x38, lightEnough = 0.45, strength = 0.55;
  const channels = [color >> 16, (color >> 8) & 0xff, color & 0xff];
  if (Math.max(...channels) < nearBlack) return 0xffffff - color;
  const luminance = (0.3 * channels[0] + 0.59 * channels[1] + 0.11 * channels[2]) / 255;
  const white = strength * Math.max(0, lightEnough - luminance);
  return channels.reduce((mixed, channel) => (mixed << 8) | Math.round(channel + white * (255 - channel)), 0);
}
