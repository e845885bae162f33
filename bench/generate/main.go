// Generate writes a benchmark input, such as survey-20000x100, to standard output as an .npy file.
package main

import (
	"log"
	"os"

	"github.com/diffmap/diffmap/bench"
	"github.com/diffmap/diffmap/internal/npy"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate KIND-ROWSxCOLUMNS > X.npy")
	}
	x, err := bench.Input(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	rows, columns := x.Dims()
	if err := npy.Write(os.Stdout, npy.Array{Shape: []int{rows, columns}, Data: x.Packed().Raw().Data}); err != nil {
		log.Fatal(err)
	}
}
