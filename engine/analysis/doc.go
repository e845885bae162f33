// Package analysis draws conclusions from the rows of a table and from their diffusion map.
//
// [Cluster] divides the rows, [Classify] spreads known classes to the others, and [Pseudotime] orders
// them from a root and finds branches. [Extend] and [Predict] carry what is known of the fitted rows
// over to new ones, and [Inverse] leads from coordinates back to features. Results are the same at
// any thread count. docs/analysis.md describes the methods.
package analysis

import "github.com/diffmap/diffmap/engine/notice"

// Auto leaves a number of clusters, steps or branches to the analysis.
const Auto = 0

// The codes of the notes and warnings.
const (
	GraphUsed      notice.Code = "graph_used"      // which graph or map the analysis took
	ClustersFound  notice.Code = "clusters_found"  // the clusters' number and sizes
	Continuum      notice.Code = "continuum"       // the clusters cut through a group
	ClassesSpread  notice.Code = "classes_spread"  // the numbers of classes and of known rows
	NothingUnknown notice.Code = "nothing_unknown" // every row has a class already
	Unreached      notice.Code = "unreached"       // rows that get no result
	RootUsed       notice.Code = "root_used"       // the row at time 0
	OverBridge     notice.Code = "over_bridge"     // some rows are reached only over a bridge
	LateRows       notice.Code = "late_rows"       // a few rows take up most of the range of times
	TipsFound      notice.Code = "tips_found"      // the rows at the ends of the branches
	ForksFound     notice.Code = "forks_found"     // the rows at which branches leave the trunk
	HeldOutError   notice.Code = "held_out_error"  // how well held-out rows are estimated
	OutsideMap     notice.Code = "outside_map"     // places far from all fitted rows
)

// The codes of the refusals, besides notice.BadOption.
const (
	NothingKnown   notice.Code = "nothing_known"   // too few rows have a class or a value
	NoRoot         notice.Code = "no_root"         // a row cannot be found, or no walk leaves it
	NeedsTable     notice.Code = "needs_table"     // the map is of a given graph
	BadCoordinates notice.Code = "bad_coordinates" // the places for Inverse do not suit the map
)
