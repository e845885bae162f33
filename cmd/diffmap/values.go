package main

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/diffmap/diffmap/engine"
)

// A parsed is an option's value that a function reads.
type parsed struct {
	words []string // for shell completion
	parse func(text string) error
}

func (p parsed) Set(text string) error { return p.parse(text) }
func (p parsed) String() string        { return "" }
func (p parsed) Type() string          { return "value" }

// oneOf reads one of the words, in any case.
func oneOf[T ~string](target *T, words ...T) parsed {
	var p parsed
	for _, word := range words {
		p.words = append(p.words, string(word))
	}
	p.parse = func(text string) error {
		*target = T(strings.ToLower(text))
		if !slices.Contains(words, *target) {
			return fmt.Errorf("the choices are %s", strings.Join(p.words, ", "))
		}
		return nil
	}
	return p
}

// count reads a whole number from 1 up, or one of the words.
func count(target *int, words map[string]int) parsed {
	p := parsed{words: slices.Sorted(maps.Keys(words))}
	p.parse = func(text string) error {
		if value, ok := words[text]; ok {
			*target = value
			return nil
		}
		value, err := strconv.Atoi(text)
		if err != nil || value < 1 {
			return errors.New(strings.Join(append([]string{"it must be a whole number from 1 up"}, p.words...), ", or "))
		}
		*target = value
		return nil
	}
	return p
}

// numberIf reads a number that passes a test. kind says what such numbers are.
func numberIf(target *float64, kind string, passes func(float64) bool) parsed {
	return parsed{parse: func(text string) error {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || !passes(value) {
			return errors.New("it must be " + kind)
		}
		*target = value
		return nil
	}}
}

func number(target *float64) parsed {
	return numberIf(target, "a number", func(float64) bool { return true })
}

// positive reads a finite number above 0.
func positive(target *float64) parsed {
	return numberIf(target, "a number above 0", func(x float64) bool { return 0 < x && x < math.Inf(1) })
}

// epsilon reads ε as a number, or as the name of a way to find it.
func epsilon(opt *engine.Options) parsed {
	named := oneOf(&opt.Bandwidth, engine.LocalBandwidth, engine.NearestBandwidth, engine.ScanBandwidth)
	return parsed{named.words, func(text string) error {
		opt.Epsilon, opt.Bandwidth = 0, "" // The last one given counts.
		if positive(&opt.Epsilon).Set(text) != nil && named.Set(text) != nil {
			return errors.New("it must be a number above 0, or local, nearest or scan")
		}
		return nil
	}}
}

// size reads bytes with an optional unit. K, M, G and T are powers of 1024, with or without B or iB.
func size(target *int64) parsed {
	return parsed{parse: func(text string) error {
		number := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), "B"), "I")
		unit := 1.0
		for power, letter := range []string{"K", "M", "G", "T"} {
			if rest, found := strings.CutSuffix(number, letter); found {
				number, unit = rest, math.Pow(1024, float64(power+1))
				break
			}
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if err != nil || !(value*unit >= 1 && value*unit < 1<<62) {
			return errors.New("it must be a size such as 500M or 8GiB")
		}
		*target = int64(value * unit)
		return nil
	}}
}

func shard(target *engine.Shard) parsed {
	return parsed{parse: func(text string) error {
		part, parts, _ := strings.Cut(text, "/")
		if count(&target.Part, nil).Set(part) != nil || count(&target.Parts, nil).Set(parts) != nil {
			return errors.New("it must be like 2/8; shards count from 1")
		}
		return target.Validate()
	}}
}

// eachItem reads values separated by commas.
func eachItem(parse func(text string) error) parsed {
	return parsed{parse: func(text string) error {
		for word := range strings.SplitSeq(text, ",") {
			if err := parse(strings.TrimSpace(word)); err != nil {
				return fmt.Errorf("%q: %w", word, err)
			}
		}
		return nil
	}}
}

// listOf reads values separated by commas, each as item does.
func listOf[T any](target *[]T, item func(*T) parsed) parsed {
	return eachItem(func(text string) error {
		var value T
		err := item(&value).Set(text)
		*target = append(*target, value)
		return err
	})
}
