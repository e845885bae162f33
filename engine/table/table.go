// Package table holds rows of numbers together with their column names and labels.
package table

import "gonum.org/v1/gonum/mat"

// A Table is a matrix of features, the columns that make up distances, beside labels, the
// columns that are only carried along. As a mat.Matrix it is its features.
type Table struct {
	mat.Matrix          // the features: a *mat.Dense, or *knn.Points for float32 and uint8
	Names      []string // of the features; nil for a bare array
	Labels     []Label

	Notes    []string // what reading skipped, dropped or filled in, as sentences
	Warnings []string // what looks wrong, and what to try
}

// A Label is a column that is carried to the output as it came in.
type Label struct {
	Name   string
	Text   []string  // one for each row
	Values []float64 // the same as numbers, NaN where missing; nil unless the column is numeric
}
