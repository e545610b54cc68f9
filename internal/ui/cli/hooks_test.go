package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	// example NAME DIR copies a hook of examples/hooks into DIR.
	commands["example"] = plain(func(ts *testscript.TestScript, w *words) {
		name := w.next()
		ts.Check(os.CopyFS(filepath.Join(ts.MkAbs(w.next()), name), os.DirFS(filepath.Join("..", "..", "..", "examples", "hooks", name))))
	})
	// hook DIR EVENTS FILE CODE writes a hook whose handler, FILE, holds CODE, in which \n is a line break.
	commands["hook"] = plain(func(ts *testscript.TestScript, w *words) {
		dir := ts.MkAbs(w.next())
		ts.Check(os.RemoveAll(dir))
		ts.Check(os.MkdirAll(dir, 0o700))
		ts.Check(os.WriteFile(filepath.Join(dir, "HOOK.md"), fmt.Appendf(nil, "---\nmetadata: {openclaw: {events: %q}}\n---\n", w.next()), 0o600))
		ts.Check(os.WriteFile(filepath.Join(dir, w.next()), []byte(strings.ReplaceAll(w.next(), `\n`, "\n")), 0o700))
	})
}
