package source

import (
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

// A Request is what a decoder is told. Its fields mean what those of files.Options do.
type Request struct {
	Delimiter string // one character, or empty
	Decimal   string // ".", "," or empty
	Encoding  string
	Sheet     string
	Header    string
	AsRows    bool     // whether the options show that a symmetric matrix is meant as rows
	Fitted    []string // the features of the table in whose map the rows will be placed

	MaxMemory int64
	Threads   int
	Progress  func(done, total int64)

	Hint grid.Hinter // for grid.New
}

// Pick returns the sheet or array that Sheet names.
func (r Request) Pick(names []string) (string, error) {
	found := lookup.Expand(names, r.Sheet)
	if len(found) != 1 {
		return "", notice.Refusef(notice.BadOption, "{sheet %q}: the choices are %s", r.Sheet, words.Quoted(names, 20))
	}
	return names[found[0]], nil
}
