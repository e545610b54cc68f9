package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// With KillMode=mixed only the gateway is asked to stop, so that the commands of its last turns can finish.
const unitFormat = `# "chela gateway install" replaces this file. Keep changes in "systemctl --user edit %s".
[Unit]
Description=chela gateway

[Service]
ExecStart=%s
%sRestart=on-failure
RestartSec=%d
KillMode=mixed
OOMPolicy=continue
TimeoutStopSec=%d

[Install]
WantedBy=default.target
`

// systemd manages a user unit.
type systemd struct{ unit, file string }

func newSystemd(name, home string) *Service {
	unit := name + ".service"
	file := filepath.Join(home, ".config", "systemd", "user", unit)
	return &Service{Name: unit, File: file, Log: "journalctl --user -u " + unit, manager: systemd{unit, file}}
}

func (m systemd) define(job Job) string {
	argv := job.Argv
	if strings.ContainsAny(argv[0], `"'\$`) { // systemd takes these in an argument, but not in the program's path
		argv = append([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, argv...)
	}
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = quoteUnit(strings.ReplaceAll(arg, "$", "$$"))
	}
	var environment strings.Builder
	for _, pair := range job.Environ {
		fmt.Fprintf(&environment, "Environment=%s\n", quoteUnit(pair))
	}
	return fmt.Sprintf(unitFormat, m.unit, strings.Join(words, " "), &environment, retrySeconds, stopSeconds)
}

func quoteUnit(word string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(word) + `"`
}

func (m systemd) status(ctx context.Context) (Status, error) {
	out, err := run(ctx, "systemctl", "--user", "show", "--property=SubState,MainPID", m.unit)
	if err != nil {
		return Status{}, fmt.Errorf("cannot reach your systemd, which takes a login of your own, not su or sudo; "+
			"with no systemd, run `chela gateway` itself: %w", err)
	}
	if pid, _ := strconv.Atoi(field(out, "MainPID=")); pid != 0 {
		return Status{Running, pid}, nil
	}
	if state := field(out, "SubState="); state == "failed" || strings.HasPrefix(state, "auto-restart") {
		return Status{State: Failing}, nil
	}
	return Status{State: Stopped}, nil
}

func (m systemd) restart(ctx context.Context) error {
	if err := systemctl(ctx, "enable", m.unit); err != nil { // This also has systemd read the files again.
		return err
	}
	return systemctl(ctx, "restart", m.unit)
}

func (m systemd) stop(ctx context.Context) error { return systemctl(ctx, "stop", m.unit) }

func (m systemd) remove(ctx context.Context) error {
	if err := systemctl(ctx, "disable", "--now", m.unit); err != nil {
		return err
	}
	if err := os.Remove(m.file); err != nil {
		return err
	}
	return systemctl(ctx, "daemon-reload")
}

func (systemd) outlastLogin(ctx context.Context) {
	_, _ = run(ctx, "loginctl", "--no-ask-password", "enable-linger", strconv.Itoa(os.Getuid()))
}

func (systemd) advice(ctx context.Context) string {
	// The command fails for a user who neither lingers nor is logged in.
	out, _ := run(ctx, "loginctl", "show-user", "--property=Linger", strconv.Itoa(os.Getuid()))
	if field(out, "Linger=") == "yes" {
		return ""
	}
	return "It stops when you log out. To have it run from boot: loginctl enable-linger"
}

func systemctl(ctx context.Context, args ...string) error {
	_, err := run(ctx, "systemctl", append([]string{"--user"}, args...)...)
	return err
}
