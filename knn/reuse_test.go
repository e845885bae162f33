package knn

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/diffmap/diffmap/knn/internal/searchtest"
)

// Small requests reuse scratch space. That must bound what they allocate, and carry nothing over.
func TestOneRowQueriesReuseTheirMemory(t *testing.T) {
	for method, columns := range map[Method]int{Tree: 3, Scan: 40, Inverted: 5} {
		t.Run(fmt.Sprint(method), func(t *testing.T) {
			queries := searchtest.Generate(searchtest.Noise, 2, 100, columns)
			var bytes []uint64
			for _, rows := range []int{3000, 30000} {
				ix := must(NewIndex(t.Context(), searchtest.Generate(searchtest.Noise, 1, rows, columns), Options{Method: method, Threads: 1}))
				reach2 := slices.Repeat([]float64{0.01}, rows)
				for _, q := range []Query{{K: 200}, {K: 15, SkipHugeTies: true}} {
					all := must(ix.Join(t.Context(), queries, q, reach2, nil))
					var before, after runtime.MemStats
					for i := range queries.Len() {
						if i == queries.Len()/2 {
							runtime.ReadMemStats(&before)
						}
						one := must(ix.Join(t.Context(), queries.Select([]int32{int32(i)}), q, reach2, nil))
						if index, dist2 := all.Row(i); !reflect.DeepEqual([]any{index, dist2}, []any{one.Index, one.Dist2}) {
							t.Fatalf("row %d alone got %v, want %v", i, one.Index, index)
						}
					}
					runtime.ReadMemStats(&after)
					bytes = append(bytes, (after.TotalAlloc-before.TotalAlloc)/uint64(queries.Len()/2))
				}
			}
			const spare = 8000 // under a third of a byte for each further row
			if bytes[2] > bytes[0]+spare || bytes[3] > bytes[1]+spare {
				t.Errorf("a query allocates %d bytes in the small table, and %d in the large one", bytes[:2], bytes[2:])
			}
			t.Log(bytes)
		})
	}
}
