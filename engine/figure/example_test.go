package figure_test

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"log"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/figure"
	"github.com/diffmap/diffmap/engine/shapes"
)

func ExampleNew() {
	ctx := context.Background()
	roll, err := shapes.Generate("roll", 3000, 1)
	if err != nil {
		log.Fatal(err)
	}
	m, err := engine.Fit(ctx, roll, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	f, err := figure.New(ctx, m, figure.Options{Color: "true_length"})
	if err != nil {
		log.Fatal(err)
	}
	if err := f.Write(ctx, &file, "png"); err != nil {
		log.Fatal(err)
	}
	picture, err := png.DecodeConfig(&file)
	fmt.Println(picture.Width, picture.Height, err)
	// Output: 1800 1260 <nil>
}
