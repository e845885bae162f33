package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/diffmap/diffmap/engine/files/internal/delimited"
	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/table"
)

// Options say how to read a table. The zero value works out the layout from the file.
type Options struct {
	Delimiter string // one character, or comma, semicolon, tab or space
	Decimal   string // "." or ","; the other one may then separate thousands
	Encoding  string // such as latin1; by default UTF-8, or what a byte order mark says
	Sheet     string // a workbook's sheet or an archive's array, by name or position
	Header    string // the line of the column names (5), several (5-7), or none
	Names     string // a file with the names of an array's columns, one on each line

	// These are passed on as [table.Options], which describes them.
	Labels     []string
	Columns    []string
	Drop       []string
	Where      []string
	Missing    string
	MaxMissing float64
	NA         []string
	Transpose  bool
	Pivot      string
	PivotKey   []string
	table.Needs

	Join     []string // files whose columns are added to the rows with the same key
	On       []string // that key, as in [table.Join]: one for all files, or one for each
	Codebook string   // a file that describes the columns; FILE:COL+COL picks its columns of text

	MaxMemory int64                   // bytes that reading may take; 0 means no limit
	Threads   int                     // 0 means all cores
	Progress  func(done, total int64) // bytes read; total is 0 for a stream. Calls do not overlap.
}

// Validate reports a value that is wrong whatever the file holds.
func (o Options) Validate() error {
	if _, err := htmlindex.Get(o.Encoding); err != nil && o.Encoding != "" {
		return notice.Refusef(notice.BadOption, "{encoding %q} is unknown; try latin1, windows-1250, macintosh, shift_jis or utf-16le", o.Encoding)
	}
	if o.Delimiter != "" && !canDelimit(sign(o.Delimiter)) {
		return notice.Refusef(notice.BadOption, "{delimiter %q}: give comma, semicolon, tab, space or one character such as |", o.Delimiter)
	}
	if !slices.Contains([]string{"", ".", ","}, sign(o.Decimal)) {
		return notice.Refusef(notice.BadOption, "{decimal %q}: give point or comma", o.Decimal)
	}
	if _, _, err := delimited.ParseHeader(o.Header); err != nil {
		return err
	}
	if len(o.On) > len(o.Join) || len(o.On) > 1 && len(o.On) < len(o.Join) {
		return notice.Refusef(notice.BadOption, "{on} needs {join}: give one key for all joined files, or one for each")
	}
	return o.table().Validate()
}

// canDelimit reports whether sign is one ASCII character that is no part of a number or a line end.
func canDelimit(sign string) bool {
	return len(sign) == 1 && sign[0] < utf8.RuneSelf && !strings.ContainsAny(sign, "\x00\"\r\n0123456789.+-eE")
}

var signNames = strings.NewReplacer("comma", ",", "semicolon", ";", "tab", "\t", `\t`, "\t", "space", " ", "point", ".", "dot", ".")

// sign returns the character that an option gives, by name or as it is.
func sign(option string) string { return signNames.Replace(strings.ToLower(option)) }

// on returns the key of the joined file k, or "" if none is given.
func (o Options) on(k int) string {
	if len(o.On) == 0 {
		return ""
	}
	return o.On[min(k, len(o.On)-1)]
}

// codebook splits FILE:COL+COL, unless the colon is part of a file's name or follows a drive letter.
func (o Options) codebook() (path string, text []string) {
	colon := strings.LastIndex(o.Codebook, ":")
	if _, err := os.Stat(o.Codebook); err == nil || colon <= len(filepath.VolumeName(o.Codebook)) {
		return o.Codebook, nil
	}
	return o.Codebook[:colon], strings.Split(o.Codebook[colon+1:], "+")
}

// Inputs lists the files that reading opens besides the table itself.
func (o Options) Inputs() []string {
	codebook, _ := o.codebook()
	return slices.DeleteFunc(append(slices.Clone(o.Join), codebook, o.Names), func(path string) bool { return path == "" })
}

// request returns the options that concern the decoders.
func (o Options) request() source.Request {
	request := source.Request{
		Delimiter: sign(o.Delimiter), Decimal: sign(o.Decimal), Encoding: o.Encoding, Sheet: o.Sheet, Header: o.Header,
		MaxMemory: o.MaxMemory, Threads: o.Threads, Progress: o.Progress,
		AsRows: len(o.Columns) > 0 || o.Like != nil,
	}
	if o.Like != nil {
		request.Fitted = o.Like.Names
	}
	return request
}

// table returns the options that concern the decoded cells.
func (o Options) table() table.Options {
	return table.Options{
		Labels: o.Labels, Columns: o.Columns, Drop: o.Drop, Where: o.Where, Missing: o.Missing, MaxMissing: o.MaxMissing, NA: o.NA,
		Transpose: o.Transpose, Pivot: o.Pivot, PivotKey: o.PivotKey,
		Needs: o.Needs, MaxMemory: o.MaxMemory, Threads: o.Threads,
	}
}
