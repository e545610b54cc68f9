package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/config"
)

const (
	// exitTimeout is how long a server that is on its way out is waited for.
	exitTimeout = 500 * time.Millisecond
	stderrLines = 8
)

// A child is a server on standard input and output. The SDK's own transport
// would leave grandchildren running, and give up at the first line of a banner.
type child struct {
	jobs    process.Table
	job     *process.Job
	stdout  *os.File
	writing sync.Mutex

	messages  chan jsonrpc.Message
	strayLine atomic.Pointer[string] // the last line that was no message
	// The context reading ends when the output does, with the reason as its cause.
	// The context listening ends sooner if the SDK closes the connection.
	reading, listening context.Context
	stopListening      func()
}

func startChild(cfg *config.Config, s settings) (*child, error) {
	spec, err := processSpec(cfg, s)
	if err != nil {
		return nil, err
	}
	c := &child{messages: make(chan jsonrpc.Message)}
	c.stdout, spec.Stdout, err = os.Pipe()
	if err != nil {
		return nil, err
	}
	defer spec.Stdout.Close()
	c.job, err = c.jobs.Start(spec)
	if err != nil {
		return nil, errors.Join(err, c.stdout.Close())
	}
	reading, stopReading := context.WithCancelCause(context.Background())
	c.reading = reading
	c.listening, c.stopListening = context.WithCancel(reading)
	go func() { stopReading(c.scan()) }()
	go func() { // what a dead server left running would hold the pipe open
		c.job.Watch(context.Background(), 0)
		c.job.Kill()
	}()
	return c, nil
}

func (c *child) Connect(context.Context) (sdk.Connection, error) { return c, nil }

func (c *child) SessionID() string { return "" }

// scan reads the output to its end, even once the SDK has stopped listening, as the last lines may explain a failure.
func (c *child) scan() error {
	lines := bufio.NewScanner(c.stdout)
	lines.Buffer(nil, maxMessageBytes)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if message, err := jsonrpc.DecodeMessage(bytes.Clone(line)); err == nil {
			select {
			case c.messages <- message:
			case <-c.listening.Done():
			}
		} else if len(line) > 0 {
			c.strayLine.Store(new(fmt.Sprintf("%.200q", line)))
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errTooLarge
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return io.EOF
}

func (c *child) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.messages:
		return message, nil
	case <-c.listening.Done():
		return nil, context.Cause(c.listening)
	}
}

// Write ignores the context, since half a message would spoil the connection for other calls.
func (c *child) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.job.Write(context.Background(), string(data)+"\n")
}

// Close is called by the SDK. It leaves the process running, so that explain can still report its status.
func (c *child) Close() error {
	c.stopListening()
	return nil
}

func (c *child) close() {
	c.stopListening()
	c.job.CloseStdin()
	c.job.Watch(context.Background(), exitTimeout)
	c.jobs.Close()
	c.stdout.Close()
}

func (c *child) explain(err error) string {
	cause := err.Error()
	if !isTimeout(err) && !isServerError(err) && !errors.Is(err, errTooLarge) {
		select {
		case <-c.reading.Done():
		case <-time.After(exitTimeout):
		}
		if status := c.job.Watch(context.Background(), exitTimeout); status.State != process.Running {
			cause = "it stopped: " + status.String()
		}
	}
	if strayLine := c.strayLine.Load(); strayLine != nil {
		cause += "\nits standard output had a line that is not MCP: " + *strayLine
	}
	if stderr := strings.TrimSpace(c.job.Log()); stderr != "" {
		cause += "\nits standard error ends:"
		lines := strings.Split(stderr, "\n")
		for _, line := range lines[max(0, len(lines)-stderrLines):] {
			cause += fmt.Sprintf("\n  %.200s", line)
		}
	}
	return cause
}
