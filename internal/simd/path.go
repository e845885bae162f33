// Package simd holds the innermost loops, once for each kind of CPU and once in portable Go.
// The assembly is generated: see the module in asmgen.
package simd

import (
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/cpu"
)

// A Path is a family of kernels.
type Path string

// The paths, by the names that DIFFMAP_SIMD takes.
const (
	Portable Path = "portable"
	AVX2     Path = "avx2"    // with FMA, POPCNT and BMI2
	AVXVNNI  Path = "avxvnni" // the same, with byte products on 256-bit registers
	AVX512   Path = "avx512"  // F, BW, DQ, VL and VNNI
	NEON     Path = "neon"    // any arm64
	NEONDot  Path = "neondot" // with the dot-product instructions
)

// Supported lists the paths that this CPU runs, slowest first.
func Supported() []Path {
	paths := []Path{Portable}
	x86 := &cpu.X86
	if x86.HasAVX2 && x86.HasFMA && x86.HasPOPCNT && x86.HasBMI2 && runtime.GOARCH == "amd64" {
		paths = append(paths, AVX2)
		if x86.HasAVXVNNI {
			paths = append(paths, AVXVNNI)
		}
		if x86.HasAVX512F && x86.HasAVX512BW && x86.HasAVX512DQ && x86.HasAVX512VL && x86.HasAVX512VNNI {
			paths = append(paths, AVX512)
		}
	}
	if runtime.GOARCH == "arm64" {
		paths = append(paths, NEON)
		if cpu.ARM64.HasASIMDDP {
			paths = append(paths, NEONDot)
		}
	}
	return paths
}

// Active returns the path in use: the one that the environment variable DIFFMAP_SIMD names, if
// this CPU runs it, and otherwise the fastest.
func Active() Path { return active }

var active = choose(Path(os.Getenv("DIFFMAP_SIMD")))

func choose(wanted Path) Path {
	paths := Supported()
	if slices.Contains(paths, wanted) {
		return wanted
	}
	return paths[len(paths)-1]
}
