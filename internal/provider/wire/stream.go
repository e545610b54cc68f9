package wire

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/chela-agent/chela/llm"
)

const (
	// How long a server may send nothing. A local one says nothing while it loads
	// a model, reads a prompt or writes a tool call, which on a CPU takes long.
	remoteIdleTimeout = 5 * time.Minute
	localIdleTimeout  = 30 * time.Minute

	maxErrorBytes = 64 << 10
	maxWholeBytes = 1 << 20
	// A stream spends some 300 bytes on a token, so this is several times the longest answer.
	maxStreamBytes = 512 << 20
)

// A Decoder turns one wire format's events into an [Answer].
type Decoder interface {
	// Decode takes one event's data, and reports whether it was the last. An error
	// is a [*Fault] that the server sent, or means that the data is malformed.
	Decode(data []byte) (last bool, err error)
	// Whole reports whether the answer is complete if the stream closes here.
	Whole() bool
}

// Stream posts body as JSON and feeds the events of the reply to d. A failure
// is an [*llm.Error], or the context's error.
func (t Target) Stream(ctx context.Context, body any, d Decoder) error {
	return t.stream(ctx, shared().Client, body, d)
}

// Fetch is [Target.Stream] for a reply that is one JSON value, which d gets as its only event.
func (t Target) Fetch(ctx context.Context, body any, d Decoder) error {
	return t.stream(ctx, shared().Client, body, unstreamed{d})
}

// unstreamed marks the decoder of a reply that is no stream.
type unstreamed struct{ Decoder }

func (t Target) stream(parent context.Context, client *http.Client, body any, d Decoder) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	encoded, err := t.encode(body)
	if err != nil {
		return failure(llm.Rejected, "the request for %s cannot be encoded: %v", t.Model.Ref(), err)
	}
	idleTimeout := t.idleTimeout()
	watchdog := time.AfterFunc(idleTimeout, cancel)
	defer watchdog.Stop()

	res, e, err := t.Post(ctx, client.Do, encoded)
	if err != nil {
		err = e.connectionError(err)
	} else {
		defer res.Body.Close()
		err = readReply(e, res, &watchedBody{from: res.Body, alive: func() { watchdog.Reset(idleTimeout) }}, d)
	}
	switch {
	case err == nil:
		return nil
	case parent.Err() != nil:
		return parent.Err()
	case ctx.Err() != nil && t.IdleTimeout > 0:
		return failure(llm.Transient, "%s sent nothing for %v; %s allows more", e.where(), idleTimeout, e.setting("timeoutSeconds"))
	case ctx.Err() != nil:
		return failure(llm.Transient, "%s sent nothing for %.0f minutes; try again", e.where(), idleTimeout.Minutes())
	}
	return err
}

func (t Target) idleTimeout() time.Duration {
	if t.IdleTimeout > 0 {
		return t.IdleTimeout
	}
	host := t.URL.Hostname()
	local := !strings.Contains(host, ".") || strings.HasSuffix(host, ".local") || strings.HasSuffix(host, ".internal")
	if ip, err := netip.ParseAddr(host); err == nil {
		local = ip.IsLoopback() || ip.IsPrivate()
	}
	if local || t.Service == Ollama {
		return localIdleTimeout
	}
	return remoteIdleTimeout
}

// readReply feeds the events of a response to d.
func readReply(e Explainer, res *http.Response, body *watchedBody, d Decoder) error {
	if res.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBytes)) // If the body cannot be read, the status says enough.
		return e.withQuirk(e.statusError(res, text), res.StatusCode, text)
	}
	if _, whole := d.(unstreamed); whole {
		return readWhole(e, body, d)
	}
	events := scanEvents(io.LimitReader(body, maxStreamBytes), d)
	began := false
	for events.Scan() {
		data := events.Bytes()
		if len(data) == 0 {
			continue
		}
		began = true
		last, err := d.Decode(data)
		if err != nil {
			return e.eventError(err)
		}
		if last {
			break
		}
	}
	switch {
	case body.size >= maxStreamBytes || errors.Is(events.Err(), bufio.ErrTooLong):
		return failure(llm.Rejected, "%s sent far more than any answer holds; check %s", e.where(), e.setting("baseUrl"))
	case events.Err() == nil && d.Whole():
		return nil
	case events.Err() == nil && !began:
		return e.noEventsError(res, body.head)
	}
	return e.cutError()
}

func readWhole(e Explainer, body io.Reader, d Decoder) error {
	data, err := io.ReadAll(io.LimitReader(body, maxWholeBytes))
	if err != nil {
		return e.cutError()
	}
	_, err = d.Decode(data)
	if _, isFault := errors.AsType[*Fault](err); isFault {
		return e.eventError(err)
	}
	if err != nil || !d.Whole() {
		return failure(llm.Rejected, "%s answered with something other than a message", e.where())
	}
	return nil
}

// watchedBody reports each sign of life, and keeps the start of the body in
// case it proves not to be a stream.
type watchedBody struct {
	from  io.Reader
	alive func()
	head  []byte
	size  int
}

func (w *watchedBody) Read(p []byte) (int, error) {
	n, err := w.from.Read(p)
	w.alive()
	w.size += n
	w.head = append(w.head, p[:min(n, maxErrorBytes-len(w.head))]...)
	return n, err
}
