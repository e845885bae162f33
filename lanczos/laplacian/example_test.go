package laplacian_test

import (
	"context"
	"fmt"

	"github.com/diffmap/diffmap/lanczos/laplacian"
)

func ExampleSmallest() {
	// A ring of 10,000 nodes has the gaps 1 − cos(2πj/10,000), each twice.
	const n = 10_000
	ring := &laplacian.Graph{Start: []int{0}}
	for i := range int32(n) {
		ring.Index = append(ring.Index, (i+n-1)%n, (i+1)%n)
		ring.Weight = append(ring.Weight, 1, 1)
		ring.Start = append(ring.Start, len(ring.Index))
	}
	result, err := laplacian.Smallest(context.Background(), ring, 3, laplacian.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%.5e, and next %.2e\n", result.Gaps, result.NextGap)
	// Output: [1.97392e-07 1.97392e-07 7.89568e-07], and next 7.90e-07
}
