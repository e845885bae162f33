//go:build !linux

package engine

import "errors"

func addressSpace() (uint64, error) { return 0, errors.ErrUnsupported }
