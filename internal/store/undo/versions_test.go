package undo_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// versions describes every turn's, the oldest first. A version that is not known is a question mark.
func (r *rig) versions() string {
	var all []string
	show := func(data []byte) string {
		if data == nil {
			return "?"
		}
		return string(data)
	}
	for _, turn := range slices.Backward(r.turns()) {
		versions, err := r.store.Versions(turn)
		r.check(err)
		for _, v := range versions {
			all = append(all, fmt.Sprintf("%.9s>%.9s", show(v.Old), show(v.New)))
		}
	}
	return strings.Join(all, " ")
}

func TestVersionsAreFoundInTheFileOrInLaterCopies(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.check(r.write(r.journal("a"), "note", "one"))
	r.check(r.append(r.journal("a"), "note", "+two"))
	r.check(r.append(r.journal("a"), "note", "+three"))
	if got, want := r.versions(), ">one >+two >+three"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	r.check(r.undoLatest())
	r.check(r.write(r.journal("a"), "note", "new"))
	r.check(r.remove(r.journal("a"), "note"))
	if got, want := r.versions(), ">one >+two >+three +three> one+two>new new>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoVersionIsGuessed(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.check(r.save("note", "old"))
	r.check(r.write(r.journal("a"), "note", "new"))
	r.check(r.save("note", "own"))
	r.check(r.write(r.journal("a"), "big", strings.Repeat("x", 2<<20)))
	if got, want := r.versions(), "old>? ?>?"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
