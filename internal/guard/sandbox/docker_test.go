//go:build unix

package sandbox_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/guard/sandbox"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

// fakeDocker confines nothing. It logs its calls, and gives the entry point only the variables that --env names.
const fakeDocker = `log=$(dirname "$0")/calls
if [ "$1" = rm ]; then echo "$*" >> "$log"; exit; fi
for arg; do
	shift
	case $arg in
	--name=*) echo "run ${arg#*=}" >> "$log" ;;
	--env=*) passed="$passed \"${arg#*=}=\$${arg#*=}\"" ;;
	run | --*) ;;
	present) eval "exec env -i PATH=/usr/bin:/bin $passed /bin/sh \"\$@\"" ;;
	*) echo "docker: Error response from daemon: No such image: $arg" >&2; exit 125 ;;
	esac
done`

func docked(t *testing.T, setup string) *scratch {
	s := newScratch(t, sandbox.Docker, setup)
	s.install("docker", fakeDocker)
	s.Docker.Image, s.Workdir = "present", s.path(".")
	return s
}

func (s *scratch) argv() []string {
	command, err := s.Command("echo hello")
	if err != nil {
		s.Fatal(err)
	}
	command.Cleanup()
	return command.Argv
}

func TestDockerCommandLine(t *testing.T) {
	s := docked(t, `mkdir -p memory notes/a .git '../a,b:"c"'; touch notes/a/x .git/config; ln notes/a/x USER.md`)
	s.Workdir = "/workspace"
	check := func(name string) {
		line := strings.NewReplacer(s.dir, "$DIR", fmt.Sprintf("--user=%d:%d", os.Getuid(), os.Getgid()), "--user=$UID:$GID").
			Replace(strings.Join(s.argv(), "\n") + "\n")
		golden.Check(t, name, regexp.MustCompile(`chela-\w{26}`).ReplaceAllString(line, "chela-NAME"))
	}
	s.Docker = sandbox.DockerOptions{}
	check("docker-default.txt")

	s.Docker = sandbox.DockerOptions{Image: "tools:1", Network: "bridge", WritableRoot: true, User: "nobody", Memory: "1g", CPUs: 1.5, PidsLimit: 64}
	s.Env, s.Hide, s.Protect = []string{"TOKEN=secret"}, s.paths("USER.md memory"), s.paths("hooks .git/hooks .git/config")
	s.mount(`../a,b:"c"`, "/data,1", false)
	check("docker-configured.txt")
}

func TestDockerReadsBackAnOddPath(t *testing.T) {
	s := docked(t, `mkdir '../a,readonly=false,"b":c'`)
	s.mount(`../a,readonly=false,"b":c`, "/z", false)
	argv := s.argv()
	flag := argv[slices.IndexFunc(argv, func(arg string) bool { return strings.Contains(arg, "target=/z") })]
	fields, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(flag, "--mount="))).Read()
	if want := []string{"type=bind", "source=" + s.Mounts[1].Host, "target=/z", "readonly"}; err != nil || !slices.Equal(fields, want) {
		t.Errorf("got %q, %v", fields, err)
	}
}

func TestDockerEnvironment(t *testing.T) {
	t.Setenv("PROVIDER_KEY", "secret")
	t.Setenv("DOCKER_CONTEXT", "own")
	s := docked(t, "")
	s.Env = []string{"TOKEN=two\nlines", "DOCKER_CONTEXT=other"}
	s.same(s.run(`echo "$TOKEN $DOCKER_CONTEXT"`), "two\nlines other\n")
	command, err := s.Command("true")
	if err != nil {
		t.Fatal(err)
	}
	if slices.Contains(command.Env, "PROVIDER_KEY=secret") || slices.Contains(command.Env, "DOCKER_CONTEXT=other") || !slices.Contains(command.Env, "DOCKER_CONTEXT=own") {
		t.Errorf("docker gets %q", command.Env)
	}
}

func TestDockerContainerIsRemovedOnKill(t *testing.T) {
	s := docked(t, "")
	s.Protect = s.paths("hooks")
	s.startAndAwait("echo up; sleep 300").Kill()
	calls := s.host("cat ../calls; ls -A")
	name := strings.Fields(calls)[1]
	s.same(calls, "run "+name+"\nrm --force "+name+"\n")
}

func TestRefusals(t *testing.T) {
	for want, change := range map[string]func(*scratch){
		"No such image: absent":       func(s *scratch) { s.Docker.Image = "absent" },
		"not the name of an image":    func(s *scratch) { s.Docker.Image = "--privileged" },
		"docker.setupCommand":         func(s *scratch) { s.Docker.SetupCommand = "make tools" },
		"docker is not on PATH":       func(s *scratch) { s.Setenv("PATH", "") },
		`unknown backend "jail"`:      func(s *scratch) { s.Backend = "jail" },
		"does not exist":              func(s *scratch) { s.mount("missing", "/m", false) },
		"two mounts are at":           func(s *scratch) { s.mount(".", "/workspace/", false) },
		"an absolute path below /":    func(s *scratch) { s.mount(".", "/", false) },
		`"M" is not an absolute path`: func(s *scratch) { s.Hide = []string{"M"} },
		"rename it":                   func(s *scratch) { s.host("touch M; ln M 'x '"); s.Hide = s.paths("M") },
		"the limit is 1000":           func(s *scratch) { s.host("seq 1001 | xargs touch; ln -s 1 M"); s.Hide = s.paths("M") },
	} {
		t.Run(want, func(t *testing.T) {
			s := docked(t, "")
			change(s)
			s.refused(want)
		})
	}
	s := docked(t, "")
	s.same(s.start("exit 125").Wait(t.Context(), 0).String(), "exit status 125")
}
