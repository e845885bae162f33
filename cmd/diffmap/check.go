package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/disk"
)

// The checks here run before any work, so that a mistake costs no time and no file.

// checkMapCommand checks a command that makes a table from the map of args[0].
func (j *job) checkMapCommand(args []string) error {
	return cmp.Or(j.checkFit(args[0]), j.checkTableOutput(), j.checkOutputs(args...))
}

// checkFit checks the options that say how to get a map from the input.
func (j *job) checkFit(input string) error {
	switch {
	case isModel(input):
		const reason = "a saved model keeps the settings of its fit; to change them, give the table instead"
		reading := j.groups.reading.without("join", "on", "codebook", "encoding")
		return cmp.Or(refuseGiven(reason, reading, j.groups.features, j.groups.graph, j.groups.coordinates), j.read.Validate())
	case j.neighborsFrom != "" && (j.isMatrix() || j.fit.Directed != ""):
		return errors.New("--neighbors-from goes with none of --graph, --distances and --directed")
	case j.graph && j.distances:
		return notice.Refusef(notice.BadOption, "a matrix holds affinities ({graph}) or {distances}; keep one")
	case j.distances:
		return cmp.Or(j.read.Validate(), j.fit.ValidateForDistances())
	case j.graph:
		return cmp.Or(refuseGiven("a graph has no columns", j.groups.reading, j.groups.features), j.fit.ValidateForGraph())
	}
	return cmp.Or(j.read.Validate(), j.fit.Validate(), checkShards(j.neighborsFrom != "", j.fit.Neighbors))
}

func checkShards(sharded bool, neighbors int) error {
	if sharded && (neighbors == 0 || neighbors == engine.AllNeighbors) {
		return errors.New("a search in shards needs a number of --neighbors, such as -k 15")
	}
	return nil
}

// refuseGiven returns an error if any option of the groups was given.
func refuseGiven(reason string, groups ...group) error {
	for _, g := range groups {
		if i := slices.IndexFunc(g.flags, func(flag *pflag.Flag) bool { return flag.Changed }); i >= 0 {
			return notice.Refusef(notice.BadOption, "{%s} does not apply: %s", g.flags[i].Name, reason)
		}
	}
	return nil
}

func (j *job) checkTableOutput() error {
	if j.output == "" || j.output == "-" || disk.IsStandardOutput(j.output) {
		j.output = ""
		return nil
	}
	return files.CheckOutput(j.output)
}

// checkOutputKind checks -o for a command that prints a page by default.
func (j *job) checkOutputKind(extensions ...string) error {
	if j.output == "-" {
		j.output = ""
	}
	if disk.IsStream(j.output) { // it gets JSON
		return nil
	}
	return checkExtension("-o", j.output, extensions...)
}

// outputs lists the paths that the command may write, its own result first. Those not asked for are empty.
func (j *job) outputs() []string {
	return append([]string{j.output, j.model, j.kernel, j.stationary, j.summary, j.views.report}, j.views.plots...)
}

// checkOutputs refuses outputs that cannot be written, or would replace an input or each other.
func (j *job) checkOutputs(inputs ...string) error {
	err := cmp.Or(checkExtension("--model", j.model, ".dmap"), checkExtension("--save-kernel", j.kernel, ".mtx", ".mtx.gz", ".mtx.zst", ".npz"),
		checkExtension("--save-stationary", j.stationary, ".npy"), j.views.check())
	if err != nil {
		return err
	}
	inputs = slices.Concat(inputs, j.read.Inputs(), j.shardFiles(), []string{j.weightsFile, j.views.shapesFile})
	var outputs []string
	for _, output := range j.outputs() {
		switch {
		case output == "":
		case disk.IsStream(output):
			info, _ := os.Stat(output)
			err = checkStream(output, info, inputs)
		default:
			err = checkFile(output, inputs, outputs)
			outputs = append(outputs, output)
		}
		if err != nil {
			return err
		}
	}
	if j.output == "" || disk.IsStream(j.output) {
		info, _ := os.Stdout.Stat()
		return checkStream("standard output", info, slices.Concat(inputs, outputs))
	}
	return nil
}

// shardFiles lists the parts of a search that --neighbors-from reads.
func (j *job) shardFiles() []string {
	parts, _ := fs.Glob(os.DirFS(j.neighborsFrom), "part-*.npz") // The pattern is valid.
	for k, part := range parts {
		parts[k] = filepath.Join(j.neighborsFrom, part)
	}
	return parts
}

// checkStream refuses a stream, such as /dev/fd/3, that the shell has pointed at one of the files.
// Its info is nil if the stream is not open.
func checkStream(name string, info fs.FileInfo, paths []string) error {
	for _, path := range paths {
		if info != nil && info.Mode().IsRegular() && isFile(info, path) {
			return fmt.Errorf("%s goes to %s, which this command also reads or writes; send it to another file", name, path)
		}
	}
	return nil
}

// checkFile refuses an output that cannot be written, or is an input or one of the other outputs.
func checkFile(output string, inputs, others []string) error {
	same := func(other string) bool { return sameFile(disk.Target(output), disk.Target(other)) }
	switch {
	case slices.ContainsFunc(inputs, same):
		return fmt.Errorf("%s is the input; choose another name for the output", output)
	case slices.ContainsFunc(others, same):
		return fmt.Errorf("%s is named for two outputs", output)
	case isFolder(output):
		return fmt.Errorf("cannot write %s: it is a folder", output)
	}
	return disk.Check(output)
}

func checkExtension(option, path string, extensions ...string) error {
	fits := func(extension string) bool { return strings.HasSuffix(strings.ToLower(path), extension) }
	if path != "" && !slices.ContainsFunc(extensions, fits) {
		return fmt.Errorf("%s %s: the name must end in %s", option, path, strings.Join(extensions, " or "))
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// sameFile reports whether an output, which need not exist yet, is the other file under any name.
func sameFile(output, other string) bool {
	a, err := os.Stat(output)
	if err != nil {
		return output != filepath.Dir(output) && filepath.Base(output) == filepath.Base(other) && sameFile(filepath.Dir(output), filepath.Dir(other))
	}
	return isFile(a, other)
}

// isFile reports whether path, which may be - for standard input, names the given file.
func isFile(file fs.FileInfo, path string) bool {
	other, err := os.Stat(path)
	if path == "-" {
		other, err = os.Stdin.Stat()
	}
	return err == nil && os.SameFile(file, other)
}
