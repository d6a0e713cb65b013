// Package config holds the settings that options specify.
package config

import "github.com/winnow/winnow/internal/hashing"

// Config is the result of applying a filter's options.
type Config struct {
	// Seed is valid only if HasSeed is set. It is already scrambled, so hashing.Mix takes it unchanged.
	Seed    uint64
	HasSeed bool
	// MaxCapacity is valid only if HasMaxCapacity is set.
	MaxCapacity    int
	HasMaxCapacity bool
	// Workers is valid only if HasWorkers is set.
	Workers    int
	HasWorkers bool
	// Scratch and ScratchDir are valid only if HasScratch is set.
	Scratch    int64
	ScratchDir string
	HasScratch bool
	// Progress may be nil.
	Progress func(phase string, done, total int)
}

const scrambleSeed = 0x9e3779b97f4a7c15

// ScrambleSeed decorrelates numerically close seeds. hashing.Mix only xors its seed into the key, so seeds 0 and 1
// would otherwise give a range of consecutive keys the same set of hashes.
func ScrambleSeed(seed uint64) uint64 { return hashing.Mix(seed, scrambleSeed) }

// UnscrambleSeed is the inverse of ScrambleSeed: it returns the argument of filters.WithSeed that gives a table
// this seed.
func UnscrambleSeed(seed uint64) uint64 { return hashing.Unmix(seed, scrambleSeed) }

// An Option is one setting. It is a value and not a function, so that applying
// it allocates nothing. The zero Option changes nothing.
type Option struct{ settings Config }

// NewOption returns the Option that applies the fields that are set in c.
func NewOption(c Config) Option { return Option{c} }

// Apply copies the fields that are set in o to c.
func (c *Config) Apply(o Option) {
	if o.settings.HasSeed {
		c.Seed, c.HasSeed = o.settings.Seed, true
	}
	if o.settings.HasMaxCapacity {
		c.MaxCapacity, c.HasMaxCapacity = o.settings.MaxCapacity, true
	}
	if o.settings.HasWorkers {
		c.Workers, c.HasWorkers = o.settings.Workers, true
	}
	if o.settings.HasScratch {
		c.Scratch, c.ScratchDir, c.HasScratch = o.settings.Scratch, o.settings.ScratchDir, true
	}
	if o.settings.Progress != nil {
		c.Progress = o.settings.Progress
	}
}
