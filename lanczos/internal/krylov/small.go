package krylov

import (
	"slices"

	"github.com/diffmap/diffmap/internal/dense"
)

// This file holds helpers for the small dense matrices, which have a row or a column for each vector of a basis.

// panelColumns and panelRows view the part of a small matrix that belongs to panel j.
func panelColumns(m dense.Matrix, j int) dense.Matrix { return m.ColumnRange(j*Width, (j+1)*Width) }
func panelRows(m dense.Matrix, j int) dense.Matrix    { return m.RowRange(j*Width, (j+1)*Width) }

// corner views the first rows and columns of m.
func corner(m dense.Matrix, order int) dense.Matrix {
	return m.RowRange(0, order).ColumnRange(0, order)
}

func identity(n int) dense.Matrix { return diagonal(slices.Repeat([]float64{1}, n)) }

func diagonal(values []float64) dense.Matrix {
	m := dense.New(len(values), len(values))
	for i, value := range values {
		m.Row(i)[i] = value
	}
	return m
}

// submatrix copies the rows and columns of m with the given numbers.
func submatrix(m dense.Matrix, numbers []int) dense.Matrix {
	sub := dense.New(len(numbers), len(numbers))
	for i, row := range numbers {
		for j, column := range numbers {
			sub.Row(i)[j] = m.Row(row)[column]
		}
	}
	return sub
}

// setSymmetric stores block in h with its first entry at (row, column), and its mirror image.
func setSymmetric(h dense.Matrix, row, column int, block dense.Matrix) {
	for i := range block.Rows {
		for j, value := range block.Row(i) {
			h.Row(row + i)[column+j] = value
			h.Row(column + j)[row+i] = value
		}
	}
}

// changeBasis returns rows·h·rowsᵀ, which is the symmetric matrix h in the basis that rows give.
func changeBasis(rows, h dense.Matrix) dense.Matrix {
	product := dense.Product(dense.Product(rows, h), rows.Transposed())
	setSymmetric(product, 0, 0, product) // rounding leaves it slightly lopsided
	return product
}
