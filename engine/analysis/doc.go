// Package analysis draws conclusions from the rows of a table and from their diffusion map.
//
// [Cluster] divides the rows, [Classify] spreads known classes to the others, and [Pseudotime] orders
// them from a root and finds branches. [Extend] and [Predict] carry what is known of the fitted rows
// over to new ones, and [Inverse] leads from coordinates back to features. Results are the same at
// any thread count. docs/analysis.md describes the methods.
package analysis

import (
	"github.com/diffmap/diffmap/engine/notice"
)

// Auto leaves a number of clusters, steps or branches to the analysis.
const Auto = 0

// The codes of the notes and warnings.
const (
	GraphUsed      notice.Code = "graph_used"
	ClustersFound  notice.Code = "clusters_found"
	Continuum      notice.Code = "continuum"
	ClassesSpread  notice.Code = "classes_spread"
	NothingUnknown notice.Code = "nothing_unknown"
	Unreached      notice.Code = "unreached"
	RootUsed       notice.Code = "root_used"
	OverBridge     notice.Code = "over_bridge"
	LateRows       notice.Code = "late_rows"
	TipsFound      notice.Code = "tips_found"
	ForksFound     notice.Code = "forks_found"
	HeldOutError   notice.Code = "held_out_error"
	OutsideMap     notice.Code = "outside_map"
)

// The codes of the refusals, besides notice.BadOption.
const (
	NothingKnown   notice.Code = "nothing_known"
	NoRoot         notice.Code = "no_root"
	NeedsTable     notice.Code = "needs_table"
	BadCoordinates notice.Code = "bad_coordinates"
)
