package recent

import (
	"strconv"
	"testing"
)

func TestOnlyTheLatestAreKept(t *testing.T) {
	var m Map[int]
	const count = 2*Size + 1
	for i := range count {
		m.Put(strconv.Itoa(i), i)
	}
	for i := range count {
		got, found := m.Get(strconv.Itoa(i))
		if found != (i >= Size) || found && got != i {
			t.Fatalf("key %d has %d, %v", i, got, found)
		}
	}
}
