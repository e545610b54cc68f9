package cli_test

import (
	"bytes"
	"os"

	"github.com/rogpeppe/go-internal/testscript"
)

// damage FILE TEXT overwrites the pages of a SQLite file that hold the text.
func init() {
	commands["damage"] = plain(func(ts *testscript.TestScript, w *words) {
		const pageSize = 4096
		path, text := ts.MkAbs(w.next()), []byte(w.next())
		data, err := os.ReadFile(path)
		ts.Check(err)
		if !bytes.Contains(data, text) {
			ts.Fatalf("no page holds %q", text)
		}
		for at := 0; at < len(data); at += pageSize {
			if page := data[at : at+pageSize]; bytes.Contains(page, text) {
				copy(page, bytes.Repeat([]byte{0xff}, pageSize))
			}
		}
		ts.Check(os.WriteFile(path, data, 0o600))
	})
}
