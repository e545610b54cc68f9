package cli_test

// Commands for scripts that update chela:
//
//	install
//	    Gives the script a chela of its own, $WORK/bin/chela, and another at $REAL for a stand-in to hand over to.
//	release VERSION FILE [tampered]
//	    Publishes FILE as that version's binary on a feed, at $FEED_URL; if tampered, with another file's checksum.

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["install"] = plain(installOwnChela)
	commands["release"] = plain(publishRelease)
}

func installOwnChela(ts *testscript.TestScript, _ *words) {
	shared, err := exec.LookPath("chela")
	ts.Check(err)
	shared, err = filepath.EvalSymlinks(shared)
	ts.Check(err)
	program, err := os.ReadFile(shared)
	ts.Check(err)
	own, spare := ts.MkAbs("bin/chela"), ts.MkAbs("real/chela")
	ts.Check(errors.Join(os.Mkdir(filepath.Dir(own), 0o755), os.Mkdir(filepath.Dir(spare), 0o755)))
	syscall.ForkLock.RLock() // a child of another script must not inherit the file while it is open for writing
	err = os.WriteFile(own, program, 0o755)
	syscall.ForkLock.RUnlock()
	ts.Check(errors.Join(err, os.Link(own, spare)))
	ts.Setenv("PATH", filepath.Dir(own)+string(os.PathListSeparator)+ts.Getenv("PATH"))
	ts.Setenv("CHELA", own)
	ts.Setenv("REAL", spare)
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	ts.Check(err)
	ts.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
}

func publishRelease(ts *testscript.TestScript, w *words) {
	version, program, dir := w.next(), ts.ReadFile(w.next()), ts.MkAbs("feed")
	if ts.Getenv("FEED_URL") == "" {
		ts.Check(os.Mkdir(dir, 0o755))
		server := httptest.NewServer(http.StripPrefix("/latest", http.FileServer(http.Dir(dir))))
		ts.Defer(server.Close)
		ts.Setenv("FEED_URL", server.URL+"/latest")
	}
	var archive bytes.Buffer
	packed := gzip.NewWriter(&archive)
	files := tar.NewWriter(packed)
	for _, file := range [][2]string{{"LICENSE", "MIT"}, {"chela", program}} {
		ts.Check(files.WriteHeader(&tar.Header{Name: file[0], Mode: 0o755, Size: int64(len(file[1]))}))
		_, err := files.Write([]byte(file[1]))
		ts.Check(err)
	}
	ts.Check(errors.Join(files.Close(), packed.Close()))
	sum := sha256.Sum256(archive.Bytes())
	if w.more() && w.next() == "tampered" {
		sum = sha256.Sum256(nil)
	}
	name := fmt.Sprintf("chela_%s_%s_%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
	checksums := fmt.Sprintf("%x  chela_9.9.9_plan9_386.tar.gz\n%[1]x  %s\n", sum, name)
	ts.Check(os.WriteFile(filepath.Join(dir, name), archive.Bytes(), 0o644))
	ts.Check(os.WriteFile(filepath.Join(dir, "checksums.txt"), []byte(checksums), 0o644))
}
