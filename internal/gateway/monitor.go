package gateway

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/store"
)

// lastingChecks is how many checks in a row, a second apart, must find a fault before
// the owner hears of it. A file that is being saved or synced is soon back.
const lastingChecks = 4

// A monitor tells the owner when something that the gateway needs goes away, and when it is back. One goroutine uses it.
type monitor struct {
	g *Gateway
	// found counts the checks in a row that have found each topic's fault.
	found map[string]int
	// open are the topics of which the owner has heard. It is nil until it has been read from the store.
	open map[string]bool
	// present are the workspaces that are recorded as used.
	present  map[string]bool
	database databaseMonitor
}

func newMonitor(g *Gateway) *monitor {
	return &monitor{g: g, found: map[string]int{}, present: map[string]bool{}, database: databaseMonitor{g: g}}
}

// The kinds of fault, which start their topics.
const (
	configTopic    = monitorTopics + "config"
	driftTopic     = monitorTopics + "drift "
	workspaceTopic = monitorTopics + "workspace "
	accountTopic   = monitorTopics + "account "
)

func (m *monitor) check(ctx context.Context) error {
	gen, release := m.g.acquire()
	defer release()
	if !m.database.check(ctx, gen) {
		return nil
	}
	if err := m.readOpen(ctx); err != nil {
		return err
	}
	faults, err := m.faults(ctx, gen)
	if err != nil {
		return err
	}
	maps.DeleteFunc(m.found, func(topic string, _ int) bool { return faults[topic] == "" })
	for topic, text := range faults {
		if m.found[topic]++; m.found[topic] >= lastingChecks && !m.open[topic] {
			err = errors.Join(err, m.raise(ctx, gen, topic, text))
		}
	}
	for topic := range m.open {
		if faults[topic] == "" && !m.isUndecided(topic) {
			err = errors.Join(err, m.resolve(ctx, gen, topic))
		}
	}
	return err
}

func (m *monitor) readOpen(ctx context.Context) error {
	if m.open != nil {
		return nil
	}
	problems, err := m.g.store.Problems(ctx, m.g.now())
	if err != nil {
		return err
	}
	m.open = map[string]bool{}
	for _, n := range problems {
		if strings.HasPrefix(n.Topic, monitorTopics) {
			m.open[n.Topic] = true
		}
	}
	return nil
}

// faults returns what is wrong now, by topic.
func (m *monitor) faults(ctx context.Context, gen *generation) (map[string]string, error) {
	faults := map[string]string{}
	if gen.rejected != nil {
		faults[configTopic] = "I go on with the last good config, as the present one cannot be used: " + gen.rejected.Error()
	}
	if gen.drift != "" { // a further change is news
		faults[fmt.Sprintf("%s%x", driftTopic, sha256.Sum256([]byte(gen.drift)))] = gen.drift
	}
	for _, c := range m.g.Channels() {
		if c.State == "off" {
			faults[accountTopic+c.Service+" "+c.Account] = fmt.Sprintf("the %s account %q is off: %s", c.Service, c.Account, c.Problem)
		}
	}
	var appeared []string
	var records []store.Change
	for _, path := range gen.workspaces {
		if workspaces.IsVacant(path) {
			if err := gen.Workspaces.Check(ctx, path); errors.Is(err, workspaces.ErrGone) {
				faults[workspaceTopic+path] = err.Error()
			}
		} else if !m.present[path] {
			appeared, records = append(appeared, path), append(records, store.UsedWorkspace(path).Remember())
		}
	}
	if len(records) == 0 {
		return faults, nil
	}
	if err := m.g.apply(ctx, records...); err != nil {
		return nil, err
	}
	for _, path := range appeared {
		m.present[path] = true
	}
	return faults, nil
}

// isUndecided reports whether a topic is that of an account which has yet to connect.
func (m *monitor) isUndecided(topic string) bool {
	return slices.ContainsFunc(m.g.Channels(), func(c ChannelStatus) bool {
		return topic == accountTopic+c.Service+" "+c.Account && c.State != "connected"
	})
}

func (m *monitor) raise(ctx context.Context, gen *generation, topic, text string) error {
	w, owner := m.g.newWrites(), m.g.ownerDestination(ctx, gen, "")
	w.notify(owner, store.Notice{Topic: topic, Problem: true, Text: warning(gen.Mask(text))})
	err := m.g.commit(ctx, w)
	if err == nil {
		m.open[topic] = true
	}
	return err
}

func (m *monitor) resolve(ctx context.Context, gen *generation, topic string) error {
	w := m.g.newWrites()
	w.onlyIf(func(then ...store.Change) store.Change { return store.Resolve(topic, then...) }, func(w *writes) {
		if text := m.recovery(gen, topic); text != "" {
			w.notify(m.g.ownerDestination(ctx, gen, ""), store.Notice{Text: "✅ " + text})
		}
	})
	err := m.g.commit(ctx, w)
	if err == nil {
		delete(m.open, topic)
	}
	return err
}

// recovery says that a topic's fault is over, or is "" if the config has only dropped what was at fault.
func (m *monitor) recovery(gen *generation, topic string) string {
	if topic == configTopic {
		return "The config is in use again."
	}
	if path, is := strings.CutPrefix(topic, workspaceTopic); is && slices.Contains(gen.workspaces, path) {
		return "The workspace " + path + " is back."
	}
	for _, c := range m.g.Channels() {
		if topic == accountTopic+c.Service+" "+c.Account {
			return fmt.Sprintf("The %s account %q is on again.", c.Service, c.Account)
		}
	}
	return ""
}
