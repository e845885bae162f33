package notice_test

import (
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/diffmap/diffmap/engine"
	"github.com/diffmap/diffmap/engine/explain"
	"github.com/diffmap/diffmap/engine/figure"
	"github.com/diffmap/diffmap/engine/files"
	"github.com/diffmap/diffmap/engine/geo"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/engine/scan"
)

func TestEveryMentionNamesAFieldThatExists(t *testing.T) {
	owners := map[string]any{
		"Options": engine.Options{}, "Prepare": prepare.Options{}, "files.Options": files.Options{}, "explain.Options": explain.Options{},
		"figure.Options": figure.Options{}, "geo.Options": geo.Options{}, "scan.Options": scan.Options{},
	}
	mention, sources, mentions := regexp.MustCompile(`["( ]\{([a-z][a-z-]+)( [^{}\n]*)?\}`), os.DirFS(".."), 0
	err := fs.WalkDir(sources, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(sources, path)
		for _, found := range mention.FindAllSubmatch(source, -1) {
			name := notice.Phrasef("{%s}", found[1]).For(notice.Go)
			if dot := strings.LastIndex(name, "."); dot >= 0 {
				mentions++
				if _, exists := reflect.TypeOf(owners[name[:dot]]).FieldByName(name[dot+1:]); !exists {
					t.Errorf("%s mentions %s, but there is no %s", path, found[1], name)
				}
			}
		}
		return err
	})
	if err != nil || mentions == 0 {
		t.Errorf("found %d mentions: %v", mentions, err)
	}
}

func TestValuesAreWrittenAsGoTakesThem(t *testing.T) {
	got := notice.Phrasef("{landmarks all}, {neighbors %s}, {neighbors 15}", "1.2%").For(notice.Go)
	if want := "Options.Landmarks = AllLandmarks, Options.Share = 0.012, Options.Neighbors = 15"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestValuesAreWrittenAsPythonTakesThem(t *testing.T) {
	got := notice.Phrasef("{neighbors %s}, {row-weights people}, {na %s}, {levels 'a<b'}", "1.2%", `'Don'\''t know,"8,9"'`).For(notice.Python)
	if want := `n_neighbors=0.012, sample_weight="people", na=["Don't know", "8,9"], levels="a<b"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
