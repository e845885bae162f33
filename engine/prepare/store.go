package prepare

// This file stores a recipe in a model: its steps as JSON, and their large arrays beside it.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/bundle"
	"github.com/diffmap/diffmap/internal/hook"
)

// stepTypes holds the name under which models store each kind of step.
var stepTypes = map[string]reflect.Type{
	"encode":    reflect.TypeFor[encoding](),
	"divide":    reflect.TypeFor[division](),
	"fill":      reflect.TypeFor[filling](),
	"transform": reflect.TypeFor[transformation](),
	"rank":      reflect.TypeFor[ranking](),
	"center":    reflect.TypeFor[centering](),
	"clip":      reflect.TypeFor[clipping](),
	"sparsify":  reflect.TypeFor[sparsifying](),
	"scale":     reflect.TypeFor[scaling](),
	"project":   reflect.TypeFor[PCA](),
	"direct":    reflect.TypeFor[direction](),
}

// A stepList is stored as a list of objects, each with its step's name as the only key.
type stepList []step

func (l stepList) MarshalJSON() ([]byte, error) {
	named := []map[string]step{}
	for _, s := range l {
		for name, stepType := range stepTypes {
			if reflect.TypeOf(s).Elem() == stepType {
				named = append(named, map[string]step{name: s})
			}
		}
	}
	return json.Marshal(named)
}

func (l *stepList) UnmarshalJSON(text []byte) error {
	var named []map[string]json.RawMessage
	if err := json.Unmarshal(text, &named); err != nil {
		return err
	}
	for _, object := range named {
		for name, fields := range object {
			if stepTypes[name] == nil || len(object) > 1 {
				return fmt.Errorf("the preparation has the unknown step %q", name)
			}
			s := reflect.New(stepTypes[name]).Interface().(step)
			if err := json.Unmarshal(fields, s); err != nil {
				return err
			}
			*l = append(*l, s)
		}
	}
	return nil
}

// arrays returns the fields of the steps that are too large for JSON, by their names in a model.
func (d *recipeData) arrays() map[string]*[]float64 {
	fields := map[string]*[]float64{}
	if r, at := findStep[*ranking](d.ToVariables); at >= 0 {
		fields["ranked_values"] = &r.Values
		fields["ranks"] = &r.Ranks
	}
	if c, at := findStep[*centering](d.ToVariables); at >= 0 {
		fields["group_means"] = &c.Means
	}
	if pca, at := findStep[*PCA](d.ToPoints); at >= 0 {
		fields["pca_axes"] = &pca.Axes
	}
	return fields
}

// store has the methods by which a model saves and restores its recipe.
type store struct{}

func init() { hook.Recipes = store{} }

// Encode returns the recipe as a model stores it, and adds its large arrays to the model's.
func (store) Encode(r *Recipe, arrays bundle.Arrays) (json.RawMessage, error) {
	for name, field := range r.plan.arrays() {
		arrays[name] = bundle.Vector(*field)
	}
	return json.Marshal(r.plan)
}

// Restore returns the recipe that Encode stored, or that a model of format 1 holds, once it has
// checked that it is safe to apply. fitted and opt are the table and the options of its fit.
func (store) Restore(ctx context.Context, header json.RawMessage, arrays bundle.Arrays, fitted *table.Table, opt Options) (*Recipe, error) {
	r := &Recipe{fitted: fitted, weights: normalized(opt.RowWeights), maxMemory: opt.MaxMemory}
	if err := json.Unmarshal(header, &r.plan); err != nil {
		return nil, err
	}
	isFormat1 := r.plan.ToVariables == nil
	if isFormat1 {
		if err := r.plan.migrate(header); err != nil {
			return nil, err
		}
	}
	for name, field := range r.plan.arrays() {
		*field = bundle.Values[float64](arrays, name)
	}
	if err := r.plan.check(); err != nil {
		return nil, err
	}
	if isFormat1 {
		return r, r.repeatChecks(ctx, opt)
	}
	return r, nil
}

// check returns an error unless each step fits the columns that the one before leaves.
func (d *recipeData) check() error {
	// There is a factor for each column, so the file bounds the memory that the steps take.
	if d.Columns < 1 || d.Columns > len(d.Factors) || d.Names != nil && len(d.Names) != d.Columns {
		return fmt.Errorf("the preparation's names and factors do not fit its %d columns", d.Columns)
	}
	variables := widthAfter(d.ToVariables, d.Columns)
	_, fills := findStep[*filling](d.ToVariables)
	if fills < 0 || variables != len(d.Factors) || countNonzero(d.Factors) == 0 || widthAfter(d.ToPoints, variables) == 0 {
		return fmt.Errorf("the preparation's steps do not fit its %d columns", d.Columns)
	}
	_, lateEncoding := findStep[*encoding](d.ToVariables[1:])
	if lateEncoding >= 0 || len(d.encoding().sources(d.Columns)) != variables || slices.Contains(d.Notices, nil) {
		return errors.New("the preparation's steps or notices are out of order")
	}
	return Options{Fill: d.Fill}.Validate()
}

// widthAfter returns the number of columns that the steps make of so many, or 0 if one does not fit.
func widthAfter(steps []step, columns int) int {
	for _, s := range steps {
		if columns > 0 {
			columns = s.width(columns)
		}
	}
	return columns
}
