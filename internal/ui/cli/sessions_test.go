package cli_test

// Commands for scripts about conversations:
//
//	[!] holds DIR TEXT
//	    Requires that some file under DIR, of any kind, has the text among its bytes.

import (
	"bytes"
	"io/fs"
	"os"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["holds"] = holds }

func holds(ts *testscript.TestScript, neg bool, args []string) {
	w := &words{ts, args}
	dir, text := os.DirFS(ts.MkAbs(w.next())), w.next()
	var found []string
	ts.Check(fs.WalkDir(dir, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(dir, path)
		if bytes.Contains(data, []byte(text)) {
			found = append(found, path)
		}
		return err
	}))
	if neg != (len(found) == 0) {
		ts.Fatalf("%q is in %q", text, found)
	}
}
