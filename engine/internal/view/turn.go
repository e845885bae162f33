package view

import "gonum.org/v1/gonum/mat"

// Turned returns the first two columns of a map, rotated and mirrored to lie as close as they can to
// those of guide, which has the same rows (orthogonal Procrustes). Components with similar eigenvalues
// swap or mix from one setting to the next, so maps that are alike need not look alike before that.
func Turned(coordinates, guide *mat.Dense) *mat.Dense {
	var product, u, v, turned mat.Dense
	var svd mat.SVD
	product.Mul(Plane(coordinates).T(), Plane(guide))
	svd.Factorize(&product, mat.SVDFull) // It cannot fail on four finite numbers.
	svd.UTo(&u)
	svd.VTo(&v)
	turned.Product(Plane(coordinates), &u, v.T())
	return &turned
}

// Plane returns the first two columns of a matrix. If it has only one, the second is 0.
func Plane(coordinates *mat.Dense) *mat.Dense {
	plane := mat.NewDense(coordinates.RawMatrix().Rows, 2, nil)
	plane.Copy(coordinates)
	return plane
}
