package report

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

// A GrantList has grants, oldest first.
type GrantList struct {
	Grants []grant.Record `json:"grants"`

	jobNames map[string]string // by id, in lower case
}

// NewGrantList returns the grants of an agent, or of all agents for "".
func NewGrantList(ctx context.Context, s *store.Store, agentID string) (GrantList, error) {
	records, err := grant.All(ctx, s)
	if err != nil {
		return GrantList{}, err
	}
	list := GrantList{Grants: slices.DeleteFunc(records, func(r grant.Record) bool { return agentID != "" && r.Agent != agentID })}
	if !slices.ContainsFunc(list.Grants, func(r grant.Record) bool { return r.Job != "" }) {
		return list, nil
	}
	jobs, err := cronstore.List(ctx, s)
	list.jobNames = map[string]string{}
	for _, job := range jobs {
		list.jobNames[strings.ToLower(job.ID)] = job.Name
	}
	return list, err
}

// Text gives each grant two lines, which suits a phone as well as a terminal. Each text that a model may have chosen passes through quote.
func (l GrantList) Text(zone *time.Location, quote func(string) string) string {
	if len(l.Grants) == 0 {
		return "Nothing has been granted.\n"
	}
	namesAgents := slices.ContainsFunc(l.Grants, func(r grant.Record) bool { return r.Agent != l.Grants[0].Agent })
	var text strings.Builder
	for _, r := range l.Grants {
		holder, used := l.Holder(r, quote), "never used"
		if namesAgents {
			holder = "agent " + r.Agent + ", " + holder
		}
		if !r.LastUsed.IsZero() {
			used = "last used " + r.LastUsed.In(zone).Format("2006-01-02 15:04")
		}
		fmt.Fprintf(&text, "#%d %s\n    %s; %s\n", r.ID, quote(r.String()), holder, used)
	}
	return text.String()
}

// Holder says for whom and how long a grant lasts. Each text that a model may have chosen passes through quote.
func (l GrantList) Holder(r grant.Record, quote func(string) string) string {
	key, _ := policy.ParseKey(r.Key, "") // A grant for all conversations has none.
	var holder string
	switch {
	case r.Scope == grant.Always:
		return "always"
	case r.Job != "":
		holder = "for the job " + quote(pick(l.jobNames[r.Job] == "", r.Job, l.jobNames[r.Job]))
	case r.Key == policy.HeartbeatKey(r.Agent):
		holder = "for heartbeats"
	case key.Kind == policy.Main:
		holder = "in the main conversation"
	default:
		holder = "in " + quote(r.Key)
	}
	return pick(r.Scope == grant.Once, "once, ", "") + holder
}

// A NoSuchGrant says that a word names no grant.
type NoSuchGrant string

func (word NoSuchGrant) Error() string { return fmt.Sprintf("there is no grant %.80q", string(word)) }

// Select returns the grants that some words name: each is a grant's number, or its host, path or variable.
func (l GrantList) Select(words []string) (GrantList, error) {
	names := func(word string, r grant.Record) bool {
		return strings.TrimPrefix(word, "#") == strconv.FormatInt(r.ID, 10) || word == r.Target
	}
	for _, word := range words {
		if !slices.ContainsFunc(l.Grants, func(r grant.Record) bool { return names(word, r) }) {
			return GrantList{}, NoSuchGrant(word)
		}
	}
	l.Grants = slices.DeleteFunc(slices.Clone(l.Grants), func(r grant.Record) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return names(word, r) })
	})
	return l, nil
}

// Revoke deletes all the grants of the list, and says so. Each text that a model may have chosen passes through quote.
func (l GrantList) Revoke(ctx context.Context, s *store.Store, quote func(string) string) (string, error) {
	if len(l.Grants) == 0 {
		return "Nothing has been granted.\n", nil
	}
	var text strings.Builder
	var changes []store.Change
	for _, r := range l.Grants {
		changes = append(changes, store.RemoveGrant(r.ID))
		fmt.Fprintf(&text, "Revoked #%d: %s\n", r.ID, quote(r.String()))
	}
	return text.String(), s.Apply(ctx, changes...)
}
