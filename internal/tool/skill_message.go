package tool

import (
	"cmp"
	"fmt"
	"strings"
)

const (
	// SkillPrefix starts a message that names a skill, and is followed by its name in quotes.
	SkillPrefix = "Follow the skill "
	// inputPrefix starts the user's own words in it.
	inputPrefix = "\n\nMy input: "
)

// SkillMessage returns a user's message that names a skill, with the text of the skill's file.
func SkillMessage(name, folder, file, input string) string {
	return fmt.Sprintf(SkillPrefix+"%q. Its folder is %s, and its file reads:\n\n%s"+inputPrefix+"%s",
		name, folder, file, cmp.Or(input, "(none)"))
}

// SplitSkillMessage undoes [SkillMessage]. Given only the start of such a message, it returns no input.
func SplitSkillMessage(message string) (name, input string, found bool) {
	rest, found := strings.CutPrefix(message, SkillPrefix)
	if _, err := fmt.Sscanf(rest, "%q", &name); !found || err != nil {
		return "", "", false
	}
	input = Typed(message)
	if input == message || input == "(none)" {
		input = ""
	}
	return name, input, true
}

// Typed returns the user's own words in a stored message, without the file of a skill that it named.
func Typed(message string) string {
	if at := strings.LastIndex(message, inputPrefix); at >= 0 && strings.HasPrefix(message, SkillPrefix) {
		return message[at+len(inputPrefix):]
	}
	return message
}
