package engine

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/internal/words"
)

// Between these radii, squared distances neither underflow nor overflow.
const leastRadius, mostRadius = 1e-144, 1e150

// Validate reports settings that are wrong whatever the data. Fit calls it.
func (o Options) Validate() error {
	if err := cmp.Or(o.validateValues(), o.Prepare.Validate()); err != nil {
		return err
	}
	addEpsilon := notice.Phrasef("needs a global ε: add {epsilon NUMBER} or {epsilon nearest}")
	givesEpsilon := o.Epsilon != 0 || o.findsEpsilon()
	switch {
	case o.Epsilon != 0 && o.Bandwidth != "":
		return badOption("both ε = %g and the bandwidth %q are set; keep one", o.Epsilon, o.Bandwidth)
	case o.Neighbors != 0 && o.Share != 0:
		return badOption("both N = %d and the share %g are set; keep one", o.Neighbors, o.Share)
	case o.RowWeights != nil && o.RowWeightsColumn != "":
		return badOption("{row-weights} are given both as numbers and as the column %q; keep one", o.RowWeightsColumn)
	case o.Weight != nil && o.Kernel != "":
		return badOption("both a weight function and the kernel %q are set; keep one", o.Kernel)
	case givesEpsilon && !o.gaussian():
		return badOption("{epsilon} belongs to the Gaussian kernel; leave out {epsilon} or {kernel}")
	case o.Alpha != 0 && !o.global() && o.Weight == nil:
		return badOption("{alpha} %s", addEpsilon)
	case o.Directed != "" && !o.global():
		return badOption("{directed} %s", addEpsilon)
	case o.Radius != 0 && (o.Radius < leastRadius || o.Radius > mostRadius):
		return badOption("{radius} is %g; float64 can work with 1e-144 to 1e150", o.Radius)
	case o.Epsilon != 0 && o.Epsilon < leastRadius*leastRadius:
		return badOption("{epsilon} is %g; float64 can work with 1e-288 and above", o.Epsilon)
	case o.Kernel == Similarity && o.Prepare.Metric == prepare.Euclidean:
		return badOption("{kernel similarity} needs {metric cosine}, pearson or spearman")
	}
	return nil
}

// validateValues checks each setting by itself.
func (o Options) validateValues() error {
	switch {
	case o.Components < 0:
		return badOption("{components} is %d; it must be at least 1", o.Components)
	case o.Neighbors < 0 || o.Neighbors == 1:
		return badOption("{neighbors} is %d; it must be at least 2, since a row is its own first neighbour", o.Neighbors)
	case !(o.Share >= 0 && o.Share <= 1):
		return badOption("{neighbors} is %s of the rows; it must be above 0%% and at most 100%%", words.Percent(o.Share))
	case o.Landmarks < 0 || o.Landmarks == 1:
		return badOption("{landmarks} is %d; it must be at least 2", o.Landmarks)
	case !(o.Accuracy >= 0 && o.Accuracy < 1):
		return badOption("{accuracy} is %g; it must lie between 0 and 1", o.Accuracy)
	case !(o.Alpha >= 0 && o.Alpha <= 1):
		return badOption("{alpha} is %g; it must be from 0 to 1", o.Alpha)
	}
	return cmp.Or(
		notNegative("radius", o.Radius), notNegative("epsilon", o.Epsilon), notNegative("time", o.time()),
		notNegative("threads", float64(o.Threads)), notNegative("max-memory", float64(o.MaxMemory)),
		oneOf("kernel", o.Kernel, Gaussian, Binary, Inverse, Similarity),
		oneOf("epsilon", o.Bandwidth, LocalBandwidth, NearestBandwidth, ScanBandwidth),
		oneOf("convention", o.Convention, WalkConvention, SymmetricConvention),
	)
}

func notNegative(option string, value float64) error {
	if !vec.NotNegative(value) {
		return badOption("{%s} is %g; it must be finite and not negative", option, value)
	}
	return nil
}

func oneOf[T ~string](option string, value T, choices ...T) error {
	if value != "" && !slices.Contains(choices, value) {
		return badOption("{%s} is %q; the choices are %v", option, value, choices)
	}
	return nil
}

// ValidateForGraph is Validate for FitGraph.
func (o Options) ValidateForGraph() error {
	applicable := Options{Components: o.Components, Accuracy: o.Accuracy, Time: o.Time, Convention: o.Convention, Alpha: o.Alpha}
	given := o
	given.Resources = Resources{}
	if !reflect.DeepEqual(given, applicable) {
		return badOption("a given graph has no columns or distances: only {components}, {accuracy}, {time}, {convention} and {alpha} apply")
	}
	return o.validateValues()
}

// ValidateForDistances is Validate for FitDistances.
func (o Options) ValidateForDistances() error {
	if !reflect.ValueOf(o.Prepare).IsZero() || o.Directed != "" || o.Orient != "" || o.RowWeightsColumn != "" || o.Kernel == Similarity || o.givesLandmarks() {
		return badOption("given distances have no columns, so these do not apply: the options for features, {directed}, {orient}, a column of {row-weights}, {kernel similarity} and {landmarks}")
	}
	return o.Validate()
}

func badOption(format string, args ...any) error {
	return notice.Refusef(notice.BadOption, format, args...)
}

// TooFewRows is the code of the refusal of a table with fewer rows than the map needs.
const TooFewRows notice.Code = "too_few_rows"

// A ComponentsError refuses more components than the rows have, which is one fewer than their number.
type ComponentsError struct {
	Components int  // as asked for
	Rows       int  // as the kernel counts them
	Distinct   bool // whether copies were left out of Rows
}

func (e *ComponentsError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the refusal as a notice.
func (e *ComponentsError) Unwrap() error {
	what := "rows"
	if e.Distinct {
		what = "distinct rows"
	}
	return notice.Refusef(TooFewRows, "{components} is %d, but %d %s have at most %d", e.Components, e.Rows, what, e.Rows-1)
}

// componentCount returns how many components to compute for a table with so many distinct rows.
func (o Options) componentCount(rows, distinct int) (int, error) {
	counted := distinct
	if o.countsCopies() {
		counted = rows
	}
	switch {
	case rows < 2:
		return 0, notice.Refusef(TooFewRows, "a map needs at least 2 rows, and there is only %d", rows)
	case distinct < 2:
		return 0, prepare.ErrAllEqual
	case o.Components >= counted:
		return 0, &ComponentsError{Components: o.Components, Rows: counted, Distinct: counted < rows}
	}
	return cmp.Or(o.Components, min(DefaultComponents, distinct-1)), nil
}
