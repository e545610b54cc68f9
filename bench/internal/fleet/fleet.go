// Package fleet runs real gateway processes on a scratch home, and watches them from outside.
package fleet

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const token = "a-token-for-scratch-gateways"

// APIConfig is the members that a config needs for [Node.Ask].
const APIConfig = `"gateway": {"http": {"endpoints": {"chatCompletions": {"enabled": true}}}},`

// A Site is what the gateways share.
type Site struct {
	Chela string // the binary
	Home  string
	Env   []string
}

// Build compiles chela as it is released.
func Build(ctx context.Context, path string) error {
	cmd := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", path, "github.com/chela-agent/chela/cmd/chela")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building chela: %w\n%s", err, out)
	}
	return nil
}

// Command returns a chela command that can see no real key or state.
func (s Site) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.Chela, args...)
	cmd.Dir = s.Home
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.Home, "OPENCLAW_GATEWAY_TOKEN=" + token}, s.Env...)
	return cmd
}

// A Node is a running gateway.
type Node struct {
	*os.Process
	Startup time.Duration // from its start until it said that it listens
	Ended   chan struct{}

	mu  sync.Mutex
	url string
	log strings.Builder
}

var listening = regexp.MustCompile(`msg=listening url=(\S+)`)

// Start returns once a new gateway listens.
func (s Site) Start(ctx context.Context) (*Node, error) {
	cmd := s.Command(ctx, "gateway", "--port", "0")
	log, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	n, ready := &Node{Process: cmd.Process, Ended: make(chan struct{})}, make(chan struct{}, 1)
	go func() {
		defer close(n.Ended)
		for lines := bufio.NewScanner(log); lines.Scan(); {
			if n.note(lines.Text()) && len(ready) == 0 {
				ready <- struct{}{}
			}
		}
		_ = cmd.Wait() // Most gateways are killed, so the exit status means nothing.
	}()
	select {
	case <-ready:
		n.Startup = time.Since(began)
		return n, nil
	case <-n.Ended:
		return nil, fmt.Errorf("the gateway did not start:\n%s", n.Log())
	}
}

func (n *Node) note(line string) (listens bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.log.WriteString(line + "\n")
	found := listening.FindStringSubmatch(line)
	if found != nil {
		n.url = found[1]
	}
	return found != nil
}

// Log returns what the gateway has logged.
func (n *Node) Log() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.log.String()
}

// End sends a signal, and waits for the process to be gone.
func (n *Node) End(signal os.Signal) {
	_ = n.Signal(signal) // The process may be gone already.
	<-n.Ended
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

func (n *Node) request(ctx context.Context, method, path, body string) (io.ReadCloser, error) {
	n.mu.Lock()
	url := n.url + path
	n.mu.Unlock()
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		return nil, errors.Join(fmt.Errorf("%s: %s", response.Status, text), response.Body.Close())
	}
	return response.Body, nil
}

// Ask streams a turn of a user's conversation to its end, and returns how long its first text took.
func (n *Node) Ask(ctx context.Context, user, text string) (firstText time.Duration, err error) {
	began := time.Now()
	events, err := n.request(ctx, http.MethodPost, "/v1/chat/completions",
		fmt.Sprintf(`{"model":"chela","stream":true,"user":%q,"messages":[{"role":"user","content":%q}]}`, user, text))
	if err != nil {
		return 0, err
	}
	defer events.Close()
	lines := bufio.NewScanner(events)
	for lines.Scan() {
		if line := lines.Bytes(); bytes.Contains(line, []byte(`"error"`)) {
			return 0, errors.New(lines.Text())
		} else if firstText == 0 && someText.Match(line) {
			firstText = time.Since(began)
		}
	}
	if firstText == 0 {
		return 0, errors.Join(errors.New("the reply had no text"), lines.Err())
	}
	return firstText, lines.Err()
}

var someText = regexp.MustCompile(`"content":"[^"]`)

// Goroutines returns the gateway's own count.
func (n *Node) Goroutines(ctx context.Context) (int, error) {
	body, err := n.request(ctx, http.MethodGet, "/metrics", "")
	if err != nil {
		return 0, err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	return number(`(?m)^chela_goroutines (\d+)`, text, err)
}

// ResidentMB returns the process's memory, the binary's pages included.
func (n *Node) ResidentMB(ctx context.Context) (int, error) {
	text, err := exec.CommandContext(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(n.Pid)).Output()
	kb, err := number(`(\d+)`, text, err)
	return kb >> 10, err
}

func number(pattern string, text []byte, err error) (int, error) {
	found := regexp.MustCompile(pattern).FindSubmatch(text)
	if found == nil {
		return 0, errors.Join(fmt.Errorf("no %s in %.200q", pattern, text), err)
	}
	return strconv.Atoi(string(found[1]))
}
