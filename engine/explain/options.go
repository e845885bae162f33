package explain

import (
	"cmp"
	"slices"

	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// Options say how much to report.
type Options struct {
	// Top is the length of each list of variables or of rows. 0 means 5.
	Top int
	// Group, if not empty, and Against are the conditions of a comparison, as for Compare.
	Group, Against []string
	// By, if not empty, names a column of the table whose values get portraits, as for Portray.
	By string
	// Clusters, if not 0, asks for portraits of so many clusters, or of AutoClusters.
	Clusters int
	// Resample, if not 0, is the number of random halves that are mapped, as for Resample.
	Resample int
	// Like, if not empty, names a row as for analysis.FindRow, and asks for the rows most like it.
	Like string
	// Unit, if not empty, names a label. Rows that share its value are one unit, such as a country in a
	// panel. Resample then draws units, and Like and Picture list only the best row of each unit.
	Unit string
}

// AutoClusters leaves the number of clusters to analysis.Cluster.
const AutoClusters = -1

const defaultTop = 5

// The codes of this package's refusals.
const (
	NoTable       notice.Code = "no_table"        // the map is of a given graph, and variables are needed
	BadGroup      notice.Code = "bad_group"       // a condition or a label does not fit the table
	EmptyGroup    notice.Code = "empty_group"     // no row is in a group
	TooManyGroups notice.Code = "too_many_groups" // a label has more than MostGroups values
	FewDirections notice.Code = "few_directions"  // fewer components are new than were asked for
	NoRow         notice.Code = "no_row"          // Options.Like does not name one row
	NoHalves      notice.Code = "no_halves"       // half of the rows cannot be mapped
)

// Validate reports options that are wrong whatever the map.
func (o Options) Validate() error {
	switch {
	case o.Top < 0:
		return notice.Refusef(notice.BadOption, "{top} is %d; it must be at least 1", o.Top)
	case o.Resample < 0:
		return errResample(o.Resample)
	case o.Clusters < AutoClusters || o.Clusters > MostGroups:
		return notice.Refusef(notice.BadOption, "{clusters} is %d; portraits are made of 1 to %d", o.Clusters, MostGroups)
	case o.By != "" && o.Clusters != 0:
		return notice.Refusef(notice.BadOption, "{by} and {clusters} each divide the rows for portraits; keep one")
	case len(o.Against) > 0 && len(o.Group) == 0:
		return notice.Refusef(notice.BadOption, "{against} needs a {group} to compare with")
	}
	for _, condition := range slices.Concat(o.Group, o.Against) {
		if _, err := table.ParseCondition(condition); err != nil {
			return err
		}
	}
	return nil
}

func (o Options) top() int { return cmp.Or(o.Top, defaultTop) }

func (o Options) wantsPortraits() bool { return o.By != "" || o.Clusters != 0 }
