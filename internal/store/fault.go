package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"syscall"

	sqlitedriver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// A Cause is what is wrong with the SQLite file or its disk.
type Cause int

// The causes of a [FaultError].
const (
	Damaged Cause = iota + 1
	DiskFull
	ReadOnly
)

// A FaultError is a failure that the owner must put right. It says how, in place of SQLite's code.
type FaultError struct {
	Cause Cause
	Dir   string // It is the state folder.
	Err   error
}

func (e *FaultError) Error() string { return e.Problem() + "; " + e.Fix() }
func (e *FaultError) Unwrap() error { return e.Err }

// Problem is the first half of the error's text.
func (e *FaultError) Problem() string {
	switch e.Cause {
	case DiskFull:
		return "the disk is full, so nothing can be stored"
	case ReadOnly:
		return "the state folder or the database in it is read-only, so nothing can be stored"
	default:
		return fmt.Sprintf("the database is damaged (%v)", e.Err)
	}
}

// Fix is the second half of the error's text.
func (e *FaultError) Fix() string {
	switch {
	case e.Cause == DiskFull:
		return "free some space on the disk that holds " + e.Dir
	case e.Cause == ReadOnly && errors.Is(e.Err, syscall.EROFS):
		return "mount the disk that holds " + e.Dir + " for writing, or copy that folder elsewhere and set CHELA_STATE_DIR to the copy"
	case e.Cause == ReadOnly:
		return fmt.Sprintf("make sure that chela's user owns them, and run `chmod -R u+w %q`", e.Dir)
	}
	return "stop the gateway and run `chela database repair`, which saves all that can be read"
}

// diagnose returns a [*FaultError] in place of err, if that is what it comes to.
func (s *Store) diagnose(err error) error {
	if _, known := errors.AsType[*FaultError](err); known || err == nil {
		return err
	}
	code := 0
	if e, ok := errors.AsType[*sqlitedriver.Error](err); ok {
		code = e.Code() & 0xff // The mask drops the extended part of the code.
	}
	_, badJSON := errors.AsType[*json.SyntaxError](err)
	switch {
	case code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB || badJSON && !s.IsPostgres():
		return &FaultError{Damaged, s.dir, err}
	case code == codes.SQLITE_FULL:
		return &FaultError{DiskFull, s.dir, err}
	case code == codes.SQLITE_IOERR || code == codes.SQLITE_CANTOPEN || code == codes.SQLITE_READONLY:
		// These codes hide the system's error, so a write of our own has to bring it out.
		if fault := writeFault(s.dir, probe(s.dir)); fault != nil {
			return fault
		}
		if code == codes.SQLITE_READONLY {
			return &FaultError{ReadOnly, s.dir, err}
		}
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok && strings.HasPrefix(e.Path, s.dir) {
		if fault := writeFault(s.dir, err); fault != nil {
			return fault
		}
	}
	return err
}

// writeFault returns nil unless the system refused a write for want of room or rights.
func writeFault(dir string, err error) *FaultError {
	const windowsDiskFull = syscall.Errno(112)
	switch {
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || runtime.GOOS == "windows" && errors.Is(err, windowsDiskFull):
		return &FaultError{DiskFull, dir, err}
	case errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission):
		return &FaultError{ReadOnly, dir, err}
	}
	return nil
}

// probe writes about as much to the state folder as one turn needs, and removes it.
func probe(dir string) error {
	file, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, 128<<10))
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

// CheckWritable finds out whether a turn could be stored now. It leaves no trace, and takes a moment whatever the database's size.
func (m Maintenance) CheckWritable(ctx context.Context) error {
	if err := m.store.Check(); err != nil {
		return err
	}
	if err := probe(m.store.dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return m.store.wrap(err)
	}
	if !m.store.engine.exists() {
		return nil
	}
	return m.store.transact(ctx, false, statement(`DELETE FROM memos WHERE name = ''`))
}

// CheckIntegrity reads every page of a SQLite database. With indexes, it also compares each index with its table, which
// takes several times as long. PostgreSQL's files are its operator's to check.
func (m Maintenance) CheckIntegrity(ctx context.Context, indexes bool) error {
	if m.store.IsPostgres() {
		return nil
	}
	query := `PRAGMA quick_check(1)`
	if indexes {
		query = `PRAGMA integrity_check(1)`
	}
	return m.store.read(ctx, func(tx *txn) error {
		var verdict string
		if err := tx.tx.QueryRowContext(ctx, query).Scan(&verdict); err != nil || verdict == "ok" {
			return err
		}
		return &FaultError{Damaged, m.store.dir, errors.New(verdict[strings.LastIndexByte(verdict, '\n')+1:])}
	})
}

// IsFault reports whether err is a [*FaultError] with that cause.
func IsFault(err error, cause Cause) bool {
	fault, ok := errors.AsType[*FaultError](err)
	return ok && fault.Cause == cause
}
