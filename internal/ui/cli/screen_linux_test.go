package cli_test

// Commands for scripts that sit at an emulated terminal:
//
//	screen start COLUMNS ROWS ARG...   runs chela there, with the script's environment
//	screen type QUOTED                 presses keys, from the inside of a Go string: 'Hi\r'
//	screen await PATTERN               waits until the screen matches; \z is the end of its last row
//	screen end STATUS                  waits for that exit status, and requires the terminal's modes as they were
//	screen show | bytes                puts the screen, or all that was sent to it, on stdout

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hinshun/vt10x"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

func init() {
	commands["screen"] = plain(controlScreen)
	setups = append(setups, func(env *testscript.Env) error {
		env.Values[screenKey{}] = new(*screen)
		return nil
	})
}

type screenKey struct{}

type screen struct {
	person          *os.File
	modes           unix.Termios
	cmd             *exec.Cmd
	changed, closed chan struct{}

	mu   sync.Mutex
	sent []byte
	size [2]int
}

func controlScreen(ts *testscript.TestScript, w *words) {
	current := ts.Value(screenKey{}).(**screen)
	switch s, verb := *current, w.next(); verb {
	case "start":
		*current = startScreen(ts, w)
	case "type":
		keys, err := strconv.Unquote(`"` + w.next() + `"`)
		ts.Check(err)
		_, err = s.person.WriteString(keys)
		ts.Check(err)
	case "await":
		s.await(ts, regexp.MustCompile("(?m)"+w.next()))
	case "end":
		s.end(ts, w.number())
	case "show":
		fmt.Fprintln(ts.Stdout(), s.text())
	case "bytes":
		s.mu.Lock()
		defer s.mu.Unlock()
		fmt.Fprintf(ts.Stdout(), "%s", s.sent)
	default:
		ts.Fatalf("unknown verb %q", verb)
	}
}

func startScreen(ts *testscript.TestScript, w *words) *screen {
	s := &screen{size: [2]int{w.number(), w.number()}, changed: make(chan struct{}, 1), closed: make(chan struct{})}
	person, program := openTerminal(ts)
	defer program.Close()
	ts.Check(unix.IoctlSetWinsize(int(person.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(s.size[0]), Row: uint16(s.size[1])}))
	s.person, s.cmd, w.rest = person, scriptCommand(ts, "chela", w.rest...), nil
	s.modes = s.termios(ts)
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = program, program, program
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true} // so that Ctrl-C is a signal
	ts.Check(s.cmd.Start())
	ts.Defer(func() {
		_ = s.cmd.Process.Kill() // it may have ended
		person.Close()
	})
	go s.watch()
	return s
}

func (s *screen) watch() {
	defer close(s.closed)
	for piece := make([]byte, 4096); ; {
		n, err := s.person.Read(piece)
		if err != nil {
			return
		}
		s.mu.Lock()
		s.sent = append(s.sent, piece[:n]...)
		s.mu.Unlock()
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
}

func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	emulator := vt10x.New(vt10x.WithSize(s.size[0], s.size[1]))
	_, _ = emulator.Write(s.sent)
	return strings.TrimSpace(regexp.MustCompile(` +\n`).ReplaceAllString(emulator.String(), "\n"))
}

func (s *screen) await(ts *testscript.TestScript, pattern *regexp.Regexp) {
	for late := time.After(waitLimit); !pattern.MatchString(s.text()); {
		select {
		case <-s.changed:
			continue
		case <-s.closed:
		case <-late:
		}
		if !pattern.MatchString(s.text()) {
			ts.Fatalf("the screen does not match %s:\n%s", pattern, s.text())
		}
	}
}

func (s *screen) end(ts *testscript.TestScript, status int) {
	select {
	case <-s.closed:
	case <-time.After(waitLimit):
		ts.Fatalf("it still runs:\n%s", s.text())
	}
	if err := s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != status {
		ts.Fatalf("it ended with %v:\n%s", err, s.text())
	}
	if now := s.termios(ts); now != s.modes {
		ts.Fatalf("the terminal's modes were %+v, and are left as %+v", s.modes, now)
	}
}

func (s *screen) termios(ts *testscript.TestScript) unix.Termios {
	modes, err := unix.IoctlGetTermios(int(s.person.Fd()), unix.TCGETS)
	ts.Check(err)
	return *modes
}
