package bridge

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	protocol "github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/base/linerpc"
	"github.com/chela-agent/chela/internal/base/timespan"
)

// Only one of chela's processes can run an account's bridge, but any gateway on a database may have to send or fetch for that
// account, and so may a command. They have the state folder in common, so the others relay their requests through it.
//
// A request is the file ID.request. The bridge's process takes it by renaming it to ID.taken, writes any attachment to
// ID.content, and then writes ID.answer. The requester removes these files, which cancels a request that is under way.
const (
	requestFile = ".request"
	takenFile   = ".taken"
	contentFile = ".content"
	answerFile  = ".answer"

	relayInterval = 100 * time.Millisecond
)

type relayedRequest struct {
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
}

type relayedAnswer struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  *linerpc.Error  `json:"error,omitempty"`
}

// A remote is an [endpoint] that another of chela's processes runs.
type remote struct {
	dir      string
	greeting protocol.Welcome
}

func (r remote) welcome() protocol.Welcome { return r.greeting }

func (r remote) call(ctx context.Context, method string, params, result any) error {
	return r.exchange(ctx, method, params, result, nil)
}

func (r remote) fetch(ctx context.Context, ref string, w io.Writer) error {
	return r.exchange(ctx, protocol.MethodFetch, protocol.Fetch{Ref: ref}, nil, w)
}

func (r remote) exchange(ctx context.Context, method string, params, result any, w io.Writer) error {
	base := filepath.Join(r.dir, rand.Text())
	defer func() {
		for _, suffix := range []string{requestFile, takenFile, contentFile, answerFile} {
			os.Remove(base + suffix)
		}
	}()
	content, err := os.OpenFile(base+contentFile, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer content.Close()
	encoded, err := json.Marshal(params)
	if err != nil {
		return err
	}
	if err := writeJSON(base+requestFile, relayedRequest{method, encoded}); err != nil {
		return err
	}
	var answer relayedAnswer
	for began, answered := time.Now(), false; !answered; {
		if !timespan.Wait(ctx, relayInterval/4) {
			return context.Cause(ctx)
		}
		// The files are looked at in the order in which they appear, so that a step from one to the next is not missed.
		waiting, taken := exists(base+requestFile), exists(base+takenFile)
		answered = readJSON(base+answerFile, &answer) == nil
		if !answered && (!waiting && !taken || waiting && time.Since(began) > timing.claim) {
			return errors.New("the chela process that runs this account's bridge did not answer")
		}
		if w == nil {
			continue
		}
		if _, err := io.Copy(w, content); err != nil {
			return err
		}
	}
	return answer.outcome(result)
}

func (a relayedAnswer) outcome(result any) error {
	switch {
	case a.Error != nil:
		return a.Error
	case result == nil || len(a.Result) == 0:
		return nil
	}
	return json.Unmarshal(a.Result, result)
}

// serveRelay passes other processes' requests to a child, until that is gone.
func (s *supervisor) serveRelay(c *child) {
	var serving sync.WaitGroup
	defer serving.Wait()
	for timespan.Wait(context.Background(), relayInterval) && !c.isEnding() {
		entries, _ := os.ReadDir(s.dir.relay()) // A requester whose file is not found gives up.
		for _, entry := range entries {
			name, isRequest := strings.CutSuffix(entry.Name(), requestFile)
			base := filepath.Join(s.dir.relay(), name)
			if isRequest && os.Rename(base+requestFile, base+takenFile) == nil {
				serving.Go(func() { s.answerRelayed(c, base) })
			}
		}
	}
}

func (s *supervisor) answerRelayed(c *child, base string) {
	s.enter()
	defer s.leave()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		defer cancel()
		await(ctx, relayInterval, func() bool { return !exists(base + takenFile) })
	}()
	result, err := s.forward(ctx, c, base)
	if ctx.Err() == nil {
		_ = writeJSON(base+answerFile, relayedAnswer{result, toWire(err)}) // Without an answer, the requester's own time runs out.
	}
}

func (s *supervisor) forward(ctx context.Context, c *child, base string) (result json.RawMessage, err error) {
	var request relayedRequest
	if err := readJSON(base+takenFile, &request); err != nil {
		return nil, err
	}
	switch request.Method {
	case protocol.MethodFetch:
		var fetch protocol.Fetch
		if err := json.Unmarshal(request.Params, &fetch); err != nil {
			return nil, err
		}
		content, err := os.OpenFile(base+contentFile, os.O_WRONLY, 0)
		if err != nil {
			return nil, err
		}
		return nil, errors.Join(c.fetch(ctx, fetch.Ref, content), content.Close())
	case protocol.MethodSend:
		var out protocol.Outgoing
		if err := json.Unmarshal(request.Params, &out); err != nil {
			return nil, err
		}
		if out.File != nil { // Another machine may have the state folder at another path.
			out.File.Path = filepath.Join(s.dir.outgoing(), filepath.Base(out.File.Path))
		}
		err = c.call(ctx, request.Method, out, &result)
	case protocol.MethodTyping, protocol.MethodReact, protocol.MethodEdit, protocol.MethodDelete:
		err = c.call(ctx, request.Method, request.Params, &result)
	default:
		err = refuse("the request %.40q cannot be relayed", request.Method)
	}
	return result, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}
