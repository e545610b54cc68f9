package service

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const plistFormat = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
  <key>StandardErrorPath</key><string>%s</string>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>%d</integer>
  <key>ExitTimeOut</key><integer>%d</integer>
</dict>
</plist>
`

// exitNoService is launchctl's status for a job that is not loaded.
const exitNoService = 113

// launchd manages an agent of the user's desktop session.
type launchd struct{ domain, label, file, log string }

func newLaunchd(label, home, stateDir string) *Service {
	m := launchd{
		domain: "gui/" + strconv.Itoa(os.Getuid()), label: label,
		file: filepath.Join(home, "Library", "LaunchAgents", label+".plist"), log: filepath.Join(stateDir, "gateway.log"),
	}
	return &Service{Name: label, File: m.file, Log: m.log, manager: m}
}

func (m launchd) target() string { return m.domain + "/" + m.label }

func (m launchd) define(job Job) string {
	escape := html.EscapeString // XML has the same escapes as HTML.
	var arguments, variables strings.Builder
	for _, arg := range job.Argv {
		fmt.Fprintf(&arguments, "    <string>%s</string>\n", escape(arg))
	}
	for _, pair := range job.Environ {
		name, value, _ := strings.Cut(pair, "=")
		fmt.Fprintf(&variables, "    <key>%s</key><string>%s</string>\n", escape(name), escape(value))
	}
	return fmt.Sprintf(plistFormat, m.label, &arguments, &variables, escape(m.log), retrySeconds, stopSeconds)
}

// describe returns what launchctl prints of the job, or "" if the job is not loaded.
func (m launchd) describe(ctx context.Context) (string, error) {
	out, err := run(ctx, "launchctl", "print", m.target())
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.ExitCode() == exitNoService {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("cannot reach your launchd, which takes a login at the desktop, and no sudo: %w", err)
	}
	return out, nil
}

func (m launchd) status(ctx context.Context) (Status, error) {
	out, err := m.describe(ctx)
	if pid, _ := strconv.Atoi(field(out, "\tpid = ")); pid != 0 {
		return Status{Running, pid}, nil
	}
	if code := field(out, "\tlast exit code = "); code != "" && code != "0" && code != "(never exited)" {
		return Status{State: Failing}, nil
	}
	return Status{State: Stopped}, err
}

func (m launchd) restart(ctx context.Context) error {
	if err := m.stop(ctx); err != nil { // launchd reads the file only when it loads the job.
		return err
	}
	if err := os.MkdirAll(filepath.Dir(m.log), 0o700); err != nil {
		return err
	}
	if _, err := run(ctx, "launchctl", "enable", m.target()); err != nil { // A job that was once disabled does not load.
		return err
	}
	_, err := run(ctx, "launchctl", "bootstrap", m.domain, m.file)
	return err
}

func (m launchd) stop(ctx context.Context) error {
	unloaded := func() (bool, error) {
		out, err := m.describe(ctx)
		return out == "", err
	}
	if done, err := unloaded(); done {
		return err
	}
	if _, err := run(ctx, "launchctl", "bootout", m.target()); err != nil {
		return err
	}
	return poll(ctx, unloaded) // bootout returns at once, and the job cannot be loaded again until it has ended.
}

func (m launchd) remove(ctx context.Context) error {
	if err := m.stop(ctx); err != nil {
		return err
	}
	return os.Remove(m.file)
}

// A user's agent cannot outlast their login.
func (launchd) outlastLogin(context.Context) {}

func (launchd) advice(context.Context) string {
	return "It runs while you are logged in at the desktop."
}
