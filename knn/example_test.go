package knn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/diffmap/diffmap/knn"
)

// line indexes points on a line.
func line(values ...float64) *knn.Index {
	points, err := knn.NewPoints(len(values), 1, values)
	if err != nil {
		log.Fatal(err)
	}
	index, err := knn.NewIndex(context.Background(), points, knn.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return index
}

func Example() {
	ctx := context.Background()
	points, err := knn.NewPoints(4, 2, []float32{0, 0, 3, 4, 3, 5, 0, 1})
	if err != nil {
		log.Fatal(err)
	}
	index, err := knn.NewIndex(ctx, points, knn.Options{})
	if err != nil {
		log.Fatal(err)
	}
	lists, err := index.Neighbors(ctx, knn.Query{K: 3})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(lists.Row(0))
	graph, err := lists.Graph(ctx, knn.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(graph.CSR().At(1, 0))
	// Output:
	// [0 3 1] [0 1 25]
	// 5
}

func ExampleIndex_Bridges() {
	bridges, err := line(0, 1, 10, 11, 14).Bridges(context.Background(), []int32{0, 0, 1, 1, 2})
	fmt.Println(bridges, err)
	// Output: [{3 4 9} {1 2 81}] <nil>
}

func ExampleIndex_Join() {
	queries, err := knn.NewPoints(1, 1, []uint8{3})
	if err != nil {
		log.Fatal(err)
	}
	// Row 1 is the nearest to 3, and row 2 reaches as far.
	lists, err := line(0, 1, 10).Join(context.Background(), queries, knn.Query{K: 1}, []float64{1, 1, 81}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(lists.Row(0))
	// Output: [1 2] [4 49]
}

func ExampleDistinct() {
	points, err := knn.NewPoints(4, 1, []float64{7, 5, 7, 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(knn.Distinct(context.Background(), points, 0))
	// Output: [0 1 3] [0 1 0 2] <nil>
}
