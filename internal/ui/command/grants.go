package command

import (
	"errors"
	"strings"

	"github.com/chela-agent/chela/internal/ui/report"
)

// grants lists or revokes the grants of all agents, since the owner may have no other way to reach them.
func grants(c call) (string, error) {
	if c.session.Audience.Shared {
		return "", Misuse("others can read this chat; send /grants in a private one")
	}
	db := c.session.Runtime.Store
	list, err := report.NewGrantList(c.ctx, db, "")
	if err != nil {
		return "", err
	}
	verb, rest := cutWord(c.argument)
	verb = strings.ToLower(verb)
	switch {
	case (verb == "" || verb == "list") && rest == "":
		text := list.Text(c.session.Agent.Zone, asCode)
		if len(list.Grants) > 0 {
			text += "\n`/grants revoke NUMBER` takes one back."
		}
		return strings.TrimSpace(text), nil
	case verb != "revoke" || rest == "":
		return "", Misuse("use /grants, or /grants revoke with numbers from that list or with all")
	case !strings.EqualFold(rest, "all"):
		list, err = list.Select(strings.Fields(strings.ReplaceAll(rest, ",", " ")))
	}
	if unknown, ok := errors.AsType[report.NoSuchGrant](err); ok {
		return "", Misuse(unknown.Error() + ", so nothing was revoked. `/grants` lists them")
	}
	done, err := list.Revoke(c.ctx, db, asCode)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(done), nil
}

// asCode keeps a text from being read as Markdown.
func asCode(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + strings.ReplaceAll(text, "\n", " ") + fence
}
