package execenv

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/sandbox"
)

// command returns a command in the sandbox. It gets none of the host's environment.
func (s *sandboxing) command(c Command) (process.Spec, error) {
	spec, err := unmountedSpec(s.env.Agent.Sandbox)
	if err != nil {
		return process.Spec{}, err
	}
	if s.err != nil {
		return process.Spec{}, &sandbox.Error{Cause: s.err}
	}
	spec.Mounts, spec.Workdir, spec.Env = withoutAbsentAttachments(s.mounts), s.env.Access.GuestPath(c.Dir), append(spec.Env, c.variables()...)
	spec.Hide, spec.Protect = s.hiddenPaths(), s.env.Access.CodePaths()
	if s.env.Policy.Shared && s.writesHost() {
		return s.sharedCommand(spec, c.Text)
	}
	return spec.Command(c.Text)
}

// unmountedSpec returns a sandbox with the configured backend and variables, and no mounts yet.
func unmountedSpec(settings config.Sandbox) (sandbox.Spec, error) {
	docker := settings.Docker
	spec := sandbox.Spec{
		Backend: sandbox.Backend(settings.Backend.Value),
		Docker: sandbox.DockerOptions{
			Image: docker.Image, Network: docker.Network, WritableRoot: !docker.ReadOnlyRoot, SetupCommand: docker.SetupCommand,
			User: docker.User, Memory: docker.Memory, CPUs: docker.CPUs, PidsLimit: docker.PidsLimit,
		},
	}
	for name, text := range docker.Env {
		value, err := text.Value()
		if err != nil {
			return spec, err
		}
		spec.Env = append(spec.Env, name+"="+value)
	}
	slices.Sort(spec.Env)
	return spec, nil
}

// hiddenPaths lists what the file tools refuse, so that the sandbox hides it too if a mount holds it.
func (s *sandboxing) hiddenPaths() []string {
	own := fileaccess.RealPath(s.env.Agent.Workspace)
	paths := slices.DeleteFunc(slices.Clone(s.env.Access.Closed), func(dir string) bool { return fileaccess.RealPath(dir) == own })
	paths = append(paths, s.env.Access.Secrets...)
	for _, path := range s.env.Config.Secrets.Paths() {
		if filepath.Ext(path) != "" {
			backups, _ := filepath.Glob(path + ".*") // a path that is no pattern has none
			paths = append(paths, backups...)
		}
	}
	if s.env.Policy.Shared {
		for _, name := range append([]string{".git"}, s.env.Access.Private().Names()...) {
			paths = append(paths, filepath.Join(s.env.Agent.Workspace, name))
		}
		paths = append(paths, s.privatePaths()...)
	}
	return paths
}

// TrySandbox runs a command that does nothing in a sandbox with these settings. It
// mounts only their binds, so it leaves no folder behind.
func TrySandbox(ctx context.Context, settings config.Sandbox) error {
	const timeout = 15 * time.Second
	spec, err := unmountedSpec(settings)
	if err != nil {
		return err
	}
	spec.Mounts, err = binds(settings)
	if err != nil {
		return &sandbox.Error{Cause: err}
	}
	command, err := spec.Command(":")
	if err != nil {
		return err
	}
	command.Timeout = timeout
	status, _, err := process.Run(ctx, command)
	switch {
	case err != nil:
		return err
	case status.OK():
		return nil
	case status.Err != nil:
		return status.Err
	}
	return &sandbox.Error{Cause: errors.New(status.String())}
}
