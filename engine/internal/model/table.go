package model

// This file stores the table of a model: its features and the values of its labels.

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/internal/input"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/bundle"
	"github.com/diffmap/diffmap/knn/points"
)

type tableHeader struct {
	table.Table
	SparseColumns int  `json:"sparse_columns,omitempty"` // the width of the features, if they are sparse
	Float32       bool `json:"float32,omitempty"`        // whether the features came as float32; see narrow.go
	sentences
}

func labelArray(i int) string { return "label_" + strconv.Itoa(i) }

func encodeTable(ctx context.Context, t *table.Table, arrays bundle.Arrays, threads int) (*tableHeader, error) {
	features, err := points.FromMatrix(t.Matrix)
	if err != nil {
		return nil, err
	}
	h := &tableHeader{Table: *t}
	width := features.Width()
	if features.IsSparse() {
		h.SparseColumns, width = width, 1
	}
	maps.Copy(arrays, FeatureArrays(features))
	switch values := arrays["features"].Data.(type) {
	case []float64:
		err = narrow(ctx, arrays, values, width, threads)
	case []float32:
		h.Float32 = true
		err = narrow(ctx, arrays, values, width, threads)
	}
	for i, label := range t.Labels {
		if label.Values != nil {
			arrays[labelArray(i)] = bundle.Vector(label.Values)
		}
	}
	return h, err
}

// FeatureArrays returns the arrays that hold the features, in the type that they came in.
func FeatureArrays(features *points.Points) bundle.Arrays {
	raw := features.Packed().Raw()
	if !features.IsSparse() {
		return bundle.Arrays{"features": {Shape: []int{features.Len(), features.Width()}, Data: raw.Data}}
	}
	return bundle.Arrays{
		"features":       {Shape: []int{len(raw.Index)}, Data: raw.Data},
		"features_start": bundle.Offsets(raw.Start),
		"features_index": bundle.Vector(raw.Index),
	}
}

func decodeTable(ctx context.Context, h *tableHeader, arrays bundle.Arrays, threads int) (_ *table.Table, err error) {
	if _, narrowed := arrays[sizesArray]; narrowed {
		restore := widen[float64]
		if h.Float32 {
			restore = widen[float32]
		}
		if arrays["features"], err = restore(ctx, arrays, threads); err != nil {
			return nil, err
		}
	}
	t := &h.Table
	if t.Matrix, err = decodeFeatures(arrays, h.SparseColumns); err != nil {
		return nil, err
	}
	t.SetNotices(slices.Concat(t.Notices, h.notices()))
	for i := range t.Labels {
		t.Labels[i].Values = bundle.Values[float64](arrays, labelArray(i))
	}
	return t, input.Check(t)
}

func decodeFeatures(arrays bundle.Arrays, sparseColumns int) (mat.Matrix, error) {
	a := arrays["features"]
	start, index := arrays.Offsets("features_start"), bundle.Values[int32](arrays, "features_index")
	switch {
	case sparseColumns > 0:
		switch data := a.Data.(type) {
		case []float64:
			return points.NewSparse(len(start)-1, sparseColumns, start, index, data)
		case []float32:
			return points.NewSparse(len(start)-1, sparseColumns, start, index, data)
		}
	case len(a.Shape) == 2 && a.Shape[0] > 0 && a.Shape[1] > 0:
		switch data := a.Data.(type) {
		case []float64:
			return mat.NewDense(a.Shape[0], a.Shape[1], data), nil
		case []float32:
			return points.New(a.Shape[0], a.Shape[1], data)
		case []uint8:
			return points.New(a.Shape[0], a.Shape[1], data)
		}
	}
	return nil, errors.New("the features are no matrix")
}
