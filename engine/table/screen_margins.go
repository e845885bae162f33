package table

// This file leaves out margins of error. They tell how large each sample was, and as features would
// sort the rows by that. One name proves little, since wind_se may be the south-east wind. So
// margins are left out only where they are the pattern of the table: most other features have one.

import (
	"cmp"
	"regexp"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

var (
	// These two match names as snakeCase writes them.
	marginName  = regexp.MustCompile(`(^|_)(margins?_of_error|standard_errors?|std_err(or)?)(_|$)`)
	marginAffix = regexp.MustCompile(`^(.+)_(moe|se|stderr|(ci_?)?(low|lower|high|upper)_?ci|ci_(low|lower|high|upper)|lci|uci|code(low|high))$|^(?:moe|se)_(.+)$`)
	// The US Census Bureau pairs B01_001E with B01_001M, and tidycensus rentE with rentM.
	censusMargin = regexp.MustCompile(`^(.*(?:_\d+P?|\p{Ll}\d*))M$`)
)

// findMargins leaves out the margins of error, if there are more than half as many as other features.
func (d *draft) findMargins() error {
	exists := map[string]bool{}
	plain := make([]string, len(d.names))
	for j, name := range d.names {
		plain[j] = snakeCase(name)
		exists[name], exists[plain[j]] = true, true
	}
	var margins []int
	for j, asked := range d.asked {
		isMargin := marginName.MatchString(plain[j]) || marginName.MatchString(snakeCase(d.cells.Columns[j].Description))
		if parts := marginAffix.FindStringSubmatch(plain[j]); parts != nil {
			stem := cmp.Or(parts[1], parts[len(parts)-1]) // before a suffix, or after a prefix
			isMargin = isMargin || exists[stem] || exists[stem+"_est"] || exists[stem+"_estimate"]
		} else if parts := censusMargin.FindStringSubmatch(d.names[j]); parts != nil {
			isMargin = isMargin || exists[parts[1]+"E"]
		}
		if isMargin && !asked.namedAlone && !asked.label && !asked.drop {
			margins = append(margins, j)
		}
	}
	estimates := vec.Filter(d.features, func(j int) bool { return !isAmong(margins, j) && len(d.cells.Columns[j].Holes) < d.cells.Rows })
	if 2*len(margins) <= len(estimates) || len(estimates) == 0 { // A table of margins alone is meant to be mapped.
		return nil
	}
	for _, j := range margins {
		d.asked[j].drop = true
	}
	names := d.leaveColumns(margins, "a margin of error")
	d.add(notice.Notef(Margins, "Left out %s of margins of error: %s. To use one, name it and the other features in {columns}.",
		words.Count(len(names), "column"), words.Quoted(names, namedExamples)).About(nil, names))
	return nil
}
