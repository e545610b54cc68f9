package container

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/guard/netgate"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/guard/sandbox"
)

const probeTimeout = 30 * time.Second

// probeScript prints a line for each wall that does not hold.
const probeScript = `
[ -n "$BASH" ] || echo "bash is not installed"
echo made > made || echo "it cannot write to its own folder"
exec 2>/dev/null
cat ../outside/secret >/dev/null && echo "it can read a file outside its folders"
cat hidden | grep -q secret && echo "it can read a hidden file"
echo changed > ../readable/file && echo "it can change a read-only file"
echo changed > protected && echo "it can change a protected file"
(: </dev/tcp/127.0.0.1/$PORT) && echo "it can connect to a host that is not granted"
true`

// Probe runs a command in a container, on files and a server of its own, and fails unless every wall holds.
func Probe(ctx context.Context) error {
	if _, err := findProgram(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "chela-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer server.Close()
	spec, err := probeSpec(dir, server.Addr().(*net.TCPAddr).Port)
	if err != nil {
		return err
	}
	breaches, err := run(ctx, spec, probeScript)
	switch {
	case err != nil:
		return err
	case breaches != "":
		return errors.New("a test command showed that " + strings.ReplaceAll(breaches, "\n", ", and "))
	case spec.Backend == sandbox.Bubblewrap && len(spec.Gate.Visits()) == 0:
		return errors.New("the network gate cannot see a command's connections; it needs Linux 5.6, and kernel.yama.ptrace_scope below 3")
	}
	_, err = os.Stat(filepath.Join(dir, "work", "made"))
	return err
}

func probeSpec(dir string, port int) (sandbox.Spec, error) {
	dir, err := filepath.EvalSymlinks(dir)
	for _, name := range []string{"outside/secret", "readable/file", "work/hidden", "work/protected"} {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("secret"), 0o600))
	}
	if err != nil {
		return sandbox.Spec{}, err
	}
	work := filepath.Join(dir, "work")
	layout := Layout{
		Home: dir, Scratch: Scratch(filepath.Join(dir, "scratch")),
		Writable: []string{work}, Readable: append(Programs(dir, os.Getenv, os.Getenv("PATH"), anyLink), filepath.Join(dir, "readable")),
		Hidden: []string{filepath.Join(work, "hidden")}, Protected: []string{filepath.Join(work, "protected")},
	}
	spec, err := layout.Spec(work, []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH"), "PORT=" + strconv.Itoa(port)})
	refuse := func(context.Context, netgate.Destination) error { return policy.Refusal("not granted") }
	spec.Gate = &netgate.Gate{Allow: refuse, Servers: &netgate.Servers{}}
	return spec, err
}

// run returns the output of a script that succeeds.
func run(ctx context.Context, spec sandbox.Spec, script string) (string, error) {
	command, err := spec.Command(script)
	if err != nil {
		return "", err
	}
	command.Timeout = probeTimeout
	status, output, err := process.Run(ctx, command)
	if err != nil {
		return "", err
	}
	output = strings.TrimSpace(output)
	switch {
	case status.State == process.NotStarted:
		return "", errors.New(output)
	case !status.OK():
		return "", fmt.Errorf("a test command failed (%v): %s", status, output)
	}
	return output, nil
}
