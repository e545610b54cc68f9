package bridge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"
	"unicode"

	protocol "github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/linerpc"
	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/base/redact"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
)

// timing has the limits on a bridge's process. It is a variable for the tests, whose real processes need the real clock.
var timing = struct {
	answer time.Duration // for the answer to hello or ping
	ping   time.Duration // between pings
	chunk  time.Duration // between the chunks of a fetch
	exit   time.Duration // from the end of its input until it is killed
	idle   time.Duration // until it is ended, if nothing uses it
	claim  time.Duration // for another process's bridge to end
}{
	answer: 30 * time.Second, ping: 30 * time.Second, chunk: time.Minute,
	exit: 5 * time.Second, idle: 2 * time.Second, claim: 3 * time.Second,
}

// maxProblem is the most characters of a bridge's own words in a status or an error.
const maxProblem = 500

// A launcher starts the processes of one account's bridge.
type launcher struct {
	program program
	hello   protocol.Hello
	dir     folder
	cfg     *config.Config
	log     *slog.Logger
}

func (l launcher) find() (string, error) { return l.program.find(l.cfg.Source.Host.Home) }

// launch returns a bridge that has answered hello.
func (l launcher) launch(ctx context.Context) (*child, error) {
	path, err := l.find()
	if err != nil {
		return nil, err
	}
	release, err := l.dir.claim(ctx, timing.claim)
	if err != nil {
		return nil, err
	}
	if err := l.dir.update(func(r *record) { r.Status = protocol.Status{} }); err != nil {
		release()
		return nil, err
	}
	c, err := l.start(path, release)
	if err != nil {
		release()
		return nil, fmt.Errorf("the bridge %s cannot be started: %w", path, err)
	}
	if err := l.greet(ctx, c); err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

func (l launcher) start(path string, release func()) (*child, error) {
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	job, err := new(process.Table).Start(process.Spec{
		Argv: append([]string{path}, l.program.args...), Dir: l.dir.state(), Env: l.cfg.Env.ForChild(), Stdin: true, Stdout: theirs,
	})
	if err != nil {
		output.Close()
		return nil, err
	}
	c := newChild(job, output, &diagnostics{log: l.log, sanitize: l.sanitize})
	go c.watch(func() {
		output.Close()
		release()
	})
	return c, nil
}

func (l launcher) greet(ctx context.Context, c *child) error {
	if err := c.callSoon(ctx, protocol.MethodHello, l.hello, &c.greeting); err != nil {
		return err
	}
	if c.greeting.Version != protocol.Version {
		return &channel.Error{Message: linerpc.VersionMismatch(c.greeting.Version, protocol.Version), Permanent: true}
	}
	l.log.Debug("the bridge has started", "name", l.sanitize(c.greeting.Name))
	return l.dir.update(func(r *record) { r.Welcome = c.greeting })
}

// sanitize makes one short line of what a bridge said, without the config's secrets or any codes for a terminal.
func (l launcher) sanitize(text string) string {
	for _, secret := range l.cfg.Secrets.Values() {
		text = strings.ReplaceAll(text, secret, redact.Mask)
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return fmt.Sprintf("%.*s", maxProblem, strings.Join(words, " "))
}

// classify returns any failure as a [*channel.Error].
func (l launcher) classify(err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*channel.Error](err); ok {
		return failure
	}
	failure := &channel.Error{Message: l.sanitize(err.Error())}
	answer, ok := errors.AsType[*linerpc.Error](err)
	if !ok {
		return failure
	}
	if failure.Message == "" {
		failure.Message = "the bridge failed, and gave no reason"
	}
	switch protocol.ErrorKind(answer.Kind) {
	case protocol.SignedOut:
		failure.Permanent, failure.Unauthorized = true, true
		if !strings.Contains(failure.Message, "chela channels add") {
			command := channel.AddCommand(l.hello.Channel, l.hello.Account)
			failure.Message = strings.TrimSuffix(failure.Message, ".") + "; run `" + command + "` to sign in"
		}
	case protocol.Permanent:
		failure.Permanent = true
	default:
		failure.RetryAfter = seconds(answer.RetryAfter)
	}
	return failure
}

// seconds reads a time that a bridge gave. It is at most an hour, so that a slip cannot hold up a chat for days.
func seconds(n float64) time.Duration {
	return time.Duration(min(max(n, 0), time.Hour.Seconds()) * float64(time.Second))
}
