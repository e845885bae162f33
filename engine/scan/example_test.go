package scan_test

import (
	"context"
	"fmt"
	"log"

	"github.com/diffmap/diffmap/engine/scan"
	"github.com/diffmap/diffmap/engine/shapes"
)

func ExampleScan() {
	roll, err := shapes.Generate("roll", 1000, 1)
	if err != nil {
		log.Fatal(err)
	}
	result, err := scan.Scan(context.Background(), roll, scan.Options{Neighbors: []int{3, 10, 15, 200}, Epsilons: []float64{0}})
	if err != nil {
		log.Fatal(err)
	}
	for _, setting := range result.Settings {
		fmt.Printf("%s: %s, like PCA: %t\n", setting.Name(), setting.Verdict, setting.Linear > 0.9)
	}
	fmt.Println(result.Recommendation.Options)
	// Output:
	// N = 3: broken, like PCA: false
	// N = 10: sound, like PCA: false
	// N = 15: sound, like PCA: false
	// N = 200: sound, like PCA: true
	// --neighbors 15
}
