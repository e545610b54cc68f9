package document

import (
	"errors"
	"fmt"
	"image"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/base/document/content"
	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/testutil/property"
)

func TestFollowingTheNotesGivesTheWholeText(t *testing.T) {
	next := regexp.MustCompile(`from offset (\d+)(?: with column (\d+))?`)
	property.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{"word ", "日本語", "\n", "🦀", strings.Repeat("long ", 80)})
		text := "x" + strings.Join(rapid.SliceOfN(pieces, 0, 80).Draw(t, "pieces"), "")
		request := Request{
			Offset: 1, Column: 1, Limit: rapid.IntRange(0, 5).Draw(t, "limit"),
			MaxTokens: rapid.IntRange(20, 500).Draw(t, "tokens"), MaxBytes: rapid.IntRange(20, 2000).Draw(t, "bytes"),
		}
		var whole strings.Builder
		for {
			excerpt, err := excerptOf(content.Lines("text", text), request)
			if err != nil || len(excerpt.Text) > request.MaxBytes || tokens.Estimate(excerpt.Text) > request.MaxTokens*11/10 {
				t.Fatalf("got %q, %v", excerpt.Text, err)
			}
			whole.WriteString(excerpt.Text)
			m := next.FindStringSubmatch(excerpt.Note)
			if m == nil {
				break
			}
			request.Offset, _ = strconv.Atoi(m[1])
			request.Column, _ = strconv.Atoi(m[2])
		}
		if got := strings.ReplaceAll(whole.String(), "\n", ""); got != strings.ReplaceAll(text, "\n", "") {
			t.Fatalf("got %q", got)
		}
	})
}

func TestScansArePagedByWhatTheirImagesCost(t *testing.T) {
	scans := content.Document{Kind: "PDF", Unit: "page", Count: 9, Part: func(int) (content.Part, error) {
		return content.Part{Text: "scan\n", Draw: func() (image.Image, error) { return image.NewGray(image.Rect(0, 0, 9, 9)), nil }}, nil
	}}
	for room, want := range map[int]int{100: 1, 3500: 2, 50_000: maxImages} {
		excerpt, err := excerptOf(scans, Request{Offset: 1, MaxTokens: room, MaxBytes: 1000})
		if err != nil || len(excerpt.Images) != want || !strings.HasSuffix(excerpt.Note, fmt.Sprintf("from offset %d]", want+1)) {
			t.Errorf("%d tokens: got %d images, %q, %v", room, len(excerpt.Images), excerpt.Note, err)
		}
	}
}

func TestADamagedPageCostsNoOther(t *testing.T) {
	doc := content.Document{Kind: "PDF", Unit: "page", Count: 3, Part: func(number int) (content.Part, error) {
		if number == 2 {
			return content.Part{}, errors.New("it is torn")
		}
		return content.Part{Text: "text\n"}, nil
	}}
	for offset, want := range map[int]string{
		1: "[PDF, page 1 of 3; the rest is from offset 2] <nil>",
		2: " page 2 cannot be read: it is torn; the rest is from offset 3",
		3: "[PDF, page 3 of 3] <nil>",
		4: " offset 4 is past the last page, 3",
	} {
		excerpt, err := excerptOf(doc, Request{Offset: offset, MaxTokens: 100, MaxBytes: 100})
		if got := fmt.Sprint(excerpt.Note, " ", err); got != want {
			t.Errorf("offset %d: got %q", offset, got)
		}
	}
}
