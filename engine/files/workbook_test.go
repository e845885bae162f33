package files_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/table"
)

// workbook has a cover, and a sheet of rows whose columns have the given number formats.
func workbook(t testing.TB, formats []string, rows ...[]any) string {
	t.Helper()
	book := excelize.NewFile()
	_, err := book.NewSheet("Data")
	must(t, err, book.SetCellValue("Sheet1", "A1", "Towns in 2020"))
	for i, row := range rows {
		must(t, book.SetSheetRow("Data", fmt.Sprint("A", i+1), &row))
	}
	for j, format := range formats {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		must(t, err, book.SetColStyle("Data", string(rune('A'+j)), style))
	}
	file, err := book.WriteToBuffer()
	must(t, err)
	return file.String()
}

func TestWorkbooks(t *testing.T) {
	day := time.Date(2024, 6, 9, 0, 0, 0, 0, time.UTC)
	office := workbook(t, nil, []any{"Towns"}, nil, []any{"Key", "Name", "Area", "People"}, []any{nil, nil, nil, "all", "men"}, []any{1, "2", 3, 4, 5}, nil,
		[]any{"03", "North"}, []any{"03001", "Au", 53.025, 90, 44}, []any{nil, "Total", 53.025, 90, 44}, []any{"12002", "Bach", 7, 80, 39}, nil, []any{"1) A note"})
	check(t, []readCase{
		{name: "values, not display", want: "key{01001|12002} day{2024-06-09|2024-06-09 06:00:00} ok{TRUE|FALSE} a[0.123456789012345 1234.567] b[0.125 2] c[5 6]",
			content: workbook(t, []string{"00000", "mmm yy", "General", "#,##0", "0%", `0 "days"`}, []any{"key", "day", "ok", "a", "b", "c"},
				[]any{1001, day, true, 0.123456789012345, 0.125, 5}, []any{12002, day.Add(6 * time.Hour), false, 1234.567, 2, "6"})},
		{name: "office", content: office, opt: files.Options{Where: []string{"key=?????"}}, note: `sheet "Data"`,
			want: "Key{03001|12002} Name{Au|Bach} Area[53.025 7] People[90 80] men[44 39]"},
		{name: "German text", content: workbook(t, nil, []any{"a", "b"}, []any{"1,5", 1.234}, []any{"20.282", 2.5}), want: "a[1.5 20282] b[1.234 2.5]"},
		{name: "ambiguous text", content: workbook(t, nil, []any{"a", "b"}, []any{"20.282", 2.5}), want: "error: --decimal"},
		{name: "the cover", content: office, opt: files.Options{Sheet: "1"}, want: `error: sheet "Sheet1": found no rows`},
		{name: "no such sheet", content: office, opt: files.Options{Sheet: "Date"}, want: `error: "Sheet1" and "Data"`},
		{name: "altered", content: strings.Replace(sheetOf(t, "", towns), "Aby", "Abi", 1), want: "error: damaged"},
	})
}

func TestWorkbookDatesMayStartLate(t *testing.T) {
	rows := [][]any{{"closed", "a", "b"}}
	for i := range 1100 {
		rows = append(rows, []any{nil, i % 7, i % 11})
	}
	rows[1100][0] = time.Date(2024, 6, 9, 0, 0, 0, 0, time.UTC)
	read, err := files.ReadFrom(t.Context(), strings.NewReader(workbook(t, nil, rows...)), files.Options{Missing: "zero"})
	must(t, err)
	if len(read.Labels) != 1 || read.Labels[0].Text[1099] != "2024-06-09" {
		t.Errorf("the features are %q", read.Names)
	}
}

// sheetOf returns a workbook, not compressed, of the given settings and the XML of one sheet. Its styles
// 1 to 3 are two durations and a date.
func sheetOf(t testing.TB, settings, sheet string) string {
	t.Helper()
	const (
		main      = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">`
		packaging = ` xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
		office    = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	)
	related := func(id, target string) string {
		return fmt.Sprintf(`<Relationship Id="%s" Type="%s/%[1]s" Target="%[3]s"/>`, id, office, target)
	}
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"_rels/.rels":                "<Relationships" + packaging + related("officeDocument", "xl/workbook.xml") + "</Relationships>",
		"xl/_rels/workbook.xml.rels": "<Relationships" + packaging + related("worksheet", "/xl/worksheets/sheet1.xml") + "</Relationships>",
		"xl/workbook.xml":            `<workbook xmlns:r="` + office + `"` + main + settings + `<sheets><sheet name="Data" r:id="worksheet"/></sheets></workbook>`,
		"xl/styles.xml": `<styleSheet` + main + `<numFmts><numFmt numFmtId="164" formatCode="[Red][hh]:mm"/></numFmts>` +
			`<cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="46"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
		"xl/sharedStrings.xml":     `<sst` + main + `<si><r><t>A &amp; </t></r><r><t>B_x0021_</t></r><rPh><t>ay</t></rPh></si></sst>`,
		"xl/worksheets/sheet1.xml": strings.NewReplacer("<worksheet>", "<worksheet"+main, "<x:worksheet>", "<x:worksheet"+strings.Replace(main, "=", ":x=", 1)).Replace(sheet),
	} {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		must(t, err)
		_, err = io.WriteString(w, content)
		must(t, err)
	}
	must(t, archive.Close())
	return file.String()
}

// sheetXML makes a sheet of rows whose cells stand between bars. A cell is a number, text or its own XML.
func sheetXML(merged string, rows ...string) string {
	var sheet strings.Builder
	sheet.WriteString("<worksheet><sheetData>")
	for i, row := range rows {
		fmt.Fprintf(&sheet, `<row r="%d">`, i+1)
		for cell := range strings.SplitSeq(row, "|") {
			switch _, err := strconv.ParseFloat(cell, 64); {
			case err == nil || cell == "":
				fmt.Fprintf(&sheet, "<c><v>%s</v></c>", cell)
			case cell[0] == '<':
				sheet.WriteString(cell)
			default:
				fmt.Fprintf(&sheet, `<c t="inlineStr"><is><t>%s</t></is></c>`, cell)
			}
		}
		sheet.WriteString("</row>")
	}
	sheet.WriteString("</sheetData><mergeCells>")
	for area := range strings.FieldsSeq(merged) {
		fmt.Fprintf(&sheet, `<mergeCell ref="%s"/>`, area)
	}
	return sheet.String() + "</mergeCells></worksheet>"
}

var towns = sheetXML("", "town|x|y", "Aby|1.5|1200", "Bree|-2|30", "Cole|3|4")

func TestSheetsOfOtherWriters(t *testing.T) {
	prefixed := strings.NewReplacer("</", "</x:", "<", "<x:").Replace(towns)
	typed := sheetXML("", "name|a|b|day|x",
		`<c t="s"><v>0</v></c>|<c s="1"><v>1.086805555555556</v></c>|<c s="2"><v>0.0625</v></c>|<c s="3"><v>1.5</v></c>|1`,
		`<c t="str"><f>A2</f><v><![CDATA[<C>]]></v></c>|<c s="1"><v>0.25</v></c>|<c s="2"><v>-2</v></c>|<c t="d"><v>2024-06-09T00:00:00Z</v></c>|5`)
	late := append([]string{"a|b"}, slices.Repeat([]string{"1.5|2", "4|0.5"}, 600)...)
	var far []string
	for i := range 100 {
		far = append(far, fmt.Sprintf(`1|2|<c r="XFD%d" s="1"/>`, i+1))
	}
	check(t, []readCase{
		{name: "a comment at the end", content: sheetOf(t, "", towns+"<!-- by a program -->\n"), want: cleanRead},
		{name: "prefixes and line breaks", content: sheetOf(t, "", strings.ReplaceAll(prefixed, "><", ">\n<")), want: cleanRead},
		{name: "unfinished", content: sheetOf(t, "", strings.TrimSuffix(towns, "</worksheet>")), want: "error: damaged"},
		{name: "cut in a tag", content: sheetOf(t, "", towns[:len(towns)-30]), want: "error: damaged"},
		{name: "types", content: sheetOf(t, `<workbookPr date1904="1"/>`, typed),
			want: "name{A & B!|<C>} a{26:05|06:00} b{1:30:00|-48:00:00} day{1904-01-02 12:00:00|2024-06-09} x[1 5]"},
		{name: "a late truth value", content: sheetOf(t, "", sheetXML("", append(late, `2|<c t="b"><v>0</v></c>`)...)), want: `error: "FALSE"`},
		{name: "truth in words", content: sheetOf(t, "", sheetXML("", "ok|x", `<c t="b"><v>false</v></c>|1`, `<c t="b"><v>true</v></c>|5`)), want: "ok{FALSE|TRUE} x[1 5]"},
		{name: "newer errors", content: sheetOf(t, "", sheetXML("", "a|b", `1|<c t="e"><v>#SPILL!</v></c>`, "5|2")), opt: files.Options{Missing: "zero"}, want: "a[1 5] b[0 2]"},
		{name: "colours far to the right", content: sheetOf(t, "", sheetXML("", append(far, "<c><f>A1</f></c>|2")...)), opt: files.Options{MaxMemory: 1 << 26}, want: "error: --max-memory"},
		{name: "a fault in the middle", content: sheetOf(t, "", strings.Replace(towns, "Bree", "B&ree", 1)), want: "error: damaged"},
		{name: "single quotes", content: sheetOf(t, "", sheetXML("", "x|ok", `1|<c t = 'b' r='B2'><v>1</v></c>`, "5")), want: "ok{TRUE|} x[1 5]"},
		{name: "over the limit", content: sheetOf(t, "", sheetXML("", late...)), opt: files.Options{MaxMemory: 1 << 17}, want: "error: --max-memory"},
	})
}

func TestMergedCells(t *testing.T) {
	check(t, []readCase{
		{name: "header", content: sheetOf(t, "", sheetXML("A1:E1 A2:A3 B2:C2 D2:E2", "People", "town|men||women", "|young|old|young|old", "Aby|1|7|3|4", "Bree|5|2|9|8")),
			want: "town{Aby|Bree} men young[1 5] men old[7 2] women young[3 9] women old[4 8]"},
		{name: "years in the header", content: sheetOf(t, "", sheetXML("B1:C1 D1:E1", "town|2019||2020", "|men|women|men|women", "Aby|1|7|3|4", "Bree|5|2|9|8")),
			want: "town{Aby|Bree} 2019 men[1 5] 2019 women[7 2] 2020 men[3 9] 2020 women[4 8]"},
		{name: "labels", content: sheetOf(t, "", sheetXML("A2:A3 A4:A5 C4:C5", "land|x|y", "North|1|7", "|5|2", "South|3|4", "|8")),
			want: "land{North|North|South|South} x[1 5 3 8] y[7 2 4 4]"},
	})
}

func TestUncalculatedFormulas(t *testing.T) {
	const onLoad, zero, unknown = `<calcPr fullCalcOnLoad="1"/>`, "<c><f>%s</f><v>0</v></c>", "<c><f>NOVEL(A2)</f><v>0</v></c>"
	column := func(form, first, second string) string {
		return sheetXML("", "a|b|c", "1|7|"+fmt.Sprintf(form, first), "5|2|"+fmt.Sprintf(form, second))
	}
	const products, refusal = "a[1 5] b[7 2] c[7 10]", `error: row 2, column "c" has a formula that was never calculated`
	saved := sheetXML("", "a|b|c", "1|7|"+fmt.Sprintf(zero, "A2*B2"), "5|2|<c><f>NOVEL(A3)</f><v>3</v></c>")
	check(t, []readCase{
		{name: "zeros", content: sheetOf(t, onLoad, column(zero, "A2*B2", "A3*B3")), want: products},
		{name: "zeros, saved again", content: sheetOf(t, "", column(zero, "A2*B2", "A3*B3")), want: products},
		{name: "no results", content: sheetOf(t, "", column("<c><f>%s</f><v/></c>", "A2*B2", "C2+3")), want: products},
		{name: "no results, typed as text", content: sheetOf(t, "", column(`<c t="str"><f>%s</f></c>`, "A2*B2", "A3*B3")), want: products},
		{name: "true zeros", content: sheetOf(t, "", column(zero, "A2-1", "B3-2")), want: "a[1 5] b[7 2] c[0 0]"},
		{name: "a division by zero", content: sheetOf(t, onLoad, column(zero, "A2/0", "A3/B3")), opt: files.Options{Missing: "drop-rows"}, want: "a[5] b[2] c[2.5]"},
		{name: "a spreadsheet's results stand", content: sheetOf(t, "", saved), want: "a[1 5] b[7 2] c[0 3]"},
		{name: "a writer's results stand, but not its zeros", content: sheetOf(t, onLoad, saved), want: "a[1 5] b[7 2] c[7 3]"},
		{name: "an unknown function", content: sheetOf(t, onLoad, column(zero, "C3+1", "NOVEL(A3)")), want: refusal},
		{name: "names of a table's columns", content: sheetOf(t, onLoad, column(zero, "T[[#This Row],[a]]*2", "SUM(T[a])")), want: refusal},
		{name: "an unknown function under IFERROR", content: sheetOf(t, onLoad, column(zero, "IFERROR(NOVEL(A2),0)", "A3")), want: refusal},
		{name: "dropped", content: sheetOf(t, onLoad, column("%s", unknown, unknown)), opt: files.Options{Drop: []string{"c"}}, want: "a[1 5] b[7 2]"},
		{name: "totals", content: sheetOf(t, onLoad, sheetXML("", "a|b", "1|7", "5|2", unknown+"|"+unknown)), want: "a[1 5] b[7 2]", note: "2 formulas"},
	})
}

func TestHiddenSheetsArePassedOver(t *testing.T) {
	book := excelize.NewFile()
	index, err := book.NewSheet("Answers")
	book.SetActiveSheet(index)
	must(t, err, book.SetSheetRow("Sheet1", "A1", &[]any{1, 2}), book.SetSheetVisible("Sheet1", false))
	for i, row := range [][]any{{"tea", "coffee"}, {"yes", "no"}, {"no", "no"}, {"no", "yes"}} {
		must(t, book.SetSheetRow("Answers", fmt.Sprint("A", i+1), &row))
	}
	file, err := book.WriteToBuffer()
	must(t, err)
	check(t, []readCase{{name: "words alone", content: file.String(), opt: files.Options{Needs: table.Needs{Levels: [][]string{{"no", "yes"}}}},
		want: "tea{yes|no|no} coffee{no|no|yes} tea[1 0 0] coffee[0 0 1]", note: `sheet "Answers"`}})
}

// FuzzSheet changes a sheet's XML, since changes to an archive seldom get past its checksums.
func FuzzSheet(f *testing.F) {
	f.Add(towns)
	f.Add(sheetXML("A1:B1 A2:A3", "a||c", `<c r="A2" s="1"><v>1.5</v></c>|<c t="s"><v>0</v></c>|<c><f/><v>0</v></c>`, `|1,5|<c s="3"><v>9</v></c>`))
	f.Fuzz(func(t *testing.T, sheet string) {
		content := sheetOf(t, `<calcPr fullCalcOnLoad="1"/>`, sheet)
		checkSound(t, []byte(content), files.Options{Missing: "zero", MaxMemory: 1 << 26})
	})
}

func BenchmarkWorkbook(b *testing.B) {
	const rows, columns = 100_000, 20
	random := rand.New(rand.NewPCG(1, 2))
	book := excelize.NewFile()
	sheet, err := book.NewStreamWriter("Sheet1")
	must(b, err)
	for i := range rows {
		row := make([]any, columns)
		for j := range row {
			row[j] = random.NormFloat64()
		}
		must(b, sheet.SetRow(fmt.Sprint("A", i+1), row))
	}
	must(b, sheet.Flush())
	file, err := book.WriteToBuffer()
	must(b, err)
	for b.Loop() {
		_, err := files.ReadFrom(b.Context(), bytes.NewReader(file.Bytes()), files.Options{})
		must(b, err)
	}
}
