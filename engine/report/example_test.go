package report_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/report"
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
	var page strings.Builder // or a file
	if err := report.Write(ctx, &page, m, report.Options{Title: "A Swiss roll", Color: "true_length"}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(page.String(), "<h1>A Swiss roll</h1>"))
	// Output: true
}
