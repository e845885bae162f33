package engine

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/model"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/bundle"
	"github.com/diffmap/diffmap/internal/npy"
)

const version1 = "../testdata/version1.dmap"

// version1Fit is the fit that testdata/version1.dmap holds. It uses every part of the format.
func version1Fit() (*table.Table, Options) {
	x := tabulate(41, func(i int) []float64 {
		v := float64(i % 40)
		return []float64{v + float64(i%40/20*400), float64(i % 40 * 7 % 5), v * v / 40, 10 + v/8}
	})
	names, scores := make([]string, 41), make([]float64, 41)
	for i := range names {
		names[i], scores[i] = "Ort "+string(rune('À'+i)), float64(i)/4
	}
	labels := []table.Label{{Name: "name", Text: names}, table.NumericLabel("score", scores)}
	return &table.Table{Matrix: x, Names: []string{"a", "b", "c", "size"}, Labels: labels, Notices: notice.List{{Code: "note", Level: notice.Note, Text: "A note."}}},
		Options{Components: 3, Epsilon: 2, Alpha: 0.5, Time: new(2.0), Orient: "score",
			Prepare: prepare.Options{Per: "size", Scale: prepare.Standard, Weights: map[string]float64{"a": 20}, PCA: 2}}
}

// The file was written once, and must open whole in every later release. Never write it again.
func TestVersion1Opens(t *testing.T) {
	m, err := Load(t.Context(), version1, Resources{})
	if err != nil {
		t.Fatal(err)
	}
	data, opt := version1Fit()
	// That release cut the Gaussian off at N = 15 in spite of α, and bridged the two pieces.
	k := m.model.Kernel
	want := denseKernel(mat.DenseCopyOf(m.Points()), nil, Options{Neighbors: 15, Epsilon: opt.Epsilon})
	i, j := slices.Index(k.Node, k.Bridges[0].I), slices.Index(k.Node, k.Bridges[0].J)
	want.Set(i, j, math.Exp(-2))
	want.Set(j, i, math.Exp(-2))
	q := rowSums(want)
	want.Apply(func(i, j int, value float64) float64 { return value / math.Sqrt(q[i]*q[j]) }, want)
	checkSpectrum(t, m, want)
	near(t, "points", values(mat.DenseCopyOf(m.Points())), values(mat.DenseCopyOf(mustFit(t, data, opt).Points())), 1e-8)
	near(t, "placed", values(mustPlace(t, m, data).Coordinates), values(m.Coordinates()), 1e-8)
	kept, s := m.Table(), m.Summary()
	if !mat.Equal(kept, data) || !slices.Equal(kept.Labels[0].Text, data.Labels[0].Text) || !slices.Equal(kept.Labels[1].Values, data.Labels[1].Values) {
		t.Errorf("the table is %+v", kept)
	}
	if s.Bridges != 1 || s.DistinctRows != 40 || s.Alpha != 0.5 || s.Prepare.Per != "size" || s.Notes[0] != "A note." {
		t.Errorf("the summary is %+v", s)
	}
}

// This file too was written once, by the release of format 2. The numbers are those that it printed.
func TestVersion2Opens(t *testing.T) {
	m, err := Load(t.Context(), "../testdata/version2.dmap", Resources{})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "row 45", m.Coordinates().RawRowView(45), []float64{1.064938904984366, -0.28122398585093183, -0.4144787077188263}, 1e-15)
	near(t, "placed", values(mustPlace(t, m, mat.NewDense(2, 2, []float64{2, 2, 0, 9})).Coordinates), []float64{
		-1.1887849026264676, -0.6844551996799243, -0.28121785518298237, -0.517710470022343, 1.000359362795386, 1.255487663790941,
	}, 1e-12)
	checkPlacement(t, saveAndLoad(t, m), m.Table())
	if s := m.Summary(); s.DistinctRows != 60 || s.Neighbors != 15 || m.Labels()[0].Text[45] != "p45" || m.Table().At(45, 1) != 33.75 {
		t.Errorf("the summary is %+v, and the table %+v", s, m.Table())
	}
}

func readModel(t *testing.T, file []byte) (*Map, error) {
	t.Helper()
	return Read(t.Context(), bytes.NewReader(file), int64(len(file)), Resources{MaxMemory: 1 << 28})
}

func version1Bytes(t testing.TB) []byte {
	t.Helper()
	file, err := os.ReadFile(version1)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// rezip returns a sound archive in which one member's text is replaced.
func rezip(t *testing.T, file []byte, member, old, replacement string) []byte {
	t.Helper()
	var result bytes.Buffer
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	in, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	check(err)
	out := zip.NewWriter(&result)
	for _, f := range in.File {
		r, err := f.Open()
		check(err)
		content, err := io.ReadAll(r)
		check(err)
		if f.Name == member {
			content = bytes.Replace(content, []byte(old), []byte(replacement), 1)
		}
		w, err := out.Create(f.Name)
		check(err)
		_, err = w.Write(content)
		check(err)
	}
	check(out.Close())
	return result.Bytes()
}

func TestDamagedModels(t *testing.T) {
	file := version1Bytes(t)
	_, err := readModel(t, file[:len(file)/2])
	wantError(t, err, "cut short")
	wantCode(t, err, BadModel)
	_, err = readModel(t, rezip(t, file, "header.json", `"alpha":0.5`, `"alpha":0.6`))
	wantError(t, err, "altered")
	_, err = readModel(t, rezip(t, file, "manifest.json", `"version":1`, `"version":9`))
	wantError(t, err, "version 9", "newer")

	// A flipped bit is refused, unless it is in a part of the zip structure that means nothing.
	want, err := readModel(t, file)
	if err != nil {
		t.Fatal(err)
	}
	for at := 0; at < len(file); at += 23 {
		file[at] ^= 4
		if m, err := readModel(t, file); err == nil {
			near(t, "placed", values(mustPlace(t, m, m.Table()).Coordinates), values(mustPlace(t, want, want.Table()).Coordinates), 0)
		}
		file[at] ^= 4
	}
}

func TestDiagnosticsMustMatchTheSpectrum(t *testing.T) {
	m := mustFit(t, rectangle(30), Options{Components: 2})
	m.model.Diagnostics.Stranded = []int{30}
	var file bytes.Buffer
	if err := m.Write(t.Context(), &file); err != nil {
		t.Fatal(err)
	}
	_, err := readModel(t, file.Bytes())
	wantError(t, err, "diagnostics")
}

// seedModels returns small models that between them have every part of the format.
func seedModels(f *testing.F) [][]byte {
	f.Helper()
	files := [][]byte{version1Bytes(f)}
	add := func(m *Map, err error) {
		var file bytes.Buffer
		if err != nil {
			f.Fatal(err)
		}
		if err := m.Write(f.Context(), &file); err != nil {
			f.Fatal(err)
		}
		files = append(files, file.Bytes())
	}
	data, opt := version1Fit()
	opt.Landmarks = 20
	add(Fit(f.Context(), data, opt))
	add(Fit(f.Context(), data, Options{Components: 2, Prepare: prepare.Options{
		Categories: []string{"b"}, PerGroups: []prepare.Group{{Columns: []string{"a"}, Per: "size"}}, Fill: prepare.Mean,
		Apply: []prepare.Transform{{Function: prepare.Rank}}, Clip: 1.5, Scale: prepare.Standard, Metric: prepare.Pearson,
	}}))
	add(Fit(f.Context(), rectangle(20), Options{Components: 2, Alpha: 0.5, RowWeights: slices.Repeat([]float64{0, 1, 2, 3}, 5)}))
	d := distanceMatrix(rectangle(12))
	entries := entriesOf(d, func(i, j int) bool { return max(i, j) < 11 })
	add(FitDistances(f.Context(), entries, Options{Components: 2}))
	add(Fit(f.Context(), entries, Options{Components: 2, Prepare: prepare.Options{Apply: []prepare.Transform{{Function: prepare.Sqrt}}}}))
	return files
}

// FuzzRead feeds the loader raw bytes, and then a model whose checksums are right but whose header
// and one array are the fuzzer's. Whatever loads must be usable.
func FuzzRead(f *testing.F) {
	var seeds []bundle.Arrays
	for seed, file := range seedModels(f) {
		var header json.RawMessage
		arrays, err := model.Format.Read(f.Context(), bytes.NewReader(file), int64(len(file)), &header)
		if err != nil {
			f.Fatal(err)
		}
		seeds = append(seeds, arrays)
		f.Add(uint(seed), []byte(header), "", file)
		for name, array := range arrays {
			var encoded bytes.Buffer
			if err := npy.Write(&encoded, array); err != nil {
				f.Fatal(err)
			}
			f.Add(uint(seed), []byte(header), name, encoded.Bytes())
		}
	}
	f.Fuzz(func(t *testing.T, seed uint, header []byte, name string, content []byte) {
		changed := maps.Clone(seeds[seed%uint(len(seeds))])
		if array, err := npy.Read(bytes.NewReader(content), int64(len(content))); err == nil {
			changed[name] = array
		}
		var sealed bytes.Buffer
		if model.Format.Write(t.Context(), &sealed, json.RawMessage(header), changed) == nil && name != "" {
			content = sealed.Bytes()
		}
		if m, err := readModel(t, content); err == nil {
			useModel(t, m)
		}
	})
}

// useModel asks a loaded map for all that it offers. It may refuse, but must not panic.
func useModel(t *testing.T, m *Map) {
	t.Helper()
	if rows, columns := m.Coordinates().Dims(); rows != m.Summary().Rows || columns != len(m.Names()) {
		t.Errorf("the coordinates are %d × %d", rows, columns)
	}
	data, _ := version1Fit()
	_, _ = m.Transform(t.Context(), data)
	_, _ = m.Transform(t.Context(), m.Table())
	_, _ = m.Variables(t.Context())
	_, _ = m.Kernel(t.Context())
	_, _ = m.WalkWithoutBridges(t.Context())
	_, _ = m.Verdict()
	for _, row := range m.Summary().Stranded {
		_ = m.Pieces()[row]
	}
}
