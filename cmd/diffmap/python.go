package main

// The Python package runs the command, and shows its messages as they are.

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/pflag"

	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/words"
)

func init() {
	if caller == notice.Python {
		words.FirstRow = 0
	}
}

// printAsData writes each notice as a line of JSON, for the program that runs the command.
func printAsData(notices ...*notice.Notice) {
	encoder := json.NewEncoder(os.Stderr)
	for _, n := range notices {
		_ = encoder.Encode(n) // There is no other place to complain.
	}
}

// refusalOf returns the whole message of an error as one refusal, with the code, rows and columns of
// its first notice. The parser's errors about options become notices, so that Python can spell them.
func refusalOf(err error) *notice.Notice {
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		err = notice.Refusef(notice.BadOption, "{%s} cannot be %q: %w", bad.GetFlag().Name, bad.GetValue(), bad.Unwrap())
	} else if bad, ok := errors.AsType[*pflag.NotExistError](err); ok {
		err = notice.Refusef(notice.BadOption, "there is no parameter {%s} here", bad.GetSpecifiedName())
	}
	refusal := &notice.Notice{Level: notice.Refusal}
	if first, ok := errors.AsType[*notice.Notice](err); ok {
		refusal = first.For(caller)
	}
	refusal.Text = notice.Word(err, caller)
	return refusal
}
