// Package analysis draws conclusions from a fitted diffusion map: it spreads known classes to the
// other rows, finds clusters, and orders rows from a root. Results have one entry for each row of
// the map, and are the same at any thread count.
package analysis

// chunk is how many rows or nodes one call of a parallel loop takes.
const chunk = 1024
