package files

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/diffmap/diffmap/engine/files/internal/number"
)

// A workbook gives the values of its cells, not their display. Only dates, truth values and codes
// padded with zeros, whose stored numbers mean something else, come as text.
type workbook struct {
	*excelize.File
	date1904 bool
}

func readWorkbook(ctx context.Context, in *input, opt Options) (*grid, error) {
	file, err := excelize.OpenReader(in.content, excelize.Options{UnzipSizeLimit: maxWorkbook, UnzipXMLSizeLimit: maxWorkbook})
	if err != nil {
		return nil, fmt.Errorf("cannot open it as a workbook of at most %d GiB unpacked: %w", maxWorkbook>>30, err)
	}
	defer file.Close() //nolint:errcheck // only read
	names := file.GetSheetList()
	properties, err := file.GetWorkbookProps()
	if err != nil || len(names) == 0 {
		return nil, errors.New("this zip file is neither an .xlsx workbook nor an .npz archive; unpack it, or save it as .xlsx or CSV")
	}
	book := workbook{file, properties.Date1904 != nil && *properties.Date1904}
	book.simplifyFormats()
	sheet, err := book.chooseSheet(ctx, opt.Sheet)
	if err != nil {
		return nil, err
	}
	g, err := book.read(ctx, sheet, opt)
	if err != nil {
		return nil, fmt.Errorf("sheet %q: %w", sheet, err)
	}
	if len(names) > 1 && opt.Sheet == "" {
		g.notes = slices.Insert(g.notes, 0, fmt.Sprintf("Read sheet %q, of %d; --sheet chooses another.", sheet, len(names)))
	}
	return g, nil
}

// chooseSheet by default takes the first visible sheet that has a fair share of the numbers, and
// so passes over covers and notes.
func (b workbook) chooseSheet(ctx context.Context, wanted string) (string, error) {
	names := b.GetSheetList()
	if wanted != "" {
		return pick(names, wanted)
	}
	numbers := make([]int, len(names))
	for k, name := range names {
		if visible, _ := b.GetSheetVisible(name); !visible || len(names) == 1 {
			continue
		}
		records, _ := b.records(ctx, name, 50) // a chart has none
		for _, r := range records {
			r.classify()
			numbers[k] += r.numbers
		}
	}
	most := slices.Max(numbers)
	return names[slices.IndexFunc(numbers, func(n int) bool { return 10*n >= most })], nil
}

func (b workbook) read(ctx context.Context, sheet string, opt Options) (*grid, error) {
	records, err := b.records(ctx, sheet, math.MaxInt)
	if err != nil {
		return nil, err
	}
	width, cells := 0, 0
	for _, r := range records {
		width, cells = max(width, len(r.cells)), cells+len(r.cells)
	}
	if width*len(records) > 100*cells+1<<22 {
		return nil, fmt.Errorf("it has %d columns, but nearly all of its rows are far shorter; remove the stray cells", width)
	}
	for i, r := range records {
		records[i].cells = append(r.cells, make([]string, width-len(r.cells))...)
	}
	opt.Decimal = b.alignDecimals(sheet, records, opt.decimal())
	p, body, err := newPlan(records, 0, opt)
	if err != nil {
		return nil, err
	}
	p.firstLine = 1
	rows := &part{plan: p}
	rows.reserve(len(body), len(body)*width)
	for _, r := range body {
		rows.addRecord(r)
	}
	return p.join([]*part{rows})
}

// records returns the rows of a sheet that are not empty, among its first.
func (b workbook) records(ctx context.Context, sheet string, first int) (records []record, err error) {
	stored, err := b.Rows(sheet)
	if err != nil {
		return nil, err
	}
	shown, err := b.Rows(sheet)
	if err != nil {
		return nil, err
	}
	const trial = 1000 // rows after which the display is no longer read, if it has changed nothing
	displayMatters, cells := false, 0
	for line := 1; len(records) < first && stored.Next(); line++ {
		values, err := stored.Columns(excelize.Options{RawCellValue: true})
		if cells += len(values); cells > maxWorkbook/16 {
			err = fmt.Errorf("it has more than the limit of %d cells", maxWorkbook/16)
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		if (displayMatters || len(records) < trial) && shown.Next() {
			display, _ := shown.Columns()
			for j, text := range display[:min(len(display), len(values))] {
				if meant := b.meaning(values[j], text); meant != values[j] {
					values[j], displayMatters = meant, true
				}
			}
		}
		if len(values) > 0 {
			records = append(records, record{line: line, cells: values})
		}
	}
	return records, errors.Join(stored.Close(), shown.Close())
}

var (
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)`)
	zeros    = regexp.MustCompile(`^00+$`)
)

// simplifyFormats makes every date show as a time of day, and every other number plainly, but
// for padded codes. The row iterator tells no styles, so this is how dates are known.
func (b workbook) simplifyFormats() {
	const general, timeOfDay = 0, 20
	for id := 0; ; id++ {
		style, err := b.GetStyle(id)
		if err != nil {
			return
		}
		code, n := "", style.NumFmt
		if style.CustomNumFmt != nil {
			code, n = strings.ToLower(literals.ReplaceAllString(*style.CustomNumFmt, "")), general
		}
		switch format := &b.Styles.CellXfs.Xf[id].NumFmtID; {
		case strings.ContainsAny(code, "ymdhs"), 14 <= n && n <= 22, 27 <= n && n <= 36, 45 <= n && n <= 47, 50 <= n && n <= 58:
			*format = new(timeOfDay)
		case !zeros.MatchString(code):
			*format = new(general)
		}
	}
}

// meaning returns the text for a cell that stores value and, with simplified formats, shows display.
func (b workbook) meaning(value, display string) string {
	if display == value {
		return value
	}
	stored, err := strconv.ParseFloat(value, 64)
	switch {
	case err != nil:
	case display == "TRUE", display == "FALSE", number.IsCode(display) && number.IsWhole(stored):
		return display
	case strings.Contains(display, ":"):
		if date, err := excelize.ExcelDateToTime(stored, b.date1904); err == nil && stored < 1 {
			return date.Format(time.TimeOnly)
		} else if err == nil {
			return formatTime(date)
		}
	}
	return value
}

func formatTime(t time.Time) string {
	return strings.TrimSuffix(t.Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
}

// alignDecimals returns the decimal mark of the numbers that are stored as text, or "" if that is
// in doubt. If it is the comma, it rewrites the true numbers, which come with a point, to match.
func (b workbook) alignDecimals(sheet string, records []record, mark string) string {
	isText := func(r record, j int) bool { // slow the first time: it loads the whole sheet
		name, _ := excelize.CoordinatesToCellName(j+1, r.line)
		kind, _ := b.GetCellType(sheet, name)
		return kind != excelize.CellTypeUnset && kind != excelize.CellTypeNumber
	}
	if mark == "" {
		var votes [number.OnlyComma + 1]int
		sure, doubtful := false, func() bool { return false }
		for _, r := range records {
			for j, cell := range r.cells {
				if !strings.ContainsAny(cell, ".,") {
					continue
				}
				_, err := strconv.ParseFloat(cell, 64)
				if evidence := number.Examine(cell); err != nil {
					votes[evidence]++
				} else if sure = sure || evidence == number.OnlyPoint; evidence == number.Ambiguous {
					doubtful = func() bool { return isText(r, j) }
				}
			}
		}
		switch {
		case votes[number.OnlyComma] > votes[number.OnlyPoint]:
			mark = ","
		case votes[number.OnlyPoint] > 0 || votes[number.Ambiguous] == 0 && (sure || !doubtful()):
			mark = "."
		}
	}
	for _, r := range records {
		for j, cell := range r.cells {
			if mark != "," || !strings.Contains(cell, ".") {
				continue
			}
			if _, err := strconv.ParseFloat(cell, 64); err == nil && !isText(r, j) {
				r.cells[j] = strings.Replace(cell, ".", ",", 1)
			}
		}
	}
	return mark
}
