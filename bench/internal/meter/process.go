package meter

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

const turnTimeout = 3 * time.Minute

// FindGNUTime returns the name of GNU time, or "" if it is not installed. It
// measures memory because a direct child's peak would start at this process's own.
func FindGNUTime(ctx context.Context) string {
	for _, name := range []string{"time", "gtime"} {
		if out, _ := exec.CommandContext(ctx, name, "--version").CombinedOutput(); bytes.Contains(out, []byte("GNU")) {
			return name
		}
	}
	return ""
}

// A runner starts a new process for each turn.
type runner struct {
	command     []string
	tickCommand []string
	gnuTime     string
	dir         scratch
	api         API
	url         string
	tls         bool
}

// A process is what the runtime did in one turn, seen from outside.
type process struct {
	printed string
	wall    time.Duration
	peakKB  int
}

func (r runner) turn(ctx context.Context, t turn) (process, error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	args := r.command
	if r.gnuTime != "" {
		args = slices.Concat([]string{r.gnuTime, "-f", "%M", "-o", r.dir.peakFile()}, args)
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.dir.home(), append(r.environ(t.at), "MESSAGE="+t.message), time.Second
	start := time.Now()
	out, err := cmd.CombinedOutput()
	p := process{printed: string(out), wall: time.Since(start)}
	if err != nil {
		return process{}, fmt.Errorf("%w\n%s", err, bytes.TrimSpace(out))
	}
	if r.gnuTime != "" {
		p.peakKB, err = readNumber(r.dir.peakFile())
	}
	return p, err
}

// tick runs the tick command, and returns the time that it names. That is zero if nothing is due.
func (r runner) tick(ctx context.Context, now time.Time) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, r.tickCommand[0], r.tickCommand[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay, cmd.Stderr = r.dir.home(), r.environ(now), time.Second, &complaints
	out, err := cmd.Output()
	if err != nil {
		return time.Time{}, fmt.Errorf("%w\n%s", err, bytes.TrimSpace(complaints.Bytes()))
	}
	var said struct {
		Next time.Time `json:"next"`
	}
	if err := json.Unmarshal(out, &said); err != nil {
		return time.Time{}, fmt.Errorf(`it printed %q, not {"next": TIME}: %w`, out, err)
	}
	return said.Next, nil
}

// environ passes on nothing but PATH, so that no real key or state is in reach.
func (r runner) environ(now time.Time) []string {
	env := []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + r.dir.home(),
		"METER_NOW=" + now.Format(time.RFC3339),
		"METER_API=" + string(r.api),
		"METER_URL=" + r.url,
		"METER_WORKSPACE=" + r.dir.workspace(),
	}
	if r.tls {
		env = append(env, "SSL_CERT_FILE="+r.dir.rootsFile())
	}
	return env
}

func readNumber(path string) (int, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}
