package main

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/pflag"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/figure"
	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/scan"
	"github.com/diffmap/diffmap/engine/table"
)

// plotOptions is the group for a command that draws plots but writes no report.
func (j *job) plotOptions() group { return newGroup("Plot", j.views.definePlot) }

func (v *views) definePlot(f *pflag.FlagSet) {
	o := &v.figure
	f.StringArrayVar(&v.plots, "plot", nil, "draw a figure to `X.png`, X.svg or X.pdf; repeatable")
	f.StringArrayVar(&v.colors, "color", nil, "colour by this `COL`; repeat it for a panel each")
	f.StringSliceVar(&v.axes, "axes", nil, "the `X,Y` to show, such as dc1,dc3 or pc1,pc2, or places for the geographic map; repeat it for a panel each")
	f.StringVar(&o.Title, "title", "", "the `TEXT` at the top")
	f.Var(numberList(&o.Size), "size", "the figure's `W,H` in inches (default 6,4.2 for one panel)")
	f.Var(numberList(&o.Limits), "limits", "end the figure's axes at `X0,X1,Y0,Y1`")
	f.StringArrayVar(&o.Mark, "mark", nil, "ring and name the rows that meet a `TEST`, such as 'name=Bonn|Jena'")
	f.StringSliceVar(&o.Paths, "paths", nil, "join each group's rows in order, by the columns `GROUP,ORDER`; with --mark, only the marked groups")
	f.StringVar(&v.shapesFile, "shapes", "", "draw the rows as their areas in `X.geojson`")
	f.StringVar(&v.ground.ShapesKey, "shapes-key", "", "the `LABEL=PROPERTY` that matches rows to shapes (default: the pair that matches best)")
	f.StringSliceVar(&v.ground.Location, "location", nil, "draw the rows as points on the ground, at the columns `LON,LAT`")
	rare(f, "axes", "title", "size", "limits", "mark", "paths", "shapes", "shapes-key", "location")
}

func numberList(target *[]float64) parsed {
	return listOf(target, func(number *float64) parsed {
		return parsed{parse: func(text string) (err error) {
			if *number, err = strconv.ParseFloat(text, 64); err != nil {
				return errors.New("it must be a number; separate them by commas")
			}
			return nil
		}}
	})
}

// plot composes one figure, and saves it under each name that --plot gives.
func (v *views) plot(ctx context.Context, compose func(figure.Options) (*figure.Figure, error)) error {
	if v.plots == nil {
		return nil
	}
	opt := v.figure
	opt.Places = v.places
	f, err := compose(opt)
	if err != nil {
		return err
	}
	for _, path := range v.plots {
		if err := f.Save(ctx, path); err != nil {
			return err
		}
	}
	return nil
}

// plotPrincipal draws the plain PCA of the table that was read.
func (v *views) plotPrincipal(ctx context.Context, t *table.Table, scores mat.Matrix, shares []float64) error {
	return v.plot(ctx, func(opt figure.Options) (*figure.Figure, error) { return figure.NewPrincipal(t, scores, shares, opt) })
}

// plotPlacement draws the new rows that were read over the fitted ones. result is the command's output.
func (v *views) plotPlacement(ctx context.Context, m *engine.Map, t *table.Table, placed *engine.Placement, result files.Output) error {
	return v.plot(ctx, func(opt figure.Options) (*figure.Figure, error) {
		opt.Columns = resultColumns(result, m)
		return figure.NewPlacement(m, t, placed, opt)
	})
}

// plotsMap reports whether the plots show one map. Those of a scan show all its settings instead,
// unless the options ask for something that only a whole map has.
func (v *views) plotsMap() bool {
	return v.plots != nil && (v.verb != "scan" || v.figure.Names() != nil || v.figure.Limits != nil || v.hasGeography())
}

// plotScan draws the settings of a scan, unless the plots show its recommended map.
func (v *views) plotScan(ctx context.Context, result *scan.Result) error {
	if v.plotsMap() {
		return nil
	}
	return v.plot(ctx, func(opt figure.Options) (*figure.Figure, error) { return figure.NewScan(result, opt) })
}
