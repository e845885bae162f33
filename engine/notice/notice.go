// Package notice holds what the library has to say, as data: notes on what it did, warnings on
// what looks wrong, and refusals. Programs tell notices apart by their [Code]. People read the
// sentence, whose options are spelt as their [Caller] types them.
package notice

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/diffmap/diffmap/internal/words"
)

// A Code names a kind of notice. Codes stay the same between releases, while sentences may change.
// Each package declares its own.
type Code string

// BadOption is the code of a setting that is wrong whatever the data.
const BadOption Code = "bad_option"

// A Level says how serious a notice is.
type Level string

// The levels.
const (
	Note    Level = "note"    // something was done that the options do not show
	Warning Level = "warning" // there is a result, but something about it looks wrong
	Refusal Level = "refusal" // there is no result
)

// A Notice is one note, warning or refusal. A refusal is returned as an error, in which
// errors.AsType[*Notice] finds it.
type Notice struct {
	Code    Code     `json:"code"`
	Level   Level    `json:"level"`
	Options []string `json:"options,omitempty"` // those that the sentence names, such as "max-memory"
	Rows    []int    `json:"rows,omitempty"`    // those that it is about, counted from 0
	Columns []string `json:"columns,omitempty"`
	// Text is the sentence. It is worded for Go unless the notice comes from For.
	Text string `json:"text"`
	// Phrase is the sentence before it was worded. It is empty once the wording is final.
	Phrase Phrase `json:"phrase,omitempty"`

	cause error
}

// Notef returns a note. The format is that of [Phrasef].
func Notef(code Code, format string, args ...any) *Notice {
	return newNotice(code, Note, Phrasef(format, args...))
}

// Warnf returns a warning. The format is that of [Phrasef].
func Warnf(code Code, format string, args ...any) *Notice {
	return newNotice(code, Warning, Phrasef(format, args...))
}

// Refusef returns a refusal. The format is that of [Phrasef], and one %w may wrap a cause.
func Refusef(code Code, format string, args ...any) *Notice {
	formatted := fmt.Errorf(marks.Replace(format), args...)
	n := newNotice(code, Refusal, Phrase(formatted.Error()))
	n.cause = errors.Unwrap(formatted)
	return n
}

func newNotice(code Code, level Level, phrase Phrase) *Notice {
	return &Notice{Code: code, Level: level, Options: phrase.options(), Text: phrase.For(Go), Phrase: phrase}
}

// About sets the rows and columns that a new notice is about, and returns it.
func (n *Notice) About(rows []int, columns []string) *Notice {
	n.Rows, n.Columns = rows, columns
	return n
}

func (n *Notice) Error() string { return n.Text }

// Unwrap returns the cause of a refusal, or nil.
func (n *Notice) Unwrap() error { return n.cause }

// For returns a copy of the notice in its final wording for a caller.
func (n *Notice) For(caller Caller) *Notice {
	worded := n.clone()
	if n.Phrase != "" {
		worded.Text = n.Phrase.For(caller)
		worded.Phrase = ""
	}
	return worded
}

func (n *Notice) clone() *Notice {
	c := *n
	c.Options, c.Rows, c.Columns = slices.Clone(n.Options), slices.Clone(n.Rows), slices.Clone(n.Columns)
	return &c
}

// A List is some notices, in the order in which they arose.
type List []*Notice

// Clone returns a copy that shares nothing with l.
func (l List) Clone() List { return l.each((*Notice).clone) }

// For returns a copy of the notices in their final wording for a caller.
func (l List) For(caller Caller) List {
	return l.each(func(n *Notice) *Notice { return n.For(caller) })
}

func (l List) each(convert func(*Notice) *Notice) List {
	converted := make(List, len(l))
	for i, n := range l {
		converted[i] = convert(n)
	}
	return converted
}

// Texts returns the sentences of one level. The result is never nil, so that JSON shows a list.
func (l List) Texts(level Level) []string {
	texts := []string{}
	for _, n := range l {
		if n.Level == level {
			texts = append(texts, n.Text)
		}
	}
	return texts
}

// Find returns the first notice with the given code, or nil.
func (l List) Find(code Code) *Notice {
	for _, n := range l {
		if n.Code == code {
			return n
		}
	}
	return nil
}

// Within returns the notices that an error wraps, outermost first.
func Within(err error) List {
	var found List
	if n, ok := err.(*Notice); ok { //nolint:errorlint // this function does the unwrapping
		found = append(found, n)
	}
	switch wrapper := err.(type) { //nolint:errorlint // as above
	case interface{ Unwrap() error }:
		found = append(found, Within(wrapper.Unwrap())...)
	case interface{ Unwrap() []error }:
		for _, cause := range wrapper.Unwrap() {
			found = append(found, Within(cause)...)
		}
	}
	return found
}

// Word returns the message of an error, with every notice in it worded for a caller.
func Word(err error, caller Caller) string {
	message := err.Error()
	for _, n := range Within(err) {
		message = strings.Replace(message, n.Text, n.For(caller).Text, 1)
	}
	return message
}

// TooLarge is the code of a [MemoryError].
const TooLarge Code = "memory"

// A MemoryError refuses work that would need more memory than allowed, before any of it is allocated.
type MemoryError struct {
	Needed, Limit int64  // in bytes; Needed is an estimate
	Remedy        Phrase // what would need less
}

func (e *MemoryError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the refusal as a notice.
func (e *MemoryError) Unwrap() error {
	return Refusef(TooLarge, "this needs about %s of memory, and the limit ({max-memory}) is %s: %s",
		words.Size(e.Needed), words.Size(e.Limit), e.Remedy)
}
