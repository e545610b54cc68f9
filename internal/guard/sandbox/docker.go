package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/base/process"
)

const (
	defaultImage = "openclaw-sandbox:bookworm-slim"

	dockerFlags = "run --rm --interactive --init --pull=never --cap-drop=ALL --security-opt=no-new-privileges --entrypoint=/bin/sh"

	// clientVariables, and those that begin with DOCKER_, lead the docker program to its engine.
	clientVariables = "PATH HOME USERPROFILE SYSTEMROOT XDG_RUNTIME_DIR SSH_AUTH_SOCK"
)

// DockerOptions are the keys of sandbox.docker. For binds, see [ParseBind].
type DockerOptions struct {
	Image        string // it must be present, and have /bin/sh
	Network      string // empty means none
	WritableRoot bool   // readOnlyRoot is false
	// SetupCommand is refused: each command has a new container, so its work would be lost.
	SetupCommand string
	User         string // empty means chela's own uid and gid
	Memory       string // such as "1g"
	CPUs         float64
	PidsLimit    int
}

func (s Spec) docker(e entry) (process.Spec, error) {
	image := cmp.Or(s.Docker.Image, defaultImage)
	program, err := exec.LookPath("docker")
	switch {
	case s.Docker.SetupCommand != "":
		return process.Spec{}, errors.New("docker.setupCommand is not supported, as each command gets a new container; " +
			"build it into docker.image, and remove the key")
	case strings.HasPrefix(image, "-"):
		return process.Spec{}, fmt.Errorf("docker.image %q is not the name of an image", image)
	case err != nil:
		return process.Spec{}, errors.New("docker is not on PATH; install Docker, or use the bubblewrap backend")
	}
	plan, layers, err := s.plan(nil)
	if err != nil {
		return process.Spec{}, err
	}
	mounts, err := mountFlags(layers)
	if err != nil {
		plan.release(true)
		return process.Spec{}, err
	}
	name := "chela-" + strings.ToLower(rand.Text())
	argv := slices.Concat([]string{program}, strings.Fields(dockerFlags), []string{"--name=" + name}, s.Docker.flags(), mounts)
	for _, carrier := range e.carriers {
		argv = append(argv, "--env="+carrier)
	}
	advice := "Check that the Docker engine is running, and that it has the image " + image + " (docker.image): chela pulls none."
	return process.Spec{
		Argv:        slices.Concat(argv, []string{image}, e.args),
		Env:         append(clientEnv(), e.env...),
		LaunchError: launchError(advice),
		Cleanup:     func() { plan.release(removeContainer(program, name)) },
	}, nil
}

func (o DockerOptions) flags() []string {
	flags := []string{"--network=" + cmp.Or(o.Network, "none")}
	if !o.WritableRoot {
		flags = append(flags, "--read-only")
	}
	if o.User == "" && os.Getuid() >= 0 { // Windows has none
		o.User = fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid())
	}
	if o.User != "" {
		flags = append(flags, "--user="+o.User)
	}
	if o.Memory != "" {
		flags = append(flags, "--memory="+o.Memory)
	}
	if o.CPUs != 0 {
		flags = append(flags, "--cpus="+strconv.FormatFloat(o.CPUs, 'f', -1, 64))
	}
	if o.PidsLimit != 0 {
		flags = append(flags, "--pids-limit="+strconv.Itoa(o.PidsLimit))
	}
	return flags
}

// mountFlags uses --mount, whose value is a CSV record: --volume cannot quote a colon.
func mountFlags(layers []layer) (flags []string, err error) {
	for _, dir := range []string{"/tmp", "/var/tmp", "/run"} {
		if !slices.ContainsFunc(layers, func(l layer) bool { return l.guest == dir }) {
			flags = append(flags, "--tmpfs="+dir+":exec,mode=1777")
		}
	}
	for _, l := range layers {
		if dockerAlters(l.host) || dockerAlters(l.guest) {
			return nil, fmt.Errorf("docker cannot mount %q at %q; rename it", l.host, l.guest)
		}
		source := "type=bind," + csvField("source="+l.host)
		if l.access == masked && l.folder {
			source = "type=tmpfs"
		} else if l.access == masked {
			source = "type=bind,source=/dev/null"
		}
		flag := "--mount=" + source + "," + csvField("target="+l.guest)
		if l.access != writable {
			flag += ",readonly"
		}
		flags = append(flags, flag)
	}
	return flags, nil
}

// dockerAlters reports a path that may not reach the engine as it is, so that a mask would miss its file.
func dockerAlters(path string) bool {
	return !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) || path != strings.TrimSpace(path)
}

func csvField(field string) string {
	if !strings.ContainsAny(field, `,"`) {
		return field
	}
	return `"` + strings.ReplaceAll(field, `"`, `""`) + `"`
}

func clientEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return !strings.HasPrefix(name, "DOCKER_") && !slices.Contains(strings.Fields(clientVariables), name)
	})
}

// removeContainer removes a container by force, since it outlives a docker program that is killed.
func removeContainer(program, name string) (gone bool) {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "rm", "--force", name)
	cmd.Env = clientEnv()
	return cmd.Run() == nil
}
