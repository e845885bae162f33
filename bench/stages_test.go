package bench

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/knn"
	"github.com/diffmap/diffmap/knn/points"
	"github.com/diffmap/diffmap/lanczos/laplacian"
)

// must stops the benchmark on an error.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// onInputs runs a benchmark on generated inputs, and on the .npy files in the folder DIFFMAP_BENCH_DATA.
func onInputs(b *testing.B, run func(b *testing.B, x *knn.Points)) {
	for _, name := range []string{"roll-100000x3", "helix-100000x3", "noise-20000x20", "survey-50000x300", "pixels-20000x784"} {
		b.Run("input="+name, func(b *testing.B) { run(b, must(Input(name))) })
	}
	if folder := os.Getenv("DIFFMAP_BENCH_DATA"); folder != "" {
		for _, path := range must(filepath.Glob(filepath.Join(folder, "*.npy"))) {
			b.Run("input="+filepath.Base(path), func(b *testing.B) {
				run(b, must(points.FromMatrix(must(files.Read(b.Context(), path, files.Options{})).Matrix)))
			})
		}
	}
}

func search(b *testing.B, x *knn.Points, method knn.Method) *knn.Lists {
	index := must(knn.NewIndex(b.Context(), x, knn.Options{Method: method}))
	return must(index.Neighbors(b.Context(), knn.Query{K: 15}))
}

// BenchmarkDefaultMap times a fit on default settings, on each SIMD path that the CPU runs.
func BenchmarkDefaultMap(b *testing.B) {
	onInputs(b, func(b *testing.B, x *knn.Points) {
		onEachSIMDPath(b, func(b *testing.B) {
			for b.Loop() {
				must(engine.Fit(b.Context(), x, engine.Options{})).Coordinates()
			}
		})
	})
}

// BenchmarkFitNarrow times the map at N = 15. The default map should take at most three times as long.
func BenchmarkFitNarrow(b *testing.B) {
	onInputs(b, func(b *testing.B, x *knn.Points) {
		for b.Loop() {
			must(engine.Fit(b.Context(), x, engine.Options{Neighbors: engine.FirstNeighbors})).Coordinates()
		}
	})
}

// BenchmarkFitWide times N as a share of the rows, which rests on landmarks in all but the smallest inputs.
func BenchmarkFitWide(b *testing.B) {
	onInputs(b, func(b *testing.B, x *knn.Points) {
		for b.Loop() {
			must(engine.Fit(b.Context(), x, engine.Options{Share: engine.WideShare})).Coordinates()
		}
	})
}

func BenchmarkFitDistances(b *testing.B) {
	const rows = 3000
	x, distances := mat.DenseCopyOf(must(Input("survey-3000x20"))), mat.NewDense(rows, rows, nil)
	distances.Apply(func(i, j int, _ float64) float64 { return floats.Distance(x.RawRowView(i), x.RawRowView(j), 2) }, distances)
	for b.Loop() {
		must(engine.FitDistances(b.Context(), distances, engine.Options{}))
	}
}

func BenchmarkSearch(b *testing.B) {
	onInputs(b, func(b *testing.B, x *knn.Points) {
		for b.Loop() {
			search(b, x, knn.Auto)
		}
	})
}

// BenchmarkSearchMethods sets the tree and the scan beside their baseline, kyroy/kdtree.
func BenchmarkSearchMethods(b *testing.B) {
	for _, name := range []string{"roll-20000x3", "survey-5000x8", "survey-2000x50"} {
		x := must(Input(name))
		for _, method := range []knn.Method{knn.Reference, knn.Tree, knn.Scan} {
			b.Run("input="+name+"/method="+method.String(), func(b *testing.B) {
				for b.Loop() {
					search(b, x, method)
				}
			})
		}
	}
}

func BenchmarkGraph(b *testing.B) {
	onInputs(b, func(b *testing.B, x *knn.Points) {
		lists := search(b, x, knn.Auto)
		for b.Loop() {
			must(lists.Graph(b.Context(), knn.Options{}))
		}
	})
}

// localKernel returns the kernel of the local bandwidth, with its nodes in the order of a fit.
func localKernel(b *testing.B, x *knn.Points) *laplacian.Graph {
	lists := search(b, x, knn.Auto)
	g := must(lists.Graph(b.Context(), knn.Options{}))
	for i, row := range g.Order {
		for e := g.Start[i]; e < g.Start[i+1]; e++ {
			g.Dist2[e] = math.Exp(-2 * g.Dist2[e] / (lists.Reach2[row] + lists.Reach2[g.Order[g.Index[e]]]))
		}
	}
	return &laplacian.Graph{Start: g.Start, Index: g.Index, Weight: g.Dist2, Loop: slices.Repeat([]float64{1}, len(g.Order))}
}

func BenchmarkEigen(b *testing.B) {
	onInputs(b, func(b *testing.B, x *knn.Points) {
		kernel := localKernel(b, x)
		for b.Loop() {
			result := must(laplacian.Smallest(b.Context(), kernel, 10, laplacian.Options{}))
			b.ReportMetric(float64(result.Products), "products")
		}
	})
}

func BenchmarkTransform(b *testing.B) {
	onInputs(b, func(b *testing.B, x *knn.Points) {
		rows, _ := x.Dims()
		var fitted, fresh []int32
		for row := range int32(rows) {
			if row%10 == 0 {
				fresh = append(fresh, row)
			} else {
				fitted = append(fitted, row)
			}
		}
		m := must(engine.Fit(b.Context(), x.Select(fitted), engine.Options{}))
		for i, batch := range []mat.Matrix{x.Select(fresh[:1]), x.Select(fresh)} {
			b.Run([]string{"rows=one", "rows=tenth"}[i], func(b *testing.B) {
				for b.Loop() {
					must(m.Transform(b.Context(), batch))
				}
			})
		}
	})
}

func BenchmarkFiles(b *testing.B) {
	out := files.Output{Values: must(Input("survey-50000x50"))}
	for j := range 50 {
		out.Names = append(out.Names, "v"+strconv.Itoa(j))
	}
	for _, format := range []string{"csv", "csv.gz", "csv.zst", "parquet", "npy"} {
		path := filepath.Join(b.TempDir(), "table."+format)
		check(files.Write(b.Context(), path, out))
		b.Run("write/format="+format, func(b *testing.B) {
			for b.Loop() {
				check(files.Write(b.Context(), path, out))
			}
		})
		b.Run("read/format="+format, func(b *testing.B) {
			for b.Loop() {
				must(files.Read(b.Context(), path, files.Options{}))
			}
		})
	}
}
