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
func (o Options) Validate() error { return o.resolve().validate() }

func (s settings) validate() error {
	if err := cmp.Or(s.validateValues(), s.Prepare.Validate()); err != nil {
		return err
	}
	switch {
	case s.Epsilon != 0 && s.findsEpsilon():
		return badOption("both ε = %g and the bandwidth %q are set; keep one", s.Epsilon, s.Bandwidth)
	case s.Neighbors != 0 && s.Share != 0:
		return badOption("both N = %d and the share %g are set; keep one", s.Neighbors, s.Share)
	case s.RowWeights != nil && s.RowWeightsColumn != "":
		return badOption("{row-weights} are given both as numbers and as the column %q; keep one", s.RowWeightsColumn)
	case s.Weight != nil && s.Kernel != "":
		return badOption("both a weight function and the kernel %q are set; keep one", s.Kernel)
	case (s.Epsilon != 0 || s.findsEpsilon()) && s.Kernel != Gaussian:
		return badOption("{epsilon} belongs to the Gaussian kernel; leave out {epsilon} or {kernel}")
	case s.Alpha != 0 && s.Kernel != Gaussian && s.Weight == nil:
		return badOption("{alpha} belongs to the Gaussian kernel; leave out {alpha} or {kernel}")
	case s.Directed != "" && !s.global:
		return badOption("{directed} needs a global ε: add {epsilon NUMBER} or {epsilon nearest}")
	case s.Radius != 0 && (s.Radius < leastRadius || s.Radius > mostRadius):
		return badOption("{radius} is %g; float64 can work with 1e-144 to 1e150", s.Radius)
	case s.Epsilon != 0 && s.Epsilon < leastRadius*leastRadius:
		return badOption("{epsilon} is %g; float64 can work with 1e-288 and above", s.Epsilon)
	case s.Kernel == Similarity && s.Prepare.Metric == prepare.Euclidean:
		return badOption("{kernel similarity} needs {metric cosine}, pearson or spearman")
	}
	return nil
}

// validateValues checks each setting by itself.
func (s settings) validateValues() error {
	switch {
	case s.Components < 0:
		return badOption("{components} is %d; it must be at least 1", s.Components)
	case s.Neighbors < 0 || s.Neighbors == 1:
		return badOption("{neighbors} is %d; it must be at least 2, since a row is its own first neighbour", s.Neighbors)
	case !(s.Share >= 0 && s.Share <= 1):
		return badOption("{neighbors} is %s of the rows; it must be above 0%% and at most 100%%", words.Percent(s.Share))
	case s.Landmarks < 0 || s.Landmarks == 1:
		return badOption("{landmarks} is %d; it must be at least 2", s.Landmarks)
	case !(s.Accuracy >= 0 && s.Accuracy < 1):
		return badOption("{accuracy} is %g; it must lie between 0 and 1", s.Accuracy)
	case !(s.Alpha >= 0 && s.Alpha <= 1):
		return badOption("{alpha} is %g; it must be from 0 to 1", s.Alpha)
	}
	return cmp.Or(
		notNegative("radius", s.Radius), notNegative("epsilon", s.Epsilon), notNegative("time", *s.Time),
		notNegative("threads", float64(s.Threads)), notNegative("max-memory", float64(s.MaxMemory)),
		oneOf("kernel", s.Kernel, Gaussian, Binary, Inverse, Similarity),
		oneOf("epsilon", s.Bandwidth, LocalBandwidth, NearestBandwidth, ScanBandwidth),
		oneOf("convention", s.Convention, WalkConvention, SymmetricConvention),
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
	given := o.resolve()
	shaping := given
	shaping.Resources = Resources{}
	if !reflect.DeepEqual(shaping, applicable.resolve()) {
		return badOption("a given graph has no columns or distances: only {components}, {accuracy}, {time}, {convention} and {alpha} apply")
	}
	return given.validateValues()
}

// ValidateForDistances is Validate for FitDistances.
func (o Options) ValidateForDistances() error {
	s := o.resolve()
	if !reflect.ValueOf(s.Prepare).IsZero() || s.Directed != "" || s.Orient != "" || s.RowWeightsColumn != "" || s.givesLandmarks() {
		return badOption("given distances have no columns, so these do not apply: the options for features, {directed}, {orient}, a column of {row-weights}, {kernel similarity} and {landmarks}")
	}
	if slices.Contains(s.RowWeights, 0) {
		return badOption("a map of given distances cannot place rows, so its {row-weights} must all be above 0")
	}
	return s.validate()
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
func (s settings) componentCount(rows, distinct int) (int, error) {
	counted := distinct
	if s.countsCopies() && s.RowWeights == nil {
		counted = rows
	}
	switch {
	case rows < 2:
		return 0, notice.Refusef(TooFewRows, "a map needs at least 2 rows, and there is only %d", rows)
	case distinct < 2:
		return 0, prepare.ErrAllEqual
	case s.Components >= counted:
		return 0, &ComponentsError{Components: s.Components, Rows: counted, Distinct: counted < rows}
	}
	return cmp.Or(s.Components, min(DefaultComponents, distinct-1)), nil
}
