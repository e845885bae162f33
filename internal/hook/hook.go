// Package hook lets one package of this module call functions of another that are no part of its public API.
package hook

// Recipes saves and restores recipes. Package engine/prepare sets it, and engine/internal/model, which
// declares its methods, uses it. Its type cannot be named here, since this package comes before both.
var Recipes any
