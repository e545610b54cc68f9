// Package property runs property tests from a fixed seed, so that a test passes
// or fails alike on every run. RAPID_SEED and RAPID_CHECKS explore further.
package property

import (
	"flag"
	"iter"
	"os"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var fixSeed = sync.OnceValue(func() error {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		return seed.Set("1")
	}
	return nil
})

// Check is [rapid.Check] with the seed fixed.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if err := fixSeed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}

// Seeds yields so many seeds, for a test whose runs are too slow or too concurrent to shrink.
// They start at RAPID_SEED, and RAPID_CHECKS gives another count.
func Seeds(count uint64) iter.Seq[uint64] {
	first, _ := strconv.ParseUint(os.Getenv("RAPID_SEED"), 10, 64)
	if asked, err := strconv.ParseUint(os.Getenv("RAPID_CHECKS"), 10, 64); err == nil {
		count = asked
	}
	return func(yield func(uint64) bool) {
		for i := range count {
			if !yield(first + i) {
				return
			}
		}
	}
}
