package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine/prepare"
)

func (j *job) featureOptions() group {
	return newGroup("Features", func(f *pflag.FlagSet) {
		p := &j.fit.Prepare
		f.StringSliceVar(&p.Categories, "categories", nil, "`COLS` of unordered answers, to use as features")
		f.Var(levels(&p.Levels), "levels", "number the ordered answers of a `SCALE`, such as 'never<sometimes<often'")
		f.Var(periodic(&p.Periodic), "periodic", "angles, hours and the like, with their period: `COLS=PERIOD`")
		f.Var(per(p), "per", "divide by this `COL`, or by sum; COLS=COL for some")
		f.StringSliceVar(&p.PerExcept, "per-except", nil, "`COLS` that --per does not divide")
		f.Var(apply(&p.Apply), "apply", "shorten long tails by a `FUNCTION`: log, log1p, sqrt, asinh or rank; COLS=log for some")
		f.Var(within(&p.Within), "within", "centre the features within each value of a `LABEL`, such as a batch")
		f.Var(positive(&p.Clip), "clip", "limit values to `Z` standard deviations from their mean")
		f.Var(oneOf(&p.Scale, prepare.None, prepare.Standard, prepare.MinMax), "scale", "`HOW` to even out units: none (default), standard or minmax")
		f.Var(weights(&p.Weights), "weights", "multiply features after scaling: `COL=W`,…")
		f.Var(count(&p.PCA, nil), "pca", "replace the features by `K` principal components")
		f.BoolVar(&p.Whiten, "whiten", false, "give those equal variance")
		f.Var(oneOf(&p.Metric, prepare.Euclidean, prepare.Cosine, prepare.Pearson, prepare.Spearman), "metric", "compare rows by `NAME`: euclidean (default), cosine, pearson or spearman")
		rare(f, "levels", "periodic", "per-except", "apply", "within", "clip", "pca", "weights", "whiten", "metric")
	})
}

// cutColumns splits COLS=VALUE. Without an equals sign there are no columns.
func cutColumns(text string) (columns []string, value string) {
	at := strings.LastIndex(text, "=")
	if at < 0 {
		return nil, text
	}
	return strings.Split(text[:at], ","), strings.TrimSpace(text[at+1:])
}

func per(target *prepare.Options) parsed {
	return parsed{parse: func(text string) error {
		switch columns, divisor := cutColumns(text); {
		case columns != nil:
			target.PerGroups = append(target.PerGroups, prepare.Group{Columns: columns, Per: divisor})
		case target.Per != "" && target.Per != divisor:
			return fmt.Errorf("%q divides all columns already; give COLS=%s for some of them", target.Per, divisor)
		default:
			target.Per = divisor
		}
		return nil
	}}
}

func within(target *string) parsed {
	return parsed{parse: func(label string) error {
		if *target != "" && *target != label {
			return fmt.Errorf("the rows are centred within %q already; to centre within the crossing of two labels, make one column of both", *target)
		}
		*target = label
		return nil
	}}
}

func apply(target *[]prepare.Transform) parsed {
	var function prepare.Function
	named := oneOf(&function, prepare.Log, prepare.Log1p, prepare.Sqrt, prepare.Asinh, prepare.Rank)
	return parsed{words: named.words, parse: func(text string) error {
		columns, name := cutColumns(text)
		err := named.Set(name)
		*target = append(*target, prepare.Transform{Columns: columns, Function: function})
		return err
	}}
}

func periodic(target *[]prepare.Cycle) parsed {
	return parsed{parse: func(text string) error {
		columns, number := cutColumns(text)
		period, err := strconv.ParseFloat(number, 64)
		if err != nil || columns == nil {
			return errors.New("give columns and their period as a number, such as hour=24 or phi,psi=6.283185307")
		}
		*target = append(*target, prepare.Cycle{Columns: columns, Period: period})
		return nil
	}}
}

func levels(target *[][]string) parsed {
	return parsed{parse: func(text string) error {
		reader := csv.NewReader(strings.NewReader(text)) // An answer that holds a "<" stands in double quotes.
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = '<', true, true
		scale, err := reader.Read()
		if err != nil {
			return errors.New("list the answers from the lowest to the highest, such as 'never<sometimes<often'")
		}
		for k := range scale {
			scale[k] = strings.TrimSpace(scale[k])
		}
		*target = append(*target, scale)
		return nil
	}}
}

func weights(target *map[string]float64) parsed {
	return parsed{parse: func(text string) error {
		if *target == nil {
			*target = map[string]float64{}
		}
		for more := true; more; {
			columns, rest, _ := strings.Cut(text, "=") // Several columns may share a weight, as in a,b=2.
			var number string
			number, text, more = strings.Cut(rest, ",")
			weight, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
			if err != nil {
				return fmt.Errorf("%q is not COLUMN=NUMBER", strings.TrimSuffix(columns+"="+number, "="))
			}
			for column := range strings.SplitSeq(columns, ",") {
				(*target)[strings.TrimSpace(column)] = weight
			}
		}
		return nil
	}}
}
