package notice

import (
	"crypto/rand"
	"strings"

	"github.com/chela-agent/chela/internal/store"
)

// A Kind is the sort of fault that a [Topic] names.
type Kind string

// The kinds of topic, and what their subjects are.
const (
	Job       Kind = "job"       // The subject is a cron job's id.
	Heartbeat Kind = "heartbeat" // The subject is an agent's id.
	Webhook   Kind = "webhook"   // The subject is an agent's id.
	Outage    Kind = "outage"    // The subject is the id of an agent whose model does not answer.
	Gateway   Kind = "gateway"   // The subject is one of those below.
)

// The subjects of [Gateway] topics.
const (
	Config    = "config"
	Drift     = "drift"     // The detail is a digest of what OpenClaw's config has that its copy lacks.
	Workspace = "workspace" // The detail is its path.
	Account   = "account"   // The detail is its service and its id.
)

// A Topic names a fault that lasts, so that the owner hears of it once.
type Topic struct {
	Kind    Kind
	Subject string // It has no space.
	Detail  string
}

// TopicOf returns a notice's topic. It is the zero value for a single failure, and for a fault that is over.
func TopicOf(n store.Notice) Topic {
	kind, rest, _ := strings.Cut(n.Topic, " ")
	subject, detail, _ := strings.Cut(rest, " ")
	return Topic{Kind(kind), subject, detail}
}

// String returns the form for [store.Notice.Topic].
func (t Topic) String() string {
	if t.Detail == "" {
		return strings.TrimSpace(string(t.Kind) + " " + t.Subject)
	}
	return string(t.Kind) + " " + t.Subject + " " + t.Detail
}

// Resolve records that the topic's fault is over, and then makes further changes. It does neither if the topic is not open.
func (t Topic) Resolve(then ...store.Change) store.Change { return store.Resolve(t.String(), then...) }

// ResolveAll resolves every topic of a kind that has a subject and some detail.
func ResolveAll(kind Kind, subject string) store.Change {
	return store.ResolveUnder(string(kind) + " " + subject + " ")
}

const jobFailurePrefix = "job "

// JobFailureID returns a new id for the notice of a cron job's failure, by which [IsJobFailure] knows it.
func JobFailureID() string { return jobFailurePrefix + rand.Text() }

// IsJobFailure reports whether a notice says that a cron job failed, whether once or lastingly.
func IsJobFailure(n store.Notice) bool {
	return TopicOf(n).Kind == Job || strings.HasPrefix(n.ID, jobFailurePrefix)
}
