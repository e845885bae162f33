package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/figure"
	"github.com/diffmap/diffmap/engine/report"
	"github.com/diffmap/diffmap/engine/scan"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/disk"
)

func scanCommand() *cobra.Command {
	j, opt := new(job), &scan.Options{Caller: caller}
	own := j.ownOptions("write to this `FILE`: .json, or .html for a page of small maps (default: tables on standard output)", func(f *pflag.FlagSet) {
		f.Var(eachItem(func(text string) error {
			var n int
			var share float64
			err := neighborsOrShare(&n, &share).Set(text)
			if share > 0 {
				opt.Shares = append(opt.Shares, share)
			} else {
				opt.Neighbors = append(opt.Neighbors, n)
			}
			return err
		}), "try-neighbors", "the values of `N`,… to try, such as 15,30,1.2% (default: those of automatic N)")
		f.Var(listOf(&opt.Epsilons, localOrPositive), "try-epsilon", "the `WIDTHS` ε,… or local, to try with each N (default: local, then a range with the best N)")
		f.StringSliceVar(&opt.Without, "without", nil, "measure how much the map changes without each of these `COLS`")
	})
	return command{
		use:   "scan FILE",
		short: "Try ranges of N and ε, and recommend a setting",
		long: `Fits a map for each setting, and says which break up, how good each picture is, and how much each
differs from the next. Giving --neighbors or --epsilon fixes that one. --report and --plot show the small
maps; other outputs, such as --model, are those of the recommended map.`,
		example: `  diffmap scan districts.csv --scale standard
  diffmap scan districts.csv --scale standard -k 100 --epsilon 10 --without density,income`,
		groups: append(own, shared(j.fitOptions()...)...),
		check: func(args []string) error {
			opt.Map = j.fit
			return cmp.Or(j.checkScan(args[0], *opt), j.checkOutputKind(".json", ".html"), j.checkOutputs(args...))
		},
		run: func(ctx context.Context, args []string) error { return j.scan(ctx, args[0], *opt) },
	}.build(j)
}

func localOrPositive(target *float64) parsed {
	return parsed{parse: func(text string) error {
		if !strings.EqualFold(text, string(engine.LocalBandwidth)) && positive(target).Set(text) != nil {
			return errors.New("it must be a number above 0, or local")
		}
		return nil
	}}
}

func (j *job) checkScan(input string, opt scan.Options) error {
	switch {
	case isModel(input):
		return cmp.Or(j.checkFit(input), opt.Validate())
	case j.isMatrix():
		return errors.New("--graph and --distances do not apply: a scan needs the rows of a table")
	case j.neighborsFrom != "":
		return errors.New("--neighbors-from does not apply: a scan makes a wider search of its own")
	}
	return cmp.Or(j.read.Validate(), opt.Validate())
}

func (j *job) scan(ctx context.Context, path string, opt scan.Options) error {
	t, err := j.scanInput(ctx, path, &opt)
	if err != nil {
		return err
	}
	result, err := scan.Scan(ctx, t, opt)
	if err != nil {
		return inFile(path, err)
	}
	write := func() error { return j.writeScan(ctx, result) }
	if cmp.Or(j.model, j.kernel, j.stationary, j.summary) == "" && !j.views.plotsMap() {
		return j.conclude(result.Summary, write)
	}
	m, err := engine.Fit(ctx, t, result.Settings[result.Recommendation.Setting].Apply(opt.Map))
	if err != nil {
		return inFile(path, err)
	}
	return j.deliver(ctx, m, write)
}

// writeScan writes the outputs that show all settings of a scan.
func (j *job) writeScan(ctx context.Context, result *scan.Result) (err error) {
	smallMaps := func(w io.Writer) error { return report.WriteScan(ctx, w, result, j.views.pageOptions()) }
	if j.views.report != "" {
		err = disk.WriteAtomic(j.views.report, smallMaps)
	}
	if err == nil && !j.views.plotsMap() {
		err = j.views.plot(ctx, func(opt figure.Options) (*figure.Figure, error) { return figure.NewScan(result, opt) })
	}
	if err != nil {
		return err
	}
	if j.output == "" {
		return printPage(func(p page) { p.scan(result) })
	}
	j.say("Use", "%s", result.Recommendation.Options)
	if hasExtension(j.output, ".html") {
		return disk.WriteAtomic(j.output, smallMaps)
	}
	return writeJSON(j.output, result)
}

// scanInput returns the table to scan, and sets the options that its maps share.
func (j *job) scanInput(ctx context.Context, path string, opt *scan.Options) (*table.Table, error) {
	if !isModel(path) {
		opt.Map = j.fit
		return j.readTable(ctx, path)
	}
	m, err := j.loadMap(ctx, path)
	if err != nil {
		return nil, err
	}
	*opt, err = opt.Around(m)
	return m.Table(), inFile(path, err)
}
