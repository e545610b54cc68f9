package tool

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/property"
)

func TestAPageOfALargeTextReadsNoFurther(t *testing.T) {
	text := io.MultiReader(strings.NewReader(strings.Repeat("line\n", maxPageBytes)), iotest.ErrReader(errors.New("read too far")))
	p, err := ReadPage(text, 60<<20, Range{Offset: 3, Limit: 2}, 1000)
	if want := "line\nline\n[lines 3-4 of a file of 60 MiB; the rest is from offset 5]"; p.String() != want || err != nil {
		t.Errorf("got %q, %v, want %q", p, err, want)
	}
}

func TestLinesLongerThanAPageAreCountedOnce(t *testing.T) {
	long := strings.Repeat("x", 3*maxPageBytes)
	p, err := PageOf(long+"\nb\n"+long, Range{Offset: 2, Limit: 1}, 1000)
	if want := "b\n[lines 2-2 of 3; the rest is from offset 3]"; p.String() != want || err != nil {
		t.Errorf("got %q, %v, want %q", p, err, want)
	}
}

func TestFollowingTheHintsReadsTheWholeFile(t *testing.T) {
	hint := regexp.MustCompile(`(?:\[lines \d+-\d+ of \d+; the rest is from offset (\d+)\]|\n\[line \d+ goes on: read with offset (\d+) and column (\d+)\])$`)
	property.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"word ", "日本語", "\n", "\n\n"}), 1, 200).Draw(t, "text"), "")
		maxTokens, in := rapid.IntRange(3, 40).Draw(t, "room"), Range{Limit: rapid.IntRange(0, 5).Draw(t, "limit")}
		for read := ""; read != text; {
			page, err := PageOf(text, in, maxTokens)
			if page.Start != len(read) {
				t.Fatalf("after %d bytes, a page starts at %d", len(read), page.Start)
			}
			shown := page.String()
			if read += hint.ReplaceAllString(shown, ""); err != nil || !strings.HasPrefix(text, read) {
				t.Fatalf("read %q, error %v", read, err)
			}
			next := hint.FindStringSubmatch(shown)
			if (next == nil) != (read == text) {
				t.Fatalf("read %q, and was told %q", read, next)
			} else if next != nil {
				in.Offset, _ = strconv.Atoi(next[1] + next[2])
				in.Column, _ = strconv.Atoi(next[3])
			}
		}
	})
}
