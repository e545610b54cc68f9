package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
)

const (
	seatbeltProgram = "/usr/bin/sandbox-exec"
	seatbeltFix     = "chela needs " + seatbeltProgram + ", which cannot run inside another sandbox."
	// seatbeltEntry prints the NUL byte that tells that the sandbox is up. macOS counts all of a user's processes against the limit.
	seatbeltEntry = `printf '\0'; ulimit -c 0; ulimit -u 2048 2>/dev/null; cd -- "$1" || exit; exec /bin/bash --noprofile --norc -c "$2"`
)

// seatbelt returns a command under macOS's Seatbelt. That has no namespaces: it refuses paths where bubblewrap
// leaves them out, and the gate is a proxy, without which a program has no network.
func (s Spec) seatbelt(script string) (process.Spec, error) {
	if s.Host == nil || s.Gate == nil {
		return process.Spec{}, errors.New("seatbelt can only contain commands at the host's own paths")
	}
	ctx, cancel := context.WithCancel(context.Background())
	own, err := os.MkdirTemp("", "chela-")
	cleanUp := func() {
		cancel()
		os.RemoveAll(own)
	}
	var services seatbeltServices
	if err == nil {
		services, err = s.serveSeatbelt(ctx, own)
	}
	if err != nil {
		cleanUp()
		return process.Spec{}, err
	}
	profile := newProfile(s, services)
	argv := slices.Concat([]string{seatbeltProgram}, profile.args(), []string{"/bin/sh", "-c", seatbeltEntry, "sh", s.workdir(), script})
	env := lastValues(slices.Concat(s.Env, services.env(), []string{PathWith(services.dir, s.Env)}))
	return process.Spec{Argv: argv, Env: env, LaunchError: launchError(seatbeltFix), Cleanup: cleanUp}, nil
}

// seatbeltServices are what this process offers a command under Seatbelt.
type seatbeltServices struct {
	dir       string // It holds the stand-ins, and the socket that they call.
	program   string
	proxyPort int
}

func (s seatbeltServices) socket() string { return filepath.Join(s.dir, "calls") }

func (s seatbeltServices) env() []string {
	proxy := fmt.Sprintf("http://127.0.0.1:%d", s.proxyPort)
	env := []string{"NODE_USE_ENV_PROXY=1"}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		env = append(env, name+"="+proxy)
	}
	return env
}

// serveSeatbelt serves the gate and chela's own commands until ctx ends.
func (s Spec) serveSeatbelt(ctx context.Context, dir string) (services seatbeltServices, err error) {
	dir, dirErr := filepath.EvalSymlinks(dir)
	program, programErr := os.Executable()
	if err := errors.Join(dirErr, programErr); err != nil {
		return services, err
	}
	services = seatbeltServices{dir: dir, program: program}
	calls, err := net.Listen("unix", services.socket())
	if err != nil {
		return services, err
	}
	context.AfterFunc(ctx, func() { calls.Close() })
	go s.Answer.Serve(ctx, calls)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return services, err
	}
	proxy := &http.Server{Handler: s.Gate, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { proxy.Close() })
	go proxy.Serve(listener) //nolint:errcheck // It returns when it is closed.
	services.proxyPort = listener.Addr().(*net.TCPAddr).Port
	for _, f := range standIns(dir, program, services.socket()) {
		if err := os.WriteFile(f.Path, []byte(f.Content), 0o700); err != nil {
			return services, err
		}
	}
	return services, nil
}
