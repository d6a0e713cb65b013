package main

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// A rate is a false-positive rate. As a flag it takes a fraction or a
// percentage.
type rate float64

const defaultRate rate = 0.01

func (r *rate) Set(text string) error {
	number, isPercentage := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(number, 64)
	if err == nil && isPercentage {
		// Adjusting the exponent parses 0.7% to the same float64 as 0.007; a division by 100 would round differently.
		value, err = strconv.ParseFloat(strconv.FormatFloat(value, 'f', -1, 64)+"e-2", 64)
	}
	if err != nil || !(value > 0 && value < 1) {
		return errors.New("expected a rate above 0 and below 1, such as 0.01, 1% or 1e-6")
	}
	*r = rate(value)
	return nil
}

func (r rate) String() string { return strconv.FormatFloat(float64(r), 'g', -1, 64) }

func (rate) Type() string { return "RATE" }

// A count is a number of keys or lines. As a flag value it is decimal, with an optional exponent or unit suffix.
type count int

// The suffix m is not a count unit, because it denotes minutes in --window.
var (
	quantityPattern = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?(?:[eE]\+?[0-9]{1,2})?)(.*)$`)
	countUnits      = map[string]int64{"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "B": 1e9, "T": 1e12}
)

// parseQuantity returns the exact value of a decimal number and its unit.
func parseQuantity(text string, units map[string]int64) (value *big.Rat, ok bool) {
	parts := quantityPattern.FindStringSubmatch(text)
	if parts == nil || units[parts[2]] == 0 {
		return nil, false
	}
	value, ok = new(big.Rat).SetString(parts[1])
	if !ok {
		return nil, false
	}
	return value.Mul(value, big.NewRat(units[parts[2]], 1)), true
}

func (c *count) Set(text string) error {
	value, ok := parseQuantity(text, countUnits)
	if !ok || !value.IsInt() {
		return errors.New("expected a non-negative integer, such as 5000, 30M or 1e9")
	}
	n, err := strconv.Atoi(value.RatString())
	if err != nil {
		return fmt.Errorf("count %s exceeds this platform's maximum of %d", text, math.MaxInt)
	}
	*c = count(n)
	return nil
}

func (c count) String() string { return strconv.Itoa(int(c)) }

func (count) Type() string { return "N" }

// A byteSize is an amount of memory. As a flag it is decimal, and may have a unit.
type byteSize int64

// Single letters are binary units, as in sort -S.
var byteUnits = map[string]int64{
	"": 1, "b": 1,
	"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
}

func (s *byteSize) Set(text string) error {
	if value, ok := parseQuantity(strings.ToLower(text), byteUnits); ok {
		// The minimum rejects a value such as 512, whose unit was probably omitted.
		if bytes, err := strconv.ParseInt(value.FloatString(0), 10, 64); err == nil && bytes >= 1<<16 {
			*s = byteSize(bytes)
			return nil
		}
	}
	return errors.New("expected a size of 64K or more, such as 512M, 1.5G or 800MB")
}

func (s byteSize) String() string { return fmt.Sprintf("%gM", float64(s)/(1<<20)) }

func (byteSize) Type() string { return "SIZE" }
