package main

// The Python package runs the command, and shows its messages as they are.

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

func init() {
	if caller == notice.Python {
		words.FirstRow = 0
	}
}

// asNotice turns the parser's error about an option into a refusal, which any caller can spell.
func asNotice(err error) error {
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return notice.Refusef(notice.BadOption, "{%s} cannot be %q: %w", bad.GetFlag().Name, bad.GetValue(), bad.Unwrap())
	}
	if bad, ok := errors.AsType[*pflag.NotExistError](err); ok {
		return notice.Refusef(notice.BadOption, "there is no parameter {%s} here", bad.GetSpecifiedName())
	}
	return err
}
