package command

import (
	"errors"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/ui/report"
)

// listedTurns is as many as fit on a phone's screen.
const listedTurns = 10

// undo reaches, by itself, what the owner is likely to mean: this conversation's last change, or a
// heartbeat's or job's, which has no chat in which to ask. A number or a path reaches the others too.
func (c call) undo() (string, error) {
	var sel workspaces.Selection
	word, rest := cutWord(c.argument)
	listing := strings.EqualFold(word, "list") || word == "--list"
	id, err := strconv.Atoi(word)
	switch {
	case word == "":
		sel.Scope = workspaces.OwnAndUnattended
	case err == nil && id > 0:
		sel.Turn = id
	case !listing:
		rest = c.argument
	}
	if rest != "" {
		sel.Paths = []string{strings.Trim(rest, "`")}
	}
	if listing {
		return c.listChanges(sel)
	}

	done, err := report.Undo(c.session, sel)
	if refusal, ok := errors.AsType[report.UndoRefusal](err); ok {
		return "", Misuse(string(refusal) + ". `/undo list` shows the changes that are kept")
	}
	if err != nil && len(done.Undo.Files) > 0 {
		return "", errors.Join(err, errors.New(done.Text("/undo")))
	}
	return strings.TrimSpace(done.Text("/undo")), err
}

func (c call) listChanges(sel workspaces.Selection) (string, error) {
	list, err := report.NewUndoList(c.session, sel, listedTurns)
	if len(list.Turns) == 0 {
		return strings.TrimSpace(list.Text()), err
	}
	return list.Text() + "\n`/undo NUMBER` reverses one.", err
}
