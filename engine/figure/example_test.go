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

func ExampleWrite() {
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
	if err := figure.Write(ctx, &file, "png", m, figure.Options{Color: "true_length"}); err != nil {
		log.Fatal(err)
	}
	picture, err := png.DecodeConfig(&file)
	fmt.Println(picture.Width, picture.Height, err)
	// Output: 1800 1260 <nil>
}
