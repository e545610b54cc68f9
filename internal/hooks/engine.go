package hooks

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/base/process"
)

//go:embed runner.mjs
var runner string

// An engine is a Node or Bun process that calls handlers, as runner.mjs describes.
type engine struct {
	child
	lines   *bufio.Scanner
	readsTS bool
}

// findEngine returns the command that runs a script.
func findEngine() ([]string, error) {
	if node, err := exec.LookPath("node"); err == nil {
		return []string{node, "--no-warnings", "--input-type=module", "--eval"}, nil
	}
	if bun, err := exec.LookPath("bun"); err == nil {
		return []string{bun, "--no-install", "--eval"}, nil
	}
	return nil, errors.New("it needs Node or Bun, and neither is on PATH")
}

func (d *dispatch) startEngine(h *Hook) error {
	if d.engine != nil && d.engine.Status().State == process.Running {
		return nil
	}
	if d.engine != nil {
		d.engine.close()
	}
	argv, err := findEngine()
	if err != nil {
		return err
	}
	ch, err := d.Children.start(h, append(argv, runner), d.environ())
	if err != nil {
		return err
	}
	d.engine = &engine{ch, bufio.NewScanner(ch.stdout), strings.HasPrefix(filepath.Base(argv[0]), "bun")}
	d.engine.lines.Buffer(nil, maxAnswerBytes)
	return nil
}

type request struct {
	Mark   string            `json:"mark"`
	Path   string            `json:"path"`
	Source string            `json:"source,omitempty"`
	Export string            `json:"export,omitempty"`
	Key    string            `json:"key"`
	Env    map[string]string `json:"env"`
	Event  *event            `json:"event"`
}

// runModule calls a JavaScript or TypeScript handler, and returns the event that it leaves and what it printed.
func (d *dispatch) runModule(ctx context.Context, h *Hook, e *event) (answer []byte, output string, err error) {
	if err := d.startEngine(h); err != nil {
		return nil, "", err
	}
	r := request{Mark: rand.Text(), Path: h.handler, Export: h.export, Key: h.key, Env: h.env, Event: e}
	if isTypeScript(h.handler) && !d.engine.readsTS {
		r.Source, err = transpile(h.handler) // Node is starting meanwhile.
		if err != nil {
			return nil, "", err
		}
	}
	line, output, err := d.engine.exchange(ctx, r)
	if err != nil {
		return nil, output, err
	}
	var reply struct {
		Error string
		Event json.RawMessage
	}
	err = json.Unmarshal(line, &reply)
	if reply.Error != "" {
		err = errors.New(reply.Error)
	}
	return reply.Event, output, err
}

// exchange returns the line that answers a request, and what came before it.
func (e *engine) exchange(ctx context.Context, r request) (answer []byte, output string, err error) {
	data, err := json.Marshal(r)
	if err != nil {
		return nil, "", err
	}
	defer context.AfterFunc(ctx, e.close)()
	_ = e.Write(ctx, string(data)+"\n") // A failure shows as the lack of an answer, and the log has its cause.
	for e.lines.Scan() {
		printed, answer, found := bytes.Cut(e.lines.Bytes(), []byte(r.Mark))
		output += string(printed) + "\n"
		if found {
			return answer, tail(output), nil
		}
		output = output[max(0, len(output)-2*maxOutputBytes):]
	}
	if errors.Is(e.lines.Err(), bufio.ErrTooLong) {
		e.close()
		return nil, "", errTooLong
	}
	return nil, tail(output), fmt.Errorf("its process ended before it returned, with %w", e.failure(e.Wait(ctx, 0)))
}
