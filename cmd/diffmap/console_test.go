package main

import (
	"slices"
	"strconv"
	"testing"

	"github.com/diffmap/diffmap/engine/notice"
)

func TestManyNotesOfOneKindAreOne(t *testing.T) {
	notices := notice.List{notice.Notef("other", "Once."), notice.Notef("other", "Once."), notice.Warnf("many", "Kept apart.")}
	for j := range 97 {
		name := "q" + strconv.Itoa(j)
		notices = append(notices, notice.Notef("many", "%s is a label.", name).About(nil, []string{name}))
	}
	want := []string{"Once.", `q0 is a label. There are 96 more like this, on "q1", "q2", "q3" and 93 more; --summary has all.`}
	if got := condense(notices, notice.Note).Texts(notice.Note); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
