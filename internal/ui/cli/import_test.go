package cli_test

// Commands for scripts that import:
//
//	sqlite DATABASE SCRIPT [open]
//	    Runs a file of SQL, in which zstd(TEXT) compresses. With "open", the changes stay
//	    in the database's log, as they do while OpenClaw runs or after it was killed.
//	zstd FILE
//	    Replaces a file by FILE.zst.
//	fingerprint DIR
//	    Puts the name, mode, time and checksum of all under DIR on stdout.

import (
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/testscript"
	"modernc.org/sqlite"
)

func init() {
	commands["sqlite"], commands["zstd"], commands["fingerprint"] = plain(runSQL), plain(compressFile), plain(fingerprint)
	sqlite.MustRegisterScalarFunction("zstd", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		return zstd.EncodeTo(nil, []byte(args[0].(string))), nil
	})
}

func runSQL(ts *testscript.TestScript, w *words) {
	path, script := ts.MkAbs(w.next()), ts.ReadFile(w.next())
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	db, err := sql.Open("sqlite", path)
	ts.Check(err)
	_, err = db.Exec("PRAGMA journal_mode = WAL;" + script)
	ts.Check(err)
	files := map[string][]byte{}
	if w.more() && w.next() == "open" {
		for _, name := range []string{path, path + "-wal", path + "-shm"} {
			files[name], err = os.ReadFile(name)
			ts.Check(err)
		}
	}
	ts.Check(db.Close())
	for name, data := range files {
		ts.Check(os.WriteFile(name, data, 0o600))
	}
}

func compressFile(ts *testscript.TestScript, w *words) {
	path := ts.MkAbs(w.next())
	ts.Check(errors.Join(os.WriteFile(path+".zst", zstd.EncodeTo(nil, []byte(ts.ReadFile(path))), 0o600), os.Remove(path)))
}

func fingerprint(ts *testscript.TestScript, w *words) {
	dir, out := os.DirFS(ts.MkAbs(w.next())), ts.Stdout()
	ts.Check(fs.WalkDir(dir, ".", func(path string, _ fs.DirEntry, err error) error {
		info, statErr := fs.Stat(dir, path)
		if err := errors.Join(err, statErr); err != nil {
			return err
		}
		data, _ := fs.ReadFile(dir, path) // a folder has none
		fmt.Fprintf(out, "%s %v %v %x\n", path, info.Mode(), info.ModTime(), sha256.Sum256(data))
		return nil
	}))
}
