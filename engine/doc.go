// Package engine computes diffusion maps: a few coordinates for each row of a table that follow
// the data's own geometry.
//
// [Fit] prepares the rows, finds their exact neighbours, weighs the edges into a sparse kernel K,
// and takes the leading eigenpairs of D^-½ K D^-½, where D holds the row sums of K. The result is
// a [Map], which gives coordinates, places new rows, and can be saved. The zero [Options] are the
// command's defaults. docs/method.md has the definitions.
//
// The files here only put the stages in order. Each stage is a package under internal that returns
// a finished value: input, search, kernel, spectrum, diagnose. To follow a row, start at fit.go,
// and go on to stages.go. settings.go says what the options imply, and variants.go how maps differ.
//
// Nothing here prints or changes its input, and a Map may be used from many goroutines at once.
// A Map keeps a reference to the matrix that it was fitted on, which must not change afterwards.
// What the engine has to say comes as data: see package notice.
package engine
