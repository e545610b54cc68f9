package command

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/base/whitespace"
	"github.com/chela-agent/chela/internal/gateway/background"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

// stopWait is how long a command waits for background work to end, so that it can say that it has.
const stopWait = 3 * time.Second

const subagentsUsage = Misuse("use /subagents, /subagents log NUMBER, or /subagents stop NUMBER or all")

// backgroundWork is a conversation's sub-agents and background commands, as a command finds them.
type backgroundWork struct {
	call
	rows []store.BackgroundRow
}

func loadBackground(c call) (backgroundWork, error) {
	rows, err := c.session.Runtime.Store.Background().Of(c.ctx, c.session.Conversation.Session())
	return backgroundWork{c, slices.DeleteFunc(rows, func(row store.BackgroundRow) bool { return row.Stop != "" })}, err
}

// backgroundActivity returns the line, with a break before it, that /status adds for work in the background, or "".
func backgroundActivity(c call) string {
	work, err := loadBackground(c)
	if err != nil {
		return "\nWhat runs in the background is not known: " + err.Error()
	}
	if len(work.rows) == 0 {
		return ""
	}
	agents, commands := work.split()
	return fmt.Sprintf("\nIn the background: sub-agents %d, commands %d (/subagents lists them)", len(agents), len(commands))
}

// subagents lists, shows and stops the work that runs in the background.
func subagents(c call) (string, error) {
	work, err := loadBackground(c)
	if err != nil {
		return "", err
	}
	action, target := cutWord(c.argument)
	action = strings.ToLower(action)
	switch {
	case !slices.Contains([]string{"", "list", "stop", "kill", "log", "info"}, action):
		return "", subagentsUsage
	case len(work.rows) == 0:
		return "Nothing is running in the background.", nil
	case action == "" || action == "list":
		return work.list() + "\n\n`/subagents stop NUMBER` ends one, and `/subagents log NUMBER` shows a sub-agent's latest steps.", nil
	}
	chosen, err := work.choose(target)
	if err != nil {
		return "", err
	}
	if action == "stop" || action == "kill" {
		return work.stop(store.StopAndNote, chosen)
	}
	return work.log(chosen[0])
}

// choose returns the work that a number, an id, a label or "all" names. With only one to choose from, nothing need be named.
func (w backgroundWork) choose(target string) ([]store.BackgroundRow, error) {
	if strings.EqualFold(target, "all") || target == "" && len(w.rows) == 1 {
		return w.rows, nil
	}
	for i, row := range w.rows {
		if strings.TrimPrefix(target, "#") == strconv.Itoa(i+1) || strings.EqualFold(target, row.ID) || strings.EqualFold(target, row.Label) {
			return w.rows[i : i+1], nil
		}
	}
	return nil, Misuse("name one by the number that /subagents gives it, or say all")
}

func (w backgroundWork) list() string {
	var lines []string
	for i, row := range w.rows {
		age := max(w.session.Runtime.Now().Sub(row.At), 0)
		lines = append(lines, fmt.Sprintf("%d. The %s, started %.0f min ago", i+1, describeWork(row), age.Minutes()))
	}
	return strings.Join(lines, "\n")
}

func describeWork(row store.BackgroundRow) string {
	if row.IsSubagent() {
		return "sub-agent " + approval.CodeSpan(row.Label)
	}
	return "command " + approval.CodeSpan(row.Label)
}

func describeAll(rows []store.BackgroundRow) string {
	var names []string
	for _, row := range rows {
		names = append(names, "the "+describeWork(row))
	}
	return strings.Join(names, ", ")
}

// split returns the sub-agents, and the commands.
func (w backgroundWork) split() (agents, commands []store.BackgroundRow) {
	for _, row := range w.rows {
		if row.IsSubagent() {
			agents = append(agents, row)
		} else {
			commands = append(commands, row)
		}
	}
	return agents, commands
}

// stop ends some work, and says how that stands.
func (w backgroundWork) stop(request store.StopRequest, rows []store.BackgroundRow) (string, error) {
	rt := w.session.Runtime
	wait := stopWait
	if _, running := rt.Gateway(); !running {
		wait = 0
	}
	ended, err := background.Stop(w.ctx, rt.Store, request, wait, rows...)
	if !ended {
		return "Stopping " + describeAll(rows) + ".", err
	}
	return "Stopped " + describeAll(rows) + ".", err
}

// log shows a sub-agent's latest steps.
func (w backgroundWork) log(row store.BackgroundRow) (string, error) {
	const entries, chars = 20, 200
	if !row.IsSubagent() {
		return "That is a command. Ask me for its output.", nil
	}
	db := w.session.Runtime.Store
	all, err := db.Sessions().List(w.ctx, w.session.Conversation, true)
	at := slices.IndexFunc(all, func(l store.Listing) bool { return l.Key == row.ID })
	if err != nil || at < 0 {
		return "It has not begun yet.", err
	}
	history, err := db.Sessions().History(w.ctx, all[at], entries, true)
	lines := []string{"The latest steps of the " + describeWork(row) + ":"}
	add := func(text string) {
		text = whitespace.Collapse(w.session.Runtime.Mask(text))
		if text != "" {
			lines = append(lines, "- "+approval.CodeSpan(fmt.Sprintf("%.*s", chars, text)))
		}
	}
	for _, e := range history {
		if e.Role == llm.Assistant {
			add(e.Text)
		}
		for _, call := range e.Calls {
			add(call.Name + " " + call.Arguments)
		}
	}
	if len(lines) == 1 {
		return "It has taken no step yet.", err
	}
	return strings.Join(lines, "\n"), err
}

// stopBackground is the part of /stop that ends the sub-agents. A command from an earlier turn may be a long
// backup, so it is ended only if there was nothing else to stop. The answer is "" if nothing runs in the background.
func stopBackground(c call, stoppedTurn bool) (string, error) {
	if stoppedTurn {
		awaitTurnsEnd(c)
	}
	work, err := loadBackground(c)
	agents, commands := work.split()
	switch {
	case err != nil || len(work.rows) == 0:
		return "", err
	case !stoppedTurn && len(agents) == 0:
		return work.stop(store.StopAndNote, commands)
	}
	return work.stopAgents(store.StopAndNote, "Another /stop ends that too.")
}

// awaitTurnsEnd gives a turn that was stopped a moment to end the commands that it started, if the conversation has any work.
func awaitTurnsEnd(c call) {
	if work, err := loadBackground(c); err != nil || len(work.rows) == 0 {
		return
	}
	deadline := time.Now().Add(stopWait)
	for time.Now().Before(deadline) {
		locked, _ := c.session.Runtime.Store.Locks().Locked(c.ctx, c.session.Conversation.Key) // The next read reports a failure.
		if !locked || !timespan.Wait(c.ctx, 20*time.Millisecond) {
			return
		}
	}
}

// resetBackground is the part of /new that ends the sub-agents, whose results the new conversation would know nothing of.
func resetBackground(c call) (string, error) {
	work, err := loadBackground(c)
	if err != nil {
		return "", err
	}
	return work.stopAgents(store.StopSilently, "/subagents can stop that.")
}

// stopAgents ends the sub-agents, and names the commands that go on, with advice on how to end those.
func (w backgroundWork) stopAgents(request store.StopRequest, advice string) (text string, err error) {
	agents, commands := w.split()
	if len(agents) > 0 {
		text, err = w.stop(request, agents)
	}
	if len(commands) > 0 {
		text += " Still running: " + describeAll(commands) + ". " + advice
	}
	return strings.TrimSpace(text), err
}
