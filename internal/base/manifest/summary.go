package manifest

import (
	"cmp"
	"strings"
)

// summary describes a file that does not describe itself, by the first
// paragraph of its Markdown or, failing that, by the first heading.
func summary(body string) string {
	var heading, closer string
	var paragraph []string
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(strings.TrimLeft(line, "> \t"))
		switch {
		case closer != "":
			if strings.Contains(line, closer) {
				closer = ""
			}
		case len(paragraph) == 1 && isUnderline(line):
			heading, paragraph = cmp.Or(heading, paragraph[0]), nil
		case isParagraphText(line):
			paragraph = append(paragraph, line)
		case len(paragraph) > 0:
			return OneLine(strings.Join(paragraph, " "))
		case isHeading(line):
			heading = cmp.Or(heading, strings.Trim(line, "# "))
		default:
			closer = closerOf(line)
		}
	}
	return OneLine(cmp.Or(strings.Join(paragraph, " "), heading))
}

// isParagraphText rules out headings, rules, fences, HTML, images and tables.
func isParagraphText(line string) bool {
	for _, prefix := range [...]string{"```", "~~~", "<", "![", "[![", "|"} {
		if strings.HasPrefix(line, prefix) {
			return false
		}
	}
	return strings.Trim(line, "-=*_. ") != "" && !isHeading(line)
}

func isHeading(line string) bool {
	text := strings.TrimLeft(line, "#")
	return text != line && (text == "" || indent(text) > 0)
}

func isUnderline(line string) bool { return line != "" && strings.Trim(line, "=") == "" }

// closerOf returns what ends the code block or comment that line leaves open.
func closerOf(line string) string {
	for _, pair := range [...][2]string{{"```", "```"}, {"~~~", "~~~"}, {"<!--", "-->"}} {
		if rest, opens := strings.CutPrefix(line, pair[0]); opens && !strings.Contains(rest, pair[1]) {
			return pair[1]
		}
	}
	return ""
}
