package engine

import (
	"github.com/diffmap/diffmap/engine/internal/diagnose"
	"github.com/diffmap/diffmap/engine/internal/kernel"
	"github.com/diffmap/diffmap/engine/internal/search"
	"github.com/diffmap/diffmap/engine/internal/shard"
	"github.com/diffmap/diffmap/engine/internal/spectrum"
	"github.com/diffmap/diffmap/engine/table"
)

// The codes of the notes and warnings on a map. Those on the choice of N are listed apart.
const (
	InPieces      = diagnose.InPieces      // the graph has several connected components, which the leading coordinates only tell apart
	Stranded      = diagnose.Stranded      // some rows have no neighbours, and lie at the origin
	Bridged       = diagnose.Bridged       // connected components were joined at their closest rows
	MostlyBridges = diagnose.MostlyBridges // there were so many that the map shows little else
	WeakCut       = diagnose.WeakCut       // a spectral gap is too small to tell from 0
	OnFewRows     = diagnose.OnFewRows     // a component is localized
	Repeats       = diagnose.Repeats       // an eigenvalue repeats, so the axes of its components are arbitrary
	SplitRepeat   = diagnose.SplitRepeat   // the last eigenvalue repeats in a component that was left out
	CutGaussian   = diagnose.CutGaussian   // N cuts off the Gaussian that α needs whole
	Estimated     = diagnose.Estimated     // the map comes from landmarks
	Unsteady      = diagnose.Unsteady      // other landmarks give other components
)

// The codes of refusals, besides notice.BadOption, notice.TooLarge and those of package prepare.
const (
	BadTable           = table.BadTable            // the parts of a table do not fit together
	BadGraph           = kernel.BadGraph           // a given graph is not square, symmetric and free of negative entries
	LooksLikeDistances = kernel.LooksLikeDistances // a given graph seems to hold distances
	BadDistances       = search.BadDistances       // a given matrix does not hold distances
	BadWeight          = kernel.BadWeight          // the weight of an edge is negative or too large
	TooManyTies        = search.TooManyTies        // so many rows are equally far apart that they have no neighbours
	TooSmall           = search.TooSmall           // squared distances underflow
	NotConverged       = diagnose.NotConverged     // the eigensolver did not reach its tolerance
	NoPower            = spectrum.NoPower          // Time asks for a fractional power of a negative eigenvalue
	OnLandmarks        = kernel.OnLandmarks        // the work needs the graph of all rows, which a landmark map lacks
	BadShard           = shard.BadShard            // a part of a search is missing, damaged or foreign
)
