package sparsefile

// This file reads the counts that 10x Genomics' Cell Ranger writes as three files: matrix.mtx with
// a row for each gene and a column for each cell, barcodes.tsv with a line for each cell, and
// features.tsv (before version 3, genes.tsv) with the identifier, name and kind of each gene. Each
// may be compressed, and archives such as GEO put the sample's name before all three.

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/engine/files/internal/source"
	"github.com/diffmap/diffmap/engine/internal/grid"
	"github.com/diffmap/diffmap/engine/internal/lookup"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
	"github.com/diffmap/diffmap/knn/points"
)

// A TenX is the paths of the three files of a sample.
type TenX struct{ matrix, barcodes, features string }

var (
	matrixName   = regexp.MustCompile(`^(.*)matrix\.mtx(\.gz|\.zst)?$`)
	barcodesName = regexp.MustCompile(`^(.*)barcodes\.tsv(\.gz|\.zst)?$`)
	featuresName = regexp.MustCompile(`^(.*)(?:features|genes)\.tsv(\.gz|\.zst)?$`)
)

// FindTenX returns the sample that path stands for, as its folder or as its matrix. It returns nil
// for any other file, and an error for any other folder.
func FindTenX(path string) (*TenX, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return sampleOf(path)
	}
	matrices := byPrefix(path, matrixName)
	switch names := slices.Sorted(maps.Values(matrices)); len(names) {
	case 0:
	case 1:
		if sample, err := sampleOf(filepath.Join(path, names[0])); sample != nil || err != nil {
			return sample, err
		}
	default:
		return nil, notice.Refusef(grid.Unreadable, "this folder holds several samples; name one of %s", words.Quoted(names, 5))
	}
	return nil, notice.Refusef(grid.Unreadable, "this is a folder, and not one of 10x Genomics with matrix.mtx, barcodes.tsv and features.tsv; name a file")
}

// byPrefix returns the names in a folder that match a pattern, by what comes before their fixed part.
func byPrefix(folder string, pattern *regexp.Regexp) map[string]string {
	content, _ := os.ReadDir(folder) // A folder that cannot be listed shows no sample.
	names := map[string]string{}
	for _, file := range slices.Backward(content) { // Of two with one prefix, the first stays.
		if parts := pattern.FindStringSubmatch(file.Name()); parts != nil {
			names[parts[1]] = file.Name()
		}
	}
	return names
}

// sampleOf returns nil unless path is a matrix with files of 10x beside it. The samples of a series
// may share the folder's only list of features.
func sampleOf(path string) (*TenX, error) {
	folder := filepath.Dir(path)
	parts := matrixName.FindStringSubmatch(filepath.Base(path))
	if parts == nil {
		return nil, nil
	}
	prefix, lists := parts[1], byPrefix(folder, featuresName)
	barcodes, features := byPrefix(folder, barcodesName)[prefix], lists[prefix]
	if barcodes == "" && features == "" {
		return nil, nil
	}
	if len(lists) == 1 {
		features = slices.Collect(maps.Values(lists))[0]
	}
	if barcodes == "" || features == "" {
		return nil, notice.Refusef(grid.Unreadable, "these counts of 10x Genomics need both %sbarcodes.tsv and %[1]sfeatures.tsv beside them", prefix)
	}
	return &TenX{matrix: path, barcodes: filepath.Join(folder, barcodes), features: filepath.Join(folder, features)}, nil
}

// geneExpression is the kind of feature that counts a gene's transcripts. The other kinds, such as
// antibodies, are counted on scales of their own, and would drown the genes.
const geneExpression = "Gene Expression"

// Read returns a row for each cell, labelled by its barcode, and a column for each gene, by its name.
func (t *TenX) Read(ctx context.Context, opt source.Request) (*grid.Grid, error) {
	counts, err := source.DecodeFile(ctx, t.matrix, opt, func(ctx context.Context, in *source.Input) (*points.Points, error) {
		return readMarket(ctx, in, true)
	})
	if err != nil {
		return nil, err
	}
	opt.Progress = nil
	barcodes, err := source.DecodeFile(ctx, t.barcodes, opt, linesOf(counts.Len(), "columns"))
	if err != nil {
		return nil, err
	}
	features, err := source.DecodeFile(ctx, t.features, opt, linesOf(counts.Width(), "rows"))
	if err != nil {
		return nil, err
	}
	names, genes := nameFeatures(features, opt.Fitted)
	if len(genes) > 0 && len(genes) < len(names) {
		counts = counts.Columns(genes)
		names = vec.Pick(names, genes)
	}
	g, err := newGrid(counts, names)
	if err != nil {
		return nil, err
	}
	g.AddLabel("barcode", barcodes)
	g.Notef("Read the 10x counts with a row for each of %s.", words.Count(g.Rows, "cell"))
	if others := len(features) - len(names); others > 0 {
		g.Notef("Left out %s of another kind than %q.", words.Count(others, "feature"), geneExpression)
	}
	return g, nil
}

// nameFeatures returns a name for each line of features.tsv, and which of them are genes. The name is
// the symbol. Where several have one symbol it is SYMBOL_ID, so that new rows match in any order. New
// rows follow the fitted names, which in a model of format 2 are SYMBOL and SYMBOL_2.
func nameFeatures(lines, fitted []string) (names []string, genes []int) {
	place, uses := lookup.Positions(fitted), map[string]int{}
	known := func(name string) bool { _, found := place[name]; return found }
	var ids []string
	for j, line := range lines {
		fields := strings.Split(line, "\t")
		ids, names = append(ids, fields[0]), append(names, fields[min(1, len(fields)-1)])
		if len(fields) > 2 && fields[2] == geneExpression {
			genes = append(genes, j)
		}
	}
	for j, symbol := range names {
		if _, isGene := slices.BinarySearch(genes, j); isGene || genes == nil {
			uses[symbol]++
		}
	}
	for j, symbol := range names {
		if full := symbol + "_" + ids[j]; known(full) || uses[symbol] > 1 && !known(symbol+"_2") {
			names[j] = full
		}
	}
	return names, genes
}

// linesOf returns a reader of one line for each of so many rows or columns of the matrix.
func linesOf(count int, what string) source.Decoder[[]string] {
	return func(_ context.Context, in *source.Input) (lines []string, err error) {
		scanner := bufio.NewScanner(in)
		for scanner.Scan() && len(lines) <= count {
			if line := strings.TrimSpace(scanner.Text()); line != "" {
				lines = append(lines, line)
			}
		}
		if scanner.Err() == nil && len(lines) != count {
			return nil, fmt.Errorf("it does not have one line for each of the matrix's %d %s", count, what)
		}
		return lines, scanner.Err()
	}
}
