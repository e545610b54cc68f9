package advice

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// View is the word after "context" that asks for advice.
const View = "advise"

// Heading says what the findings of a kind are, and what to do about them.
func (k Kind) Heading() string {
	switch k {
	case Duplicate:
		return "Text that the prompt has twice. Delete these copies:"
	case Reread:
		return "Orders to read files that the prompt already has. Take those files out of these lines:"
	case MissingPath:
		return "Paths that do not exist. Correct or delete them:"
	case MissingTool:
		return "Tools that the agent does not have. Reword or delete these lines:"
	case UnusedSkill:
		return "Skills that were not used in 30 days. Each command switches one off:"
	}
	return string(k)
}

// Text returns the report for a person, with the kind that has the greatest finding first.
func (r Report) Text() string {
	var out strings.Builder
	if len(r.Findings) == 0 {
		out.WriteString("Nothing to mend was found.\n")
	} else {
		fmt.Fprintf(&out, "Mending all this would save about %s a month, %s.\nEach one's share is in brackets.\n",
			r.Saving.text(" full-price tokens"), r.Basis)
	}
	var kinds []Kind
	for _, f := range r.Findings {
		if !slices.Contains(kinds, f.Kind) {
			kinds = append(kinds, f.Kind)
		}
	}
	for _, kind := range kinds {
		fmt.Fprintf(&out, "\n%s\n", kind.Heading())
		for _, f := range r.Findings {
			if f.Kind == kind {
				fmt.Fprintf(&out, "- %s\n", f.text())
			}
		}
	}
	if !r.Basis.SkillsJudged {
		out.WriteString("\nSkills are judged once 30 days of use are on record.\n")
	}
	return out.String()
}

func (f Finding) text() string {
	text := f.Subject + ": " + f.Text
	if f.File != "" {
		text = f.File + ":" + f.LineSpans() + " " + f.Text
	}
	switch {
	case f.Saving.Tokens == 0:
		return text
	case f.Steps > 0:
		return fmt.Sprintf("%s [%s; needless requests on record: %d]", text, f.Saving.text(""), f.Steps)
	}
	return fmt.Sprintf("%s [%s]", text, f.Saving.text(""))
}

// LineSpans gives the first few runs of a finding's lines, as in "3-5,9".
func (f Finding) LineSpans() string {
	const most = 6
	var spans []string
	for rest := f.Lines; len(rest) > 0; {
		if len(spans) == most {
			return strings.Join(spans, ",") + ",…"
		}
		n := 1
		for n < len(rest) && rest[n] == rest[0]+n {
			n++
		}
		spans, rest = append(spans, span(rest[0], rest[n-1])), rest[n:]
	}
	return strings.Join(spans, ",")
}

func span(first, last int) string {
	if first == last {
		return strconv.Itoa(first)
	}
	return fmt.Sprintf("%d-%d", first, last)
}

func (s Saving) text(unit string) string {
	text := humanize.Comma(int64(s.Tokens)) + unit
	if s.Cost != nil && *s.Cost >= 0.005 {
		text += fmt.Sprintf(" ($%.2f)", *s.Cost)
	}
	return text
}

// String says what the savings go by, in words that follow them.
func (b Basis) String() string {
	switch {
	case b.Assumed:
		return fmt.Sprintf("assuming %d requests a day, as none is on record", b.Requests)
	case b.Days == 1:
		return fmt.Sprintf("going by the last day's requests (%s)", humanize.Comma(int64(b.Requests)))
	}
	return fmt.Sprintf("going by the requests of the last %d days (%s)", b.Days, humanize.Comma(int64(b.Requests)))
}
