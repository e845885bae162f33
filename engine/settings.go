package engine

import (
	"cmp"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/spectrum"
	"github.com/diffmap/diffmap/engine/prepare"
)

// settings are Options with their defaults written out and their implications settled. A fit resolves
// its options once and reads only the result, so naming a default is the same as leaving it out.
type settings struct {
	// In these options Time and Convention are always set. Kernel is set unless Weight replaces it,
	// and Bandwidth unless the kernel has no ε or is given one.
	Options

	edges      edgeRule
	convention spectrum.Convention
	global     bool // whether one ε holds for all edges
	// copyPower is p, where a row that occurs c times has c^p times the weight.
	copyPower float64
}

// An edgeRule says what decides which rows are joined.
type edgeRule int

const (
	automaticN   edgeRule = iota // the engine chooses N, and joins a graph in pieces by bridges
	givenN                       // Options.Neighbors or Options.Share
	withinRadius                 // Options.Radius alone
	// withinEpsilon joins all pairs whose weight matters, and bridges what is left apart. Under a
	// global ε, α divides out the density only if the Gaussian is not cut off.
	withinEpsilon
	// automaticForRates is automaticN for α under the local bandwidth, where N serves the rates and not the picture.
	automaticForRates
)

// resolve returns the settings that the options stand for. They share nothing with o but RowWeights.
func (o Options) resolve() settings {
	s := settings{Options: o}
	s.Prepare = o.Prepare.Clone()
	s.Time = new(*cmp.Or(o.Time, new(1.0)))
	s.Convention = cmp.Or(o.Convention, WalkConvention)
	s.convention = spectrum.Convention{Power: *s.Time}
	if s.Convention == SymmetricConvention {
		s.convention = spectrum.Convention{Power: *s.Time / 2, Symmetric: true}
	}

	s.Kernel, s.Bandwidth = cmp.Or(o.Kernel, Gaussian), cmp.Or(o.Bandwidth, LocalBandwidth)
	if o.Weight != nil && s.Kernel == Gaussian {
		s.Kernel = ""
	}
	switch {
	case s.Kernel == Similarity:
		s.Prepare.Metric = cmp.Or(o.Prepare.Metric, prepare.Pearson)
	case o.Prepare.Metric == prepare.Euclidean:
		s.Prepare.Metric = ""
	}

	switch {
	case o.Neighbors != 0 || o.Share != 0:
		s.edges = givenN
	case o.Radius != 0:
		s.edges = withinRadius
	}
	s.global = s.Kernel == Gaussian && (o.Epsilon != 0 || s.findsEpsilon() || s.edges == withinRadius)
	if s.Bandwidth == LocalBandwidth && (s.global || s.Kernel != Gaussian) {
		s.Bandwidth = ""
	}
	switch {
	case s.edges != automaticN || o.Alpha == 0:
	case s.global:
		s.edges = withinEpsilon
	case s.Kernel == Gaussian:
		s.edges = automaticForRates
	}

	switch {
	case s.global || o.Weight != nil:
		s.copyPower = 1
	case s.Kernel == Gaussian:
		// With 0, a survey's rare answers outweigh its common ones. With 1, one much repeated row bends a
		// map around it. The square root avoids both.
		s.copyPower = 0.5
	}
	return s
}

// public returns the settings as options that the caller may change, and fit with again.
func (s settings) public() Options {
	opt := s.resolve().Options
	opt.RowWeights = nil
	if opt.RowWeightsColumn == "" {
		opt.RowWeights = slices.Clone(s.RowWeights)
	}
	return opt
}

// automatic reports whether neither N nor a radius was given.
func (s settings) automatic() bool { return s.edges != givenN && s.edges != withinRadius }

func (s settings) givesLandmarks() bool { return s.Landmarks != 0 && s.Landmarks != AllLandmarks }

// findsEpsilon reports whether a global ε is to be read off the data.
func (s settings) findsEpsilon() bool {
	return s.Bandwidth == NearestBandwidth || s.Bandwidth == ScanBandwidth
}

// countsCopies reports whether the kernel takes equal rows as separate rows, and not as one.
func (s settings) countsCopies() bool { return s.copyPower == 1 }
