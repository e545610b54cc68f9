package diff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/base/diff"
	"github.com/chela-agent/chela/internal/testutil/property"
)

func TestMerge(t *testing.T) {
	const conflict = "<<<<<<< yours\n%s=======\n%s>>>>>>> on disk\n"
	for name, c := range map[string]struct {
		base, mine, theirs, want string
		conflicts                int
	}{
		"lines apart":         {"a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n", 0},
		"neighbours":          {"a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n", 0},
		"the same change":     {"a\nb\n", "a\nB\n", "a\nB\n", "a\nB\n", 0},
		"both append":         {"a\n", "a\nmine\n", "a\ntheirs\n", "a\ntheirs\nmine\n", 0},
		"no last line end":    {"a", "A", "a\nb", "A\nb", 0},
		"a new file":          {"", "mine\n", "theirs\n", "theirs\nmine\n", 0},
		"an insertion before": {"a\nb\n", "a\nB\n", "a\nnew\nb\n", "a\nnew\nB\n", 0},
		"one line, two ways":  {"a\nb\nc\n", "a\nM\nc\n", "a\nT\nc\n", "a\n" + fmt.Sprintf(conflict, "M\n", "T\n") + "c\n", 1},
		"changed and deleted": {"a\nb\n", "a\nM\n", "", fmt.Sprintf(conflict, "a\nM\n", ""), 1},
	} {
		if got, conflicts := diff.Merge(c.base, c.mine, c.theirs); got != c.want || conflicts != c.conflicts {
			t.Errorf("%s: got %q with %d conflicts, want %q with %d", name, got, conflicts, c.want, c.conflicts)
		}
	}
}

func TestAMergeLosesNoLineThatEitherSideWrote(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		base := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "c\n", "\n"}), 0, 12).Draw(r, "base")
		var written []string
		edit := func(side string) string {
			lines := slices.Clone(base)
			for i := range rapid.IntRange(0, 4).Draw(r, "edits") {
				at := rapid.IntRange(0, len(lines)).Draw(r, "at")
				lines = slices.Replace(lines, at, rapid.IntRange(at, len(lines)).Draw(r, "to"), fmt.Sprintln(side, i))
			}
			written = append(written, slices.DeleteFunc(slices.Clone(lines), func(l string) bool { return !strings.HasPrefix(l, side) })...)
			return strings.Join(lines, "")
		}
		was, mine, theirs := strings.Join(base, ""), edit("mine"), edit("theirs")
		merged, _ := diff.Merge(was, mine, theirs)
		for _, line := range written {
			if strings.Count(merged, line) != 1 {
				r.Fatalf("%q is not once in %q", line, merged)
			}
		}
		for _, sides := range [][2]string{{mine, was}, {was, mine}, {mine, mine}} {
			if got, conflicts := diff.Merge(was, sides[0], sides[1]); got != mine || conflicts > 0 {
				r.Fatalf("merging %q gave %q", sides, got)
			}
		}
	})
}

// Each line of the base is changed by one side at most, so there is one right result.
func TestEditsOfDifferentLinesMergeWithoutAConflict(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		var base, mine, theirs, want string
		for i := range rapid.IntRange(0, 30).Draw(r, "lines") {
			line := fmt.Sprintln("line", i)
			edited := rapid.SampledFrom([]string{line, "", "other " + line, "two\nfor " + line}).Draw(r, "edited")
			sides := [2]string{line, line}
			sides[rapid.IntRange(0, 1).Draw(r, "side")] = edited
			base, mine, theirs, want = base+line, mine+sides[0], theirs+sides[1], want+edited
		}
		if got, conflicts := diff.Merge(base, mine, theirs); got != want || conflicts > 0 {
			r.Fatalf("got %q with %d conflicts, want %q", got, conflicts, want)
		}
	})
}
