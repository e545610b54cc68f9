package httpapi

import (
	"context"
	"net/http"
	"net/url"

	"github.com/chela-agent/chela/internal/gateway/events"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// These routes are for chela's own commands and page, and change with the binary.
const (
	eventsPath = "/chela/events"
	feedPath   = "/chela/feed"
)

// A gap stands in a stream for the events that its reader was too slow to take.
type gap struct {
	Missed int `json:"missed"`
}

// streamEvents sends the events of the gateway's turns, until the caller leaves or loses its access, or the gateway has stopped.
func (s *server) streamEvents(w http.ResponseWriter, r *http.Request) error {
	viewer, err := s.viewerOf(r.URL.Query())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.stopped, cancel)()
	subscription := s.Events.Subscribe(viewer)
	defer subscription.Close()
	out := newEventStream(w)
	defer out.close()
	out.keepAlive() // With the header, the caller knows that it will get every later event.

	for {
		batch, err := subscription.Next(ctx)
		// A stream can outlast its pass, or the token with which it was opened.
		if err != nil || !s.auth.hasTokenOrPass(r.Header.Get("Authorization")) {
			return nil
		}
		if batch.Missed > 0 {
			out.send(gap{batch.Missed})
		}
		for _, envelope := range batch.Events {
			out.send(envelope)
		}
	}
}

// streamFeed sends the page's own events, for as long as [server.streamEvents] would send those of the turns.
func (s *server) streamFeed(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.stopped, cancel)()
	out := newEventStream(w)
	defer out.close()
	s.Page.Feed(ctx, func(event any) bool {
		allowed := s.auth.hasTokenOrPass(r.Header.Get("Authorization"))
		if allowed {
			out.send(event)
		}
		return allowed
	})
	return nil
}

// viewerOf reads whose view a request asks for. The caller is an owner, but may pass the stream on to a conversation's other readers.
func (s *server) viewerOf(query url.Values) (events.Viewer, error) {
	for name := range query {
		if name != "key" && name != "audience" { // A misspelled audience must not open the private stream.
			return events.Viewer{}, invalid("there is no parameter %.40q: use key and audience", name)
		}
	}
	audience := query.Get("audience")
	viewer := events.Viewer{Private: audience != "shared"}
	switch {
	case query.Has("audience") && audience != "private" && audience != "shared":
		return events.Viewer{}, invalid("the audience is private or shared, not %.40q", audience)
	case !query.Has("key") && !viewer.Private:
		return events.Viewer{}, invalid("a shared audience belongs to one conversation, so give its key")
	case !query.Has("key"):
		return viewer, nil
	}
	defaultAgent, err := findAgent(s.Gateway.Config().Agents, "")
	if err != nil {
		return events.Viewer{}, err
	}
	key, err := policy.ParseKey(query.Get("key"), defaultAgent.ID)
	if err != nil {
		return events.Viewer{}, invalid("%v", err)
	}
	viewer.Key = key.String()
	return viewer, nil
}
