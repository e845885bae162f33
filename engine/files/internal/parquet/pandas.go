package parquet

// This file reads what pandas notes about a DataFrame: which columns are its index, and which integers
// stand for categories or periods.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
)

// pandasNotes has an entry for each column that is more than its type in Parquet says.
type pandasNotes struct {
	roles   map[string]role
	periods map[string]string // their frequencies, such as M or Q-DEC
	ranges  []rangeIndex
}

// A rangeIndex is an index of evenly spaced integers, of which only the bounds are stored.
type rangeIndex struct {
	Name              string
	Start, Stop, Step int64
}

func (r rangeIndex) at(row int) int64 { return r.Start + int64(row)*r.Step }

func (r rangeIndex) length() int64 {
	sign := int64(cmp.Compare(r.Step, 0))
	return (r.Stop - r.Start + r.Step - sign) / r.Step
}

// readPandasNotes returns no notes if they are absent or cannot be read, since Parquet does not depend on them.
func readPandasNotes(f *file) pandasNotes {
	var stored struct {
		Index   []json.RawMessage `json:"index_columns"` // each a column's name, or a range
		Columns []struct {
			Field      string `json:"field_name"`
			PandasType string `json:"pandas_type"`
			NumPyType  string `json:"numpy_type"`
		}
	}
	encoded, _ := f.Lookup("pandas")
	if json.Unmarshal([]byte(encoded), &stored) != nil {
		return pandasNotes{}
	}
	notes := pandasNotes{roles: map[string]role{}, periods: map[string]string{}}
	for _, column := range stored.Columns {
		if column.PandasType == "categorical" || strings.HasPrefix(column.NumPyType, "interval[") {
			notes.roles[column.Field] = category
		}
		if frequency, ok := strings.CutPrefix(column.NumPyType, "period["); ok {
			notes.roles[column.Field] = identity
			notes.periods[column.Field] = strings.TrimSuffix(frequency, "]")
		}
	}
	for _, level := range stored.Index {
		var name string
		var index rangeIndex
		switch {
		case json.Unmarshal(level, &name) == nil:
			notes.roles[name] = identity
		case json.Unmarshal(level, &index) != nil || index.Step == 0:
		case index.Name != "" || index.Start != 0 || index.Step != 1: // The default index says nothing.
			index.Name = cmp.Or(index.Name, "index")
			notes.ranges = append(notes.ranges, index)
		}
	}
	return notes
}

// apply changes the role of a field, and how it is printed, as the notes say.
func (n pandasNotes) apply(f *field) {
	f.role = max(f.role, n.roles[f.name], n.roles[f.leaf.Path()[0]]) // An interval is a group of its two ends.
	if frequency, ok := n.periods[f.name]; ok && f.leaf.Type().Kind() == parquet.Int64 {
		f.show = func(v parquet.Value) string { return showPeriod(v.Int64(), frequency) }
	}
}

// showPeriod prints the period that comes so many after the one with the start of 1970. Of a rare
// frequency it prints that count.
func showPeriod(count int64, frequency string) string {
	month := func(months int64) time.Time { return time.Date(1970, time.Month(1+months), 1, 0, 0, 0, 0, time.UTC) }
	const toMinute = time.DateOnly + " 15:04"
	switch unit, _, _ := strings.Cut(frequency, "-"); {
	case unit == "Y" || unit == "A":
		return month(12 * count).Format("2006")
	case unit == "Q":
		start := month(3 * count)
		return fmt.Sprintf("%dQ%d", start.Year(), 1+start.Month()/3)
	case unit == "M":
		return month(count).Format("2006-01")
	case frequency == "W-SUN": // Week 1 ends on 4 January 1970.
		return dayOf(7*count-10).Format(time.DateOnly) + "/" + dayOf(7*count-4).Format(time.DateOnly)
	case unit == "D":
		return dayOf(count).Format(time.DateOnly)
	case unit == "h" || unit == "H":
		return timeOf(60*60*count, time.Second).Format(toMinute)
	case unit == "min" || unit == "T":
		return timeOf(60*count, time.Second).Format(toMinute)
	case unit == "s" || unit == "S":
		return timeOf(count, time.Second).Format(time.DateTime)
	}
	return strconv.FormatInt(count, 10)
}
