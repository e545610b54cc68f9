package cli_test

// Commands for scripts that run a gateway:
//
//	gateway start [ARG...]
//	    Starts "chela gateway --port 0" with the script's environment, waits until it listens,
//	    and sets $GATEWAY_URL and $GATEWAY_PORT. It is stopped when the script ends.
//	gateway stop | kill
//	    Sends SIGTERM and requires exit status 0, or ends it as a crash would.
//	gateway await PATTERN
//	    Waits until its log matches.
//	gateway log
//	    Puts its log so far on stdout.
//	http STATUS PATH [-H NAME VALUE]... [BODY]
//	    Sends it a GET, or a POST of BODY, with $TOKEN if that is set. Requires the status, and puts the answer on stdout.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["gateway"] = plain(controlGateway)
	commands["http"] = plain(sendHTTP)
	programs["environ"] = func() { _ = json.NewEncoder(os.Stdout).Encode(os.Environ()) }
	setups = append(setups, func(env *testscript.Env) error {
		env.Values[gatewayKey{}] = &gatewayProcess{}
		return nil
	})
}

type gatewayKey struct{}

type gatewayProcess struct {
	cmd     *exec.Cmd
	ended   chan struct{}
	exit    error
	changed chan struct{}

	mu  sync.Mutex
	log []byte
}

func controlGateway(ts *testscript.TestScript, w *words) {
	g := ts.Value(gatewayKey{}).(*gatewayProcess)
	switch verb := w.next(); verb {
	case "start":
		g.start(ts, w.rest)
		w.rest = nil
	case "stop":
		g.end(syscall.SIGTERM)
		if g.exit != nil {
			ts.Logf("[gateway]\n%s", g.logged())
		}
		checkExit(ts, g.exit, 0)
	case "kill":
		g.end(os.Kill)
	case "await":
		g.await(ts, w.next())
	case "log":
		fmt.Fprint(ts.Stdout(), g.logged())
	default:
		ts.Fatalf("unknown word %q", verb)
	}
}

// scriptCommand returns a command with the script's folder and environment, which only a child process can list.
func scriptCommand(ts *testscript.TestScript, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = ts.MkAbs(".")
	ts.Check(ts.Exec("environ"))
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &cmd.Env))
	return cmd
}

func (g *gatewayProcess) start(ts *testscript.TestScript, args []string) {
	if g.cmd != nil {
		ts.Fatalf("a gateway is running")
	}
	cmd := scriptCommand(ts, cmp.Or(ts.Getenv("CHELA"), "chela"), append([]string{"gateway", "--port", "0"}, args...)...)
	g.log, g.ended, g.changed = nil, make(chan struct{}), make(chan struct{}, 1)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = g, g, time.Second
	ts.Check(cmd.Start())
	g.cmd = cmd
	go func() {
		g.exit = cmd.Wait()
		close(g.ended)
	}()
	ts.Defer(func() {
		if g.cmd == cmd {
			g.end(syscall.SIGTERM)
			ts.Logf("[gateway]\n%s", g.logged())
		}
	})
	found := g.await(ts, `msg=listening url=(http://[\d.]+:(\d+))`)
	ts.Setenv("GATEWAY_URL", found[1])
	ts.Setenv("GATEWAY_PORT", found[2])
}

func (g *gatewayProcess) Write(text []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.log = append(g.log, text...)
	select {
	case g.changed <- struct{}{}:
	default:
	}
	return len(text), nil
}

func (g *gatewayProcess) logged() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return string(g.log)
}

func (g *gatewayProcess) await(ts *testscript.TestScript, pattern string) []string {
	wanted, late := regexp.MustCompile("(?m)"+pattern), time.After(waitLimit)
	for over := false; ; {
		if found := wanted.FindStringSubmatch(g.logged()); found != nil {
			return found
		}
		if over {
			ts.Fatalf("no match for %#q in the gateway's log:\n%s", pattern, g.logged())
		}
		select {
		case <-g.changed:
		case <-g.ended:
			over = true
		case <-late:
			over = true
		}
	}
}

func (g *gatewayProcess) end(signal os.Signal) {
	process := g.cmd.Process
	defer time.AfterFunc(waitLimit, func() { _ = process.Kill() }).Stop()
	_ = process.Signal(signal) // it may have ended already
	<-g.ended
	g.cmd = nil
}

func sendHTTP(ts *testscript.TestScript, w *words) {
	want, path := w.number(), w.next()
	method, header, body := http.MethodGet, http.Header{}, ""
	if token := ts.Getenv("TOKEN"); token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	for w.more() {
		if word := w.next(); word == "-H" {
			header.Set(w.next(), w.next())
		} else {
			method, body = http.MethodPost, word
		}
	}
	r, err := http.NewRequest(method, ts.Getenv("GATEWAY_URL")+path, strings.NewReader(body))
	ts.Check(err)
	r.Header, r.Host = header, header.Get("Host")
	response, err := (&http.Client{Timeout: waitLimit}).Do(r)
	ts.Check(err)
	defer response.Body.Close()
	_, err = io.Copy(ts.Stdout(), response.Body)
	ts.Check(err)
	if response.StatusCode != want {
		ts.Fatalf("status %d, want %d", response.StatusCode, want)
	}
}
