package outsider

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/base/whitespace"
)

// maxToldChars is how much of an addition to MEMORY.md fits in the owner's line.
const maxToldChars = 300

// Addition returns what a text has gained, and reports whether it has kept all its lines in their order.
// Lines that are put under a heading count as much as those at the end, since that is how models keep notes.
func Addition(before, after string) (added string, onlyAdds bool) {
	if rest, found := strings.CutPrefix(after, before); found {
		return rest, true
	}
	var kept []string
	for line := range strings.Lines(before) {
		line = strings.TrimSpace(line)
		if line != "" {
			kept = append(kept, line)
		}
	}
	var gained strings.Builder
	for line := range strings.Lines(after) {
		if len(kept) > 0 && strings.TrimSpace(line) == kept[0] {
			kept = kept[1:]
		} else {
			gained.WriteString(line)
		}
	}
	return gained.String(), len(kept) == 0
}

// RememberedLine tells the owner what the model added to MEMORY.md, at a path, after it had read outsiders' text.
func RememberedLine(path, source, added string) string {
	return fmt.Sprintf("After reading %s, I added to %s: %s. `/undo %s` takes it back.", source, path, quoteAddition(added), path)
}

// DoubtLine tells the owner of a change that stays, though a command in the background might have made it. Added may be empty.
func DoubtLine(path, added string) string {
	line := path + " was changed while a command ran in the background"
	if strings.TrimSpace(added) != "" {
		line += ", and gained " + quoteAddition(added)
	}
	return line + ". If that was not you, `/undo " + path + "` takes it back."
}

func quoteAddition(added string) string {
	added = whitespace.Collapse(added)
	shown := fmt.Sprintf("%.*q", maxToldChars, added)
	if more := utf8.RuneCountInString(added) - maxToldChars; more > 0 {
		shown += fmt.Sprintf(" and %d more characters", more)
	}
	return shown
}
