// Package hook lets one package of this module call functions of another that are no part of its public API.
// The package that uses a hook declares its methods, whose types cannot be named here.
package hook

var (
	// Recipes saves and restores recipes. Package engine/prepare sets it for engine/internal/model.
	Recipes any
	// Tables makes tables of decoded cells. Package engine/table sets it for engine/files.
	Tables any
)
