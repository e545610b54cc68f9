package update

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/mod/semver"

	"github.com/chela-agent/chela/internal/testutil/testenv"
)

// The scripts update-feed and update-source in internal/ui/cli take whole updates from end to end.

func TestOnlyALaterReleaseIsAnUpdate(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for _, version := range []string{"1.9.0", "1.10.0", "1.10.0-rc1", "nightly"} {
			fmt.Fprintf(w, "00 *chela_%s_%s_%s%s\r\n", version, runtime.GOOS, runtime.GOARCH, archiveExtension)
		}
	}))
	defer server.Close()
	for running, want := range map[string]string{"dev": "v1.10.0", "v1.9.0": "v1.10.0", "v1.10.0": "v1.10.0", "v2.0.0": "v2.0.0"} {
		f, _ := newFeed(server.URL+"?token=private", running)
		if r, err := f.latest(t.Context()); err != nil || r.To != want || r.Source != server.URL {
			t.Errorf("from %s: got %+v, %v; want %s", running, r, err, want)
		}
	}
}

func TestAFaultyFeed(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"404 Not Found":  http.NotFound,
		"lists no chela": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"over 1 MiB":     func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("x", maxChecksums+1)) },
		"redirects too often": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/again", http.StatusFound)
		},
	} {
		server := httptest.NewServer(answer)
		f, _ := newFeed(server.URL+"?token=private", "dev")
		if _, err := f.latest(t.Context()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("got %v, want %s", err, want)
		}
		server.Close()
	}
}

func FuzzNewest(f *testing.F) {
	f.Add("ab  chela_1.2.3_x\ncd *chela_v2.0.0_x\nef  chela_3/../../y_x")
	f.Fuzz(func(t *testing.T, checksums string) {
		version, archive, _ := newest(checksums, "_x")
		if archive != "" && (!semver.IsValid(version) || strings.ContainsAny(archive, `/\?#%`)) {
			t.Fatalf("took %q for version %q", archive, version)
		}
	})
}

func TestWhatACheckoutWouldBuild(t *testing.T) {
	testenv.Need(t, "git")
	dir := t.TempDir()
	environ := append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	git := func(args ...string) string {
		t.Helper()
		cmd := exec.Command("git", append([]string{"-c", "user.name=Ada", "-c", "user.email=ada@example.org"}, args...)...)
		cmd.Dir, cmd.Env = dir, environ
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatal(err, string(out))
		}
		return strings.TrimSpace(string(out))
	}
	commit := func(repository, message string) string {
		git("-C", repository, "commit", "--allow-empty", "-m", message)
		return git("-C", repository, "rev-parse", "HEAD")
	}
	git("init", "theirs")
	c := &checkout{dir: filepath.Join(dir, "mine"), built: commit("theirs", "First"), environ: environ}
	git("clone", "theirs", "mine")
	expect := func(want string) {
		t.Helper()
		if r, err := c.latest(t.Context()); !strings.Contains(fmt.Sprint(r, err), want) {
			t.Errorf("got %v, %v; want %s", r, err, want)
		}
	}
	expect("up to date")
	expect("to " + commit("mine", "A patch of my own")[:12])
	commit("theirs", "Second")
	expect("have diverged")
	git("-C", "mine", "checkout", "--detach")
	expect("on no branch")
}

func TestUpdatesOfOneBinaryTakeTurns(t *testing.T) {
	installed := filepath.Join(t.TempDir(), "chela")
	_, cleanUp, err := stage(installed)
	if err != nil {
		t.Fatal(err)
	}
	defer cleanUp()
	if _, _, err := stage(installed); err == nil || !strings.Contains(err.Error(), "under way") {
		t.Errorf("got %v", err)
	}
}
