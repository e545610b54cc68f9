package cli_test

// Commands for scripts that follow a gateway's events:
//
//	events NAME open [QUERY]
//	    Opens /chela/events?QUERY with $TOKEN, under a name.
//	events NAME until KIND
//	    Puts the events up to the next of that kind on stdout, each as "KEY AUDIENCE JSON", with ID for a session id.
//	events NAME ended
//	    Requires that the stream ends with no further event.

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

type eventStreamsKey struct{}

func init() {
	commands["events"] = plain(controlEvents)
	setups = append(setups, func(env *testscript.Env) error {
		env.Values[eventStreamsKey{}] = map[string]*eventReader{}
		return nil
	})
}

type eventReader struct {
	lines  *bufio.Scanner
	cancel context.CancelFunc
}

func controlEvents(ts *testscript.TestScript, w *words) {
	streams, name := ts.Value(eventStreamsKey{}).(map[string]*eventReader), w.next()
	switch verb := w.next(); verb {
	case "open":
		query := ""
		if w.more() {
			query = w.next()
		}
		streams[name] = openEvents(ts, query)
	case "until":
		streams[name].printUntil(ts, w.next())
	case "ended":
		if data, found := streams[name].next(ts); found {
			ts.Fatalf("the stream went on with %s", data)
		}
	default:
		ts.Fatalf("unknown word %q", verb)
	}
}

func openEvents(ts *testscript.TestScript, query string) *eventReader {
	ctx, cancel := context.WithCancel(context.Background())
	ts.Defer(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, ts.Getenv("GATEWAY_URL")+"/chela/events?"+query, nil)
	ts.Check(err)
	request.Header.Set("Authorization", "Bearer "+ts.Getenv("TOKEN"))
	response, err := http.DefaultClient.Do(request)
	ts.Check(err)
	ts.Defer(func() { _ = response.Body.Close() })
	if contentType := response.Header.Get("Content-Type"); contentType != "text/event-stream" {
		ts.Fatalf("the answer is %s, in %s", response.Status, contentType)
	}
	return &eventReader{lines: bufio.NewScanner(response.Body), cancel: cancel}
}

// next returns the data of the next event, unless the stream has ended in good order.
func (r *eventReader) next(ts *testscript.TestScript) (data string, found bool) {
	defer time.AfterFunc(waitLimit, r.cancel).Stop()
	for r.lines.Scan() {
		if data, found := strings.CutPrefix(r.lines.Text(), "data: "); found {
			return data, true
		}
	}
	ts.Check(r.lines.Err())
	return "", false
}

func (r *eventReader) printUntil(ts *testscript.TestScript, kind string) {
	sessionID := regexp.MustCompile(`"sessionId":"[^"]+"`)
	for {
		data, found := r.next(ts)
		if !found {
			ts.Fatalf("the stream ended before a %s", kind)
		}
		var envelope struct {
			Conversation struct {
				Key    string
				Shared bool
			}
			Event json.RawMessage
		}
		ts.Check(json.Unmarshal([]byte(data), &envelope))
		audience := map[bool]string{false: "private", true: "shared"}[envelope.Conversation.Shared]
		event := sessionID.ReplaceAllString(string(envelope.Event), `"sessionId":"ID"`)
		fmt.Fprintln(ts.Stdout(), envelope.Conversation.Key, audience, event)
		if strings.HasPrefix(event, `{"kind":"`+kind+`"`) {
			return
		}
	}
}
