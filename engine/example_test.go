package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine"
)

func ExampleFit() {
	x := mat.NewDense(3, 3, []float64{
		1, 2, 3,
		1, 1, 0,
		5, 0, 4,
	})
	m, err := engine.Fit(context.Background(), x, engine.Options{Neighbors: engine.AllNeighbors, Epsilon: 16})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("λ = %.4f\n", m.Eigenvalues())
	fmt.Printf("dc1 = %.4f\n", mat.Col(nil, 0, m.Coordinates()))
	// Output:
	// λ = [0.6152 0.2567]
	// dc1 = [-0.2484 -0.5294 0.9512]
}

func ExampleMap_Transform() {
	ctx := context.Background()
	line := mat.NewDense(7, 1, []float64{0, 1, 2, 3, 4, 5, 6})
	fitted, err := engine.Fit(ctx, line, engine.Options{Components: 1, Neighbors: 3, Orient: "1"})
	if err != nil {
		log.Fatal(err)
	}
	var model bytes.Buffer // Save and Load do this with a file
	if err := fitted.Write(ctx, &model); err != nil {
		log.Fatal(err)
	}
	m, err := engine.Read(ctx, bytes.NewReader(model.Bytes()), int64(model.Len()), engine.Resources{})
	if err != nil {
		log.Fatal(err)
	}
	placed, err := m.Transform(ctx, mat.NewDense(2, 1, []float64{1, 100}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("fitted %.3f, placed %.3f, far %v\n", m.Coordinates().At(1, 0), placed.Coordinates.At(0, 0), placed.Far)
	// Output: fitted -1.112, placed -1.112, far [false true]
}
