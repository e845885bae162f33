package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn"
)

// onEachSIMDPath runs a benchmark once for each SIMD path that this CPU runs, as simd=PATH. A process
// chooses its path when it starts, so each path but the present one runs in a process of its own, whose
// time is passed on. The benchmark must have no sub-benchmarks.
func onEachSIMDPath(b *testing.B, benchmark func(b *testing.B)) {
	for _, path := range simd.Supported() {
		b.Run("simd="+string(path), func(b *testing.B) {
			if path == simd.Active() {
				benchmark(b)
				return
			}
			pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(b.Name()), "/", "$/^") + "$"
			run := exec.CommandContext(b.Context(), os.Args[0], "-test.run=-", "-test.bench="+pattern,
				"-test.benchtime="+flag.Lookup("test.benchtime").Value.String())
			run.Env = append(os.Environ(), "DIFFMAP_SIMD="+string(path))
			output := must(run.Output()) // which takes the whole benchtime, so that this runs only once
			b.ReportMetric(must(strconv.ParseFloat(string(nanosecondsPerOp.FindSubmatch(output)[1]), 64)), "ns/op")
		})
	}
}

var nanosecondsPerOp = regexp.MustCompile(`(\S+) ns/op`)

// BenchmarkScanBySIMD finds the 15 nearest neighbours of all rows.
func BenchmarkScanBySIMD(b *testing.B) {
	x := must(Input("survey-15000x300"))
	onEachSIMDPath(b, func(b *testing.B) {
		for b.Loop() {
			search(b, x, knn.Scan)
		}
	})
}

// BenchmarkJoinBySIMD places rows among landmarks.
func BenchmarkJoinBySIMD(b *testing.B) {
	x, q := must(Input("survey-15000x300")), knn.Query{K: 60, SkipHugeTies: true}
	onEachSIMDPath(b, func(b *testing.B) {
		index := must(knn.NewIndex(b.Context(), must(Input("survey-5000x300")), knn.Options{}))
		reach2 := must(index.Neighbors(b.Context(), q)).Reach2
		for b.Loop() {
			check(index.JoinEach(b.Context(), x, q, reach2, nil, func(int, []knn.Neighbor, float64) {}))
		}
	})
}

// BenchmarkJoin places new rows among landmarks, from within the data to far outside it.
func BenchmarkJoin(b *testing.B) {
	const landmarks, fresh = 10000, 5000
	x := must(Input("survey-15000x300"))
	rows := make([]int32, landmarks+fresh)
	for i := range rows {
		rows[i] = int32(i)
	}
	index := must(knn.NewIndex(b.Context(), x.Select(rows[:landmarks]), knn.Options{}))
	for _, k := range []int{15, 32, 64, 120} {
		q := knn.Query{K: k, SkipHugeTies: true}
		reach2 := must(index.Neighbors(b.Context(), q)).Reach2
		for _, distance := range []float64{1, 3, 10, 1000} {
			var scaled mat.Dense
			scaled.Scale(distance, x.Select(rows[landmarks:]))
			queries := must(knn.FromMatrix(&scaled))
			b.Run(fmt.Sprintf("k=%d/distance=%g", k, distance), func(b *testing.B) {
				for b.Loop() {
					check(index.JoinEach(b.Context(), queries, q, reach2, nil, func(int, []knn.Neighbor, float64) {}))
				}
			})
		}
	}
}
