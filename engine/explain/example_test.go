package explain_test

import (
	"context"
	"fmt"
	"log"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/shapes"
)

func rollMap(ctx context.Context) *engine.Map {
	roll, err := shapes.Generate("roll", 2000, 1)
	if err != nil {
		log.Fatal(err)
	}
	m, err := engine.Fit(ctx, roll, engine.Options{Components: 4, Orient: "true_length"})
	if err != nil {
		log.Fatal(err)
	}
	return m
}

func ExampleExplain() {
	ctx := context.Background()
	result, err := explain.Explain(ctx, rollMap(ctx), explain.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range result.Components {
		if c.New {
			fmt.Println(c.Name, "follows", c.Variables[0].Name)
		} else {
			fmt.Println(c.Name, "is a function of", c.Of)
		}
	}
	// Output:
	// dc1 follows true_length
	// dc2 is a function of [dc1]
	// dc3 is a function of [dc1]
	// dc4 follows y
}

func ExampleCompare() {
	ctx := context.Background()
	comparison, err := explain.Compare(ctx, rollMap(ctx), []string{"dc1>1"}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("The outer end stands out in", comparison.Differences[0].Name)
	// Output: The outer end stands out in true_length
}

func ExampleIndependent() {
	ctx := context.Background()
	names, _, err := explain.Independent(ctx, rollMap(ctx), 2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(names)
	// Output: [dc1 dc4]
}
