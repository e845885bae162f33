// Command asmgen writes the amd64 assembly of package simd. It is a module of its own, so that
// users of the library do not depend on avo.
//
// Each family of kernels has one file here, which adds itself to families and holds its own
// generate directive. Run "go generate" in this folder after changing one.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"
)

// families maps NAME to the function that emits the kernels of ../NAME_amd64.s.
var families = map[string]func(){}

func main() {
	name := flag.String("family", "", "the family of kernels to write")
	flag.Parse()
	emit, ok := families[*name]
	if !ok {
		log.Fatalf("unknown family %q", *name)
	}
	emit()
	build.Generate()
}
