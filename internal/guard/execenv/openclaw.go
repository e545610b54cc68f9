package execenv

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/sandbox"
	"github.com/chela-agent/chela/internal/guard/sandbox/guest"
)

// OpenClaw answers a command's call of openclaw.
type OpenClaw func(context.Context, OpenClawCall) OpenClawReply

// An OpenClawCall is one command line of OpenClaw's.
type OpenClawCall struct {
	Args []string
	Dir  string
	// Host is one that the calling command has connected to, or "" if it is not known to have used the network.
	Host string
}

// An OpenClawReply is the outcome of an [OpenClawCall].
type OpenClawReply struct {
	Output, Errors string
	Code           int
	// Outside says that the output holds outsiders' text.
	Outside bool
}

const (
	// standInsDir is the folder in the state folder that comes first on the PATH of a command on the host.
	standInsDir = "stand-ins"
	// The stand-in there is the same for every command, and finds the rest in these variables.
	programVariable, socketVariable = "CHELA_PROGRAM", "CHELA_SOCKET"

	standInScript = "#!/bin/sh\nexec \"${" + programVariable + ":?}\" " + guest.OpenClawFlag + " \"${" + socketVariable + ":?}\" \"$@\"\n"
)

func standInPath(cfg *config.Config) string {
	return filepath.Join(cfg.StateDir, standInsDir, "openclaw")
}

// openClawCalls follows one command's calls of openclaw.
type openClawCalls struct {
	openClaw OpenClaw
	// underWay is set during a call, which may be waiting for the owner.
	underWay atomic.Bool
	exposed  atomic.Bool
}

func (c *openClawCalls) answer(ctx context.Context, call guest.Call, host string) guest.Reply {
	if c.openClaw == nil {
		return guest.Reply{Errors: "openclaw: only an assistant's commands can call it\n", Code: 1}
	}
	c.underWay.Store(true)
	defer c.underWay.Store(false)
	reply := c.openClaw(ctx, OpenClawCall{Args: call.Args, Dir: call.Dir, Host: host})
	if reply.Outside {
		c.exposed.Store(true)
	}
	return guest.Reply{Output: reply.Output, Errors: reply.Errors, Code: reply.Code}
}

// outside is [process.Observer.Connected] for a command that a call has given outsiders' text.
func (c *openClawCalls) outside() string {
	if c.exposed.Load() {
		return "openclaw"
	}
	return ""
}

// serveOnHost returns a command with the stand-in first on its PATH, and answers its calls until it has ended.
func (c *openClawCalls) serveOnHost(spec process.Spec, program, standIn string) (process.Spec, error) {
	if err := writeStandIn(standIn); err != nil {
		return spec, fmt.Errorf("cannot write the stand-in for openclaw: %w", err)
	}
	spec.Env = append(spec.Env, sandbox.PathWith(filepath.Dir(standIn), spec.Env), programVariable+"="+program)
	listener, dir, err := listenPrivately()
	if err != nil { // Few commands call openclaw, so the others run all the same.
		spec.Env = append(spec.Env, socketVariable+"=")
		return spec, nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	answer := sandbox.Answerer(func(ctx context.Context, call guest.Call) guest.Reply { return c.answer(ctx, call, "") })
	go answer.Serve(ctx, listener)
	spec.Env = append(spec.Env, socketVariable+"="+listener.Addr().String())
	spec.Cleanup = func() {
		cancel()
		listener.Close()
		os.RemoveAll(dir)
	}
	return spec, nil
}

func writeStandIn(path string) error {
	if present, err := os.ReadFile(path); err == nil && string(present) == standInScript {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.WriteAs(path, []byte(standInScript), atomicfile.Mode{Perm: 0o700})
}

// listenPrivately listens in a new folder that only this user can enter. The state folder's path may be too long for a socket's.
func listenPrivately() (_ net.Listener, dir string, err error) {
	dir, err = os.MkdirTemp("", "chela-")
	if err != nil {
		return nil, "", err
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "calls"))
	if err != nil {
		os.RemoveAll(dir)
	}
	return listener, dir, err
}
