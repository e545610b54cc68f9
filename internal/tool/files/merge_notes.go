package files

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/tool"
)

// addOnlyWriteTool returns the write tool for a turn that nobody is watching. It only ever adds
// to a file, and only what the file lacks, since models often send a whole note again.
func addOnlyWriteTool(files Files) tool.Tool {
	return defineWrite(func(ctx context.Context, in writeInput, _ bool) (tool.Result, error) {
		if in.From != "" {
			return tool.Result{}, errors.New("only notes can be written in this step; give content in place of from")
		}
		var done string
		merge := func(old []byte) (data []byte, err error) {
			data, done, err = mergeInto(old, in)
			return data, err
		}
		review := files.review("write")
		review.guard.Grants = nil // The owner did not ask for this step, and is not to be asked in it.
		if err := review.check(ctx, in.Path, merge); err != nil {
			return tool.Result{}, err
		}
		if err := files.Update(in.Path, merge); err != nil {
			return tool.Result{}, err
		}
		return review.result(ctx, done), nil
	})
}

// mergeInto returns a file's content with what it lacks of a call's, and the call's result.
func mergeInto(old []byte, in writeInput) (data []byte, done string, err error) {
	if old == nil {
		return []byte(in.Content), "Wrote " + in.Path, nil
	}
	data, err = textfile.Revise(old, func(saved string, withFileNewlines func(string) string) (string, error) {
		body := strings.TrimPrefix(saved, "\uFEFF")
		note := strings.ReplaceAll(body, withFileNewlines("\n"), "\n")
		merged := mergeNote(note, strings.ReplaceAll(in.Content, "\r\n", "\n"))
		if merged == note {
			done = unchanged(in.Path, "it has all of this already")
			return saved, nil
		}
		done = "Added the new lines to " + in.Path
		if added, atEnd := strings.CutPrefix(merged, note); atEnd {
			return saved + withFileNewlines(added), nil
		}
		return strings.TrimSuffix(saved, body) + withFileNewlines(merged), nil
	})
	return data, done, err
}

// mergeNote returns a note with the lines of sent that it lacks. It loses none of its own.
func mergeNote(note, sent string) string {
	added := newLines(note, sent)
	switch {
	case !hasWords(added):
		return note
	case keepsAll(sent, note): // The new lines stay under the headings that the model chose.
		return sent
	case !strings.HasSuffix(note, "\n") && !strings.HasPrefix(added, "\n"):
		return note + "\n" + added
	}
	return note + added
}

// newLines returns sent without the lines that repeat the note's. If sent has most
// of the note, it is the note over again. Otherwise it is an addition, which keeps its
// blank lines, rules and fences, and all that stands under a heading of its own.
func newLines(note, sent string) string {
	unmatched := map[string]int{}
	for line := range strings.Lines(note) {
		unmatched[strings.TrimSpace(line)]++
	}
	again := hasMostOf(sent, note)
	var added strings.Builder
	newSection := false
	for line := range strings.Lines(sent) {
		key := strings.TrimSpace(line)
		count, known := unmatched[key]
		if strings.HasPrefix(key, "#") {
			newSection = !known
		}
		if count > 0 && (again || !newSection && hasWords(key)) {
			unmatched[key]--
		} else {
			added.WriteString(line)
		}
	}
	return added.String()
}

// hasMostOf reports whether sent has more than half of the note's lines with words.
func hasMostOf(sent, note string) bool {
	inSent := map[string]bool{}
	for line := range strings.Lines(sent) {
		inSent[strings.TrimSpace(line)] = true
	}
	balance := 0
	for line := range strings.Lines(note) {
		switch {
		case !hasWords(line):
		case inSent[strings.TrimSpace(line)]:
			balance++
		default:
			balance--
		}
	}
	return balance > 0
}

// keepsAll reports whether sent has every line of the note that is not blank, in the note's order.
func keepsAll(sent, note string) bool {
	rest := strings.Split(sent, "\n")
	for line := range strings.SplitSeq(note, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		i := slices.Index(rest, line)
		if i < 0 {
			return false
		}
		rest = rest[i+1:]
	}
	return true
}

func hasWords(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number, unicode.So) })
}
