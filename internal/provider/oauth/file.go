package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/chela-agent/chela/internal/base/atomicfile"
)

const (
	extension = ".json"
	// lockTimeout leaves time for another process's request to run out.
	lockTimeout = 2 * requestTimeout
)

var (
	// ErrSignedOut reports that nobody has signed in, or that the sign-in has ended.
	ErrSignedOut = errors.New("not signed in")
	// ErrDamaged reports a file that holds no session. A new sign-in replaces it.
	ErrDamaged = errors.New("the sign-in's file is damaged")
)

// A File keeps one [Session], readable by its owner alone. Any number of goroutines and processes may use it at once.
type File struct {
	Dir, Name string
}

// Files returns the files in a folder, which need not exist.
func Files(dir string) (files []File, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name, isSession := strings.CutSuffix(entry.Name(), extension); isSession {
			files = append(files, File{dir, name})
		}
	}
	return files, err
}

func (f File) path() string { return filepath.Join(f.Dir, f.Name+extension) }

// Load returns the zero session if there is none.
func (f File) Load() (s Session, err error) {
	data, err := os.ReadFile(f.path())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return s, nil
	case err != nil:
		return s, err
	case json.Unmarshal(data, &s) != nil: // Its error could quote a token.
		return Session{}, fmt.Errorf("%w (%s)", ErrDamaged, f.path())
	}
	return s, nil
}

// Update changes the session while nobody else can. The change is saved even if it returns an error.
func (f File) Update(ctx context.Context, change func(*Session) error) error {
	if err := os.MkdirAll(f.Dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(filepath.Join(f.Dir, f.Name+".lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock %s: %w", f.path(), err)
	}
	defer lock.Close()

	old, err := f.Load()
	if err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	session := old
	err = change(&session)
	if session == old {
		return err
	}
	return errors.Join(err, f.save(session))
}

func (f File) save(s Session) error {
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(f.path(), append(data, '\n'))
}

// Token returns an access token, which it refreshes first if that is about to expire.
func (f File) Token(ctx context.Context, now time.Time) (string, error) {
	s, err := f.Load()
	switch {
	case err != nil:
		return "", err
	case !s.SignedIn():
		return "", ErrSignedOut
	case !s.Tokens.expiredBy(now.Add(refreshMargin)):
		return s.Tokens.Access, nil
	}
	token, err := f.Replace(ctx, s.Tokens.Access, now)
	if IsTemporary(err) && !s.Tokens.expiredBy(now) {
		return s.Tokens.Access, nil
	}
	return token, err
}

// Replace returns an access token in place of one that is stale. A server takes a refresh token only once, and may end
// the sign-in if it sees one again, so of all who hold the same stale token only the first refreshes it.
func (f File) Replace(ctx context.Context, stale string, now time.Time) (token string, err error) {
	err = f.Update(ctx, func(s *Session) error {
		if !s.SignedIn() {
			return ErrSignedOut
		}
		if s.Tokens.Access == stale {
			// The new tokens are the only ones from here on. So the file is first shown to be writable, and the
			// request is not given up when the caller is.
			if err := f.save(*s); err != nil {
				return err
			}
			if err := s.refresh(context.WithoutCancel(ctx), now); err != nil {
				return err
			}
		}
		token = s.Tokens.Access
		return nil
	})
	return token, err
}
