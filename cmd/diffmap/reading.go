package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/npy"
)

func (j *job) fileOptions() group {
	return newGroup("Reading", func(f *pflag.FlagSet) {
		r := &j.read
		f.StringSliceVar(&r.Columns, "columns", nil, "use only these `COLS`: names, globs ('age_*'), positions or ranges (3-7)")
		f.StringSliceVar(&r.Drop, "drop", nil, "leave these `COLS` out")
		f.StringSliceVar(&r.Labels, "labels", nil, "`COLS` to carry along and not use, besides text, codes, keys and year")
		f.StringArrayVar(&r.Where, "where", nil, "keep rows that meet a `TEST`, such as 'year>=1990' or 'name!=*total*'")
		f.Var(oneOf(&r.Missing, "drop-rows", "drop-columns", "mean", "zero"), "missing", "`WHAT` to do with missing cells: drop-rows, drop-columns, mean or zero")
		f.Var(missingShare(&r.MaxMissing), "max-missing", "leave out rows that lack more than `P%` of their features")
		f.Var(missingValues(&r.NA), "na", "further `VALUES` that mean missing, such as -999 or COLS=8,9; or none")
		f.StringArrayVar(&r.Join, "join", nil, "add the columns of another table, in `FILE`; needs --on")
		f.StringArrayVar(&r.On, "on", nil, "the column to join by: `KEY`, or KEY=OTHER if its names differ")
		f.StringVar(&r.Codebook, "codebook", "", "describe the columns by `FILE`; FILE:COL+COL picks its text")
		f.StringVar(&r.Pivot, "pivot", "", "make a long table wide, with a column for each name: `NAME=VALUE`")
		f.StringSliceVar(&r.PivotKey, "pivot-key", nil, "the `COLS` that tell its rows apart (default: the fewest that do)")
		f.BoolVar(&r.Transpose, "transpose", false, "map the file's columns, not its rows")
		f.StringVar(&r.Header, "header", "", "the `LINE` of the column names, several (5-7), or none")
		f.StringVar(&r.Names, "names", "", "name an array's columns by the lines of `FILE`")
		f.StringVar(&r.Delimiter, "delimiter", "", "the `CHAR` between cells, or tab or space")
		f.StringVar(&r.Decimal, "decimal", "", "the decimal `MARK`: . or ,")
		f.StringVar(&r.Encoding, "encoding", "", "the text's encoding, if not UTF-8, by `NAME` such as latin1")
		f.StringVar(&r.Sheet, "sheet", "", "a workbook's sheet or an .npz's array, by `NAME` or position")
		rare(f, "max-missing", "on", "codebook", "pivot", "pivot-key", "transpose", "header", "names", "delimiter", "decimal", "encoding", "sheet")
	})
}

// columnsPrefix matches the COLS= before a value, but not the start of a value such as <=5.
var columnsPrefix = regexp.MustCompile(`^[^=]*[\pL\pN*][^=]*=`)

// missingValues reads a line of CSV, in which COLS= also holds for the values after its own.
func missingValues(target *[]string) parsed {
	return parsed{parse: func(text string) error {
		values, err := csv.NewReader(strings.NewReader(text)).Read()
		columns := ""
		for _, value := range values {
			own := columnsPrefix.FindString(value)
			columns = cmp.Or(own, columns)
			*target = append(*target, columns+strings.TrimPrefix(value, own))
		}
		if errors.Is(err, io.EOF) { // The text is empty.
			return nil
		}
		return err
	}}
}

// missingShare reads a percentage as a share. Since the library takes 0 for no limit, 0% becomes
// the least share above that.
func missingShare(target *float64) parsed {
	return parsed{parse: func(text string) error {
		number, isPercent := strings.CutSuffix(text, "%")
		percent, err := strconv.ParseFloat(number, 64)
		if err != nil || !isPercent || !(0 <= percent && percent <= 100) {
			return errors.New("it must be a percentage, such as 20%")
		}
		*target = max(percent/100, math.SmallestNonzeroFloat64)
		return nil
	}}
}

// readOptions returns the reading options, with what the fit and the views need of the columns.
func (j *job) readOptions() files.Options {
	opt := j.read
	opt.Needs = opt.And(j.fit.Needs()).And(table.Needs{Aside: j.views.ground.Labels(), Carry: j.views.figure.Names()})
	return opt
}

func refuseModel(path string) error {
	if isModel(path) {
		return fmt.Errorf("%s is a saved model, and a table is needed here", path)
	}
	return nil
}

func (j *job) readTable(ctx context.Context, path string) (*table.Table, error) {
	if err := refuseModel(path); err != nil {
		return nil, err
	}
	t, err := files.Read(ctx, path, j.readOptions())
	j.finishReading()
	if err != nil {
		return nil, err
	}
	return t, j.views.checkColumns(t, j.fit)
}

// readVector reads an .npy that has one number for each row.
func readVector(path string) ([]float64, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	array, err := npy.Read(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, inFile(path, err)
	}
	numbers := npy.As[float64](array)
	if len(numbers) == 0 || !slices.Contains(array.Shape, len(numbers)) {
		return nil, fmt.Errorf("%s has the shape %v; it must have one number for each row", path, array.Shape)
	}
	return numbers, nil
}

// carryTested keeps the columns that conditions name, even if they are no features.
func (j *job) carryTested(conditions ...string) {
	for _, text := range conditions {
		if condition, err := table.ParseCondition(text); err == nil {
			j.read.Carry = append(j.read.Carry, condition.Column)
		}
	}
}
