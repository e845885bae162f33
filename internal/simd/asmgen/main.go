// Command asmgen writes the amd64 assembly of package simd. It is a module of its own, so that
// users of the library do not depend on avo.
//
// Each family of kernels has one file here, which is listed in families and holds its own
// generate directive. Run "go generate" in this folder after changing one.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"

	"github.com/mmcloughlin/avo/build"
)

// families maps NAME to the function that emits the kernels of ../NAME_amd64.s.
var families = map[string]func(){"float": floatFamily, "search": searchFamily, "sparse": sparseFamily}

func main() {
	name := flag.String("family", "", "the family of kernels to write")
	flag.Parse()
	emit, ok := families[*name]
	if !ok {
		log.Fatalf("unknown family %q", *name)
	}
	emit()
	build.Generate()
	if err := encodeVNNI(flag.Lookup("out").Value.String()); err != nil {
		log.Fatal(err)
	}
}

var vnniInstruction = regexp.MustCompile(`VPDPBUSD +Y\d+, Y\d+, Y\d+`)

// encodeVNNI spells out as bytes each VPDPBUSD on 256-bit registers in a file. Go's assembler knows only
// its AVX-512 form, and AVX-VNNI needs VEX.256.66.0F38.W0 50 /r.
func encodeVNNI(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, vnniInstruction.ReplaceAllFunc(text, func(instruction []byte) []byte {
		var signed, unsigned, sum uint32
		if _, err := fmt.Sscanf(string(instruction), "VPDPBUSD Y%d, Y%d, Y%d", &signed, &unsigned, &sum); err != nil || max(signed, unsigned, sum) > 15 {
			log.Fatalf("cannot encode %s", instruction)
		}
		registers := (^sum&8)<<4 | 1<<6 | (^signed&8)<<2 | 2
		source := (^unsigned&15)<<3 | 5
		return fmt.Appendf(nil, "LONG $0x50%02x%02xc4; BYTE $0x%02x // %s", source, registers, 0xc0|sum&7<<3|signed&7, instruction)
	}), 0o666)
}
