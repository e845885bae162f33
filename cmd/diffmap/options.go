package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine"
)

// The options that several commands share. A word in back quotes names the value in the help.

func neighbors(target *int) parsed {
	return count(target, map[string]int{"all": engine.AllNeighbors})
}

// neighborsOrShare reads N as a number, or as a percentage of the rows.
func neighborsOrShare(n *int, share *float64) parsed {
	plain := neighbors(n)
	return parsed{plain.words, func(text string) error {
		*n, *share = 0, 0
		percentage, isShare := strings.CutSuffix(text, "%")
		if !isShare {
			if err := plain.Set(text); err != nil {
				return fmt.Errorf("%w, or a share of the rows such as 1.2%%", err)
			}
			return nil
		}
		// The exponent divides by 100 without a second rounding.
		if positive(share).Set(strings.TrimSpace(percentage)+"e-2") != nil || *share > 1 {
			return errors.New("a share of the rows must be above 0% and at most 100%")
		}
		return nil
	}}
}

// setRowWeights takes the name of a column, or reads the weights from an array.
func (j *job) setRowWeights(name string) (err error) {
	j.fit.RowWeightsColumn, j.fit.RowWeights, j.weightsFile = name, nil, ""
	if name == "" { // An unset variable of the shell must not give an unweighted map.
		return errors.New("it must name a column or an .npy")
	}
	if isArray(name) {
		j.fit.RowWeightsColumn, j.weightsFile = "", name
		j.fit.RowWeights, err = readVector(name)
	}
	return err
}

func (j *job) graphOptions() group {
	return newGroup("Graph", func(f *pflag.FlagSet) {
		o := &j.fit
		f.VarP(neighborsOrShare(&o.Neighbors, &o.Share), "neighbors", "k", "join rows to their `N` nearest: 15, 1.2% or all (default: automatic)")
		f.Var(count(&o.Landmarks, map[string]int{"all": engine.AllLandmarks}), "landmarks", "estimate the map from a sample of `L` rows, or fit all (default: automatic)")
		f.Var(positive(&o.Radius), "radius", "join only rows within the distance `R`")
		f.Var(epsilon(o), "epsilon", "the `WIDTH` ε in exp(−d²/ε): local (default), a number, nearest or scan")
		f.Var(oneOf(&o.Kernel, engine.Gaussian, engine.Binary, engine.Inverse, engine.Similarity), "kernel", "weigh edges by `NAME`: gaussian (default), binary, inverse or similarity")
		f.Float64Var(&o.Alpha, "alpha", 0, "divide out the density by this `POWER`, up to 1; 0.5 gives the slow modes of a dynamics")
		f.Var(parsed{parse: j.setRowWeights}, "row-weights", "weigh rows by a `COL`, such as a survey's weights, or by w.npy")
		f.StringVar(&o.Directed, "directed", "", "diffuse along the level sets of this `COL`; needs a global ε")
		f.BoolVar(&j.graph, "graph", false, "FILE is a symmetric matrix of affinities, dense or sparse")
		f.BoolVar(&j.distances, "distances", false, "FILE is a square matrix of distances, dense or sparse")
		f.StringVar(&j.neighborsFrom, "neighbors-from", "", "merge the parts that 'diffmap neighbors --shard' wrote to `DIR`")
		rare(f, "alpha", "epsilon", "landmarks", "radius", "kernel", "directed", "graph", "distances", "neighbors-from")
	})
}

func (j *job) mapOptions() group {
	return newGroup("Coordinates", func(f *pflag.FlagSet) {
		o := &j.fit
		f.VarP(count(&o.Components, nil), "components", "m", "compute `M` coordinates (default 10)")
		f.Var(positive(&o.Accuracy), "accuracy", "of those, keep the ones with λ^t above `DELTA` times the first")
		f.Var(parsed{parse: func(text string) error {
			o.Time = new(float64)
			return number(o.Time).Set(text)
		}}, "time", "the `T` in λ^t·ψ (default 1)")
		f.StringVar(&o.Orient, "orient", "", "turn each coordinate so that it rises with this `COL`")
		f.Var(oneOf(&o.Convention, engine.WalkConvention, engine.SymmetricConvention), "convention", "the coordinates' `KIND`: walk (default), or symmetric for the eigenvectors of D^-½ K D^-½")
		rare(f, "orient", "time", "accuracy", "convention")
	})
}

func (j *job) sideOutputOptions() group {
	return newGroup("Further outputs", func(f *pflag.FlagSet) {
		f.StringVar(&j.views.report, "report", "", "write a page to explore the map, with all rows, to `X.html`")
		j.views.definePlot(f)
		f.StringVar(&j.summary, "summary", "", "write the settings, spectrum, warnings and times to `X.json`")
		f.StringVar(&j.model, "model", "", "save the map, with all rows, to `X.dmap`, to use in place of FILE")
		f.StringVar(&j.kernel, "save-kernel", "", "write the kernel to `X.mtx` or X.npz")
		f.StringVar(&j.stationary, "save-stationary", "", "write the walk's stationary distribution to `X.npy`")
		rare(f, "summary", "save-kernel", "save-stationary")
	})
}

func (j *job) resourceOptions() group {
	return newGroup("Running", func(f *pflag.FlagSet) {
		f.Var(count(&j.fit.Threads, nil), "threads", "use `N` threads (default: all cores)")
		f.Var(size(&j.fit.MaxMemory), "max-memory", "refuse work that needs over `SIZE`, such as 8G (default: all there is)")
		f.BoolVarP(&j.quiet, "quiet", "q", false, "print only warnings and errors")
		rare(f, "threads")
	})
}

const tableOutput = "write `FILE`.csv, .tsv, .parquet or .npy (default: CSV on standard output)"

// ownOptions returns the command's first group: -o, and those that define adds.
func (j *job) ownOptions(output string, define func(*pflag.FlagSet)) []group {
	return []group{newGroup("Options", func(f *pflag.FlagSet) {
		f.StringVarP(&j.output, "output", "o", "", output)
		if define != nil {
			define(f)
		}
	})}
}

// fitGroups are the options that shape a map, and so those that a saved model has settled.
type fitGroups struct{ reading, features, graph, coordinates group }

// fitOptions returns the groups of a command that needs a map.
func (j *job) fitOptions() []group {
	g := fitGroups{j.fileOptions(), j.featureOptions(), j.graphOptions(), j.mapOptions()}
	j.groups = g
	return []group{g.reading, g.features, g.graph, g.coordinates, j.sideOutputOptions(), j.resourceOptions()}
}
