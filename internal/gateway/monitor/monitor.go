// Package monitor tells the owner when something that the gateway needs goes away, and when it is back.
package monitor

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway/account"
	"github.com/chela-agent/chela/internal/gateway/destination"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/store"
)

// lastingChecks is how many checks in a row, a second apart, must find a fault before
// the owner hears of it. A file that is being saved or synced is soon back.
const lastingChecks = 4

// A Monitor watches the config, the workspaces and the chat accounts. One goroutine uses it.
type Monitor struct {
	writer       *mailbox.Writer
	destinations destination.Finder
	accounts     func() []account.Status

	// seen counts the checks in a row that have found each topic's fault.
	seen map[notice.Topic]int
	// open has the topics of which the owner has heard. It is nil until it has been read from the store.
	open map[notice.Topic]bool
	// recorded has the workspaces that the store knows to have been in use.
	recorded map[string]bool

	// These are worked out once for each config.
	config     *config.Config
	workspaces []string
	drift      string
}

// New returns a monitor that has seen nothing yet.
func New(writer *mailbox.Writer, destinations destination.Finder, accounts func() []account.Status) *Monitor {
	return &Monitor{
		writer: writer, destinations: destinations, accounts: accounts, seen: map[notice.Topic]int{}, recorded: map[string]bool{},
	}
}

func topic(subject, detail string) notice.Topic {
	return notice.Topic{Kind: notice.Gateway, Subject: subject, Detail: detail}
}

func accountTopic(a account.Status) notice.Topic {
	return topic(notice.Account, a.Service+" "+a.Account)
}

// Check looks once. Rejected is why the config as it now is has not taken the place of the runtime's, or nil.
func (m *Monitor) Check(ctx context.Context, rt *agent.Runtime, rejected error) error {
	if m.config != rt.Config {
		m.config, m.workspaces, m.drift = rt.Config, rt.Config.Agents.Workspaces(), rt.Config.Drift().Notice()
	}
	if err := m.readOpenTopics(ctx, rt); err != nil {
		return err
	}
	faults := m.configFaults(rejected)
	if err := m.addWorkspaceFaults(ctx, rt, faults); err != nil {
		return err
	}

	var err error
	maps.DeleteFunc(m.seen, func(t notice.Topic, _ int) bool { return faults[t] == "" })
	for t, text := range faults {
		m.seen[t]++
		if m.seen[t] >= lastingChecks && !m.open[t] {
			err = errors.Join(err, m.raise(ctx, t, rt.Mask(text)))
		}
	}
	for t := range m.open {
		if faults[t] == "" && !m.isUndecided(t) {
			err = errors.Join(err, m.resolve(ctx, t))
		}
	}
	return err
}

func (m *Monitor) readOpenTopics(ctx context.Context, rt *agent.Runtime) error {
	if m.open != nil {
		return nil
	}
	problems, err := rt.Store.Notices().Problems(ctx, rt.Now())
	if err != nil {
		return err
	}
	m.open = map[notice.Topic]bool{}
	for _, n := range problems {
		if t := notice.TopicOf(n); t.Kind == notice.Gateway {
			m.open[t] = true
		}
	}
	return nil
}

// configFaults returns what is wrong with the config and its accounts, by topic.
func (m *Monitor) configFaults(rejected error) map[notice.Topic]string {
	faults := map[notice.Topic]string{}
	if rejected != nil {
		faults[topic(notice.Config, "")] = "I go on with the last good config, as the present one cannot be used: " + rejected.Error()
	}
	if m.drift != "" { // With the digest in the topic, a further change is news.
		faults[topic(notice.Drift, fmt.Sprintf("%x", sha256.Sum256([]byte(m.drift))))] = m.drift
	}
	for _, a := range m.accounts() {
		if a.State == account.Off {
			faults[accountTopic(a)] = fmt.Sprintf("the %s account %q is off: %s", a.Service, a.Account, a.Problem)
		}
	}
	return faults
}

// addWorkspaceFaults adds the workspaces that are gone. It records those that exist, so that their loss is noticed after a restart too.
func (m *Monitor) addWorkspaceFaults(ctx context.Context, rt *agent.Runtime, faults map[notice.Topic]string) error {
	var appeared []string
	var records []store.Change
	for _, path := range m.workspaces {
		if workspaces.IsVacant(path) {
			if err := rt.Workspaces.Check(ctx, path); errors.Is(err, workspaces.ErrGone) {
				faults[topic(notice.Workspace, path)] = err.Error()
			}
		} else if !m.recorded[path] {
			appeared, records = append(appeared, path), append(records, store.UsedWorkspace(path).Remember())
		}
	}
	if len(records) == 0 {
		return nil
	}
	if err := m.writer.Apply(ctx, records...); err != nil {
		return err
	}
	for _, path := range appeared {
		m.recorded[path] = true
	}
	return nil
}

// isUndecided reports whether a topic is that of an account which has yet to connect.
func (m *Monitor) isUndecided(t notice.Topic) bool {
	return slices.ContainsFunc(m.accounts(), func(a account.Status) bool { return t == accountTopic(a) && a.State != account.Connected })
}

func (m *Monitor) raise(ctx context.Context, t notice.Topic, text string) error {
	w := m.writer.Begin()
	notice.Add(w, m.destinations.Owner(ctx, m.config, ""), store.Notice{Topic: t.String(), Problem: true, Text: notice.Warning(text)})
	w.AfterCommit = func() { m.open[t] = true }
	return w.Commit(ctx)
}

func (m *Monitor) resolve(ctx context.Context, t notice.Topic) error {
	w := m.writer.Begin()
	w.OnlyIf(t.Resolve, func(w *mailbox.Writes) {
		if text := m.recovery(t); text != "" {
			notice.Add(w, m.destinations.Owner(ctx, m.config, ""), store.Notice{Text: "✅ " + text})
		}
	})
	w.AfterCommit = func() { delete(m.open, t) }
	return w.Commit(ctx)
}

// recovery says that a topic's fault is over. It returns "" if the config has only dropped what was at fault.
func (m *Monitor) recovery(t notice.Topic) string {
	switch {
	case t.Subject == notice.Config:
		return "The config is in use again."
	case t.Subject == notice.Workspace && slices.Contains(m.workspaces, t.Detail):
		return "The workspace " + t.Detail + " is back."
	}
	for _, a := range m.accounts() {
		if t == accountTopic(a) {
			return fmt.Sprintf("The %s account %q is on again.", a.Service, a.Account)
		}
	}
	return ""
}
