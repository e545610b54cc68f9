package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/prompt"
)

// withheld is what a run must not get from a hook. It guards against a hook
// that was written with no thought of groups, not one that sets out to leak.
type withheld struct {
	Options
	fsys   fs.FS
	files  *PrivateFiles
	public string // the letters of what the run had before any hook
}

func (l *loader) withheld() *withheld {
	w := &withheld{Options: l.Options, fsys: l.fsys, files: new(PrivateFiles)}
	if !l.Shared && l.Only == nil {
		return w
	}
	w.files = l.findPrivate()
	for _, name := range All() {
		for _, path := range spellings(l.entries, name) {
			if info, err := fs.Stat(l.fsys, path); err == nil && !l.allows(name) && !l.has(info) {
				w.files.add(l.fsys, path)
			}
		}
	}
	for _, f := range l.Files {
		w.public += letters(f.Content)
	}
	return w
}

func (w *withheld) check(f prompt.File) error {
	switch {
	case !w.allows(f.Name):
		return errors.New("this run gets only " + strings.Join(w.Only, " and "))
	case w.keepsPrivate(f.Name) || w.keepsPrivate(f.Path):
		return errors.New("it is private, and this run is shared")
	case len(w.files.paths) == 0:
		return nil
	case w.leadsTo(f.Path):
		return errors.New("it is a file that this run must not get")
	}
	if source := w.quotedIn(f.Content); source != "" {
		return errors.New("it holds text from " + source + ", which this run must not get")
	}
	return nil
}

// looksPrivate also knows the private files of a project's folder, or of another workspace.
func looksPrivate(name string) bool {
	name = filepath.ToSlash(name)
	return IsPrivatePath(name) || isPrivateName(path.Base(name)) || strings.EqualFold(path.Base(path.Dir(name)), notesDir)
}

func (w *withheld) leadsTo(name string) bool {
	info, err := fs.Stat(w.fsys, name)
	if filepath.IsAbs(name) {
		info, err = os.Stat(name)
	}
	return err == nil && w.files.Has(info)
}

// quotedIn returns a withheld file that shares a telling piece with content, or "".
func (w *withheld) quotedIn(content string) string {
	text := letters(content)
	starts := map[string]bool{} // This set spares a search of the text for nearly every piece.
	for i := 0; i+shortestPiece <= len(text); i++ {
		starts[text[i:i+shortestPiece]] = true
	}
	for _, name := range w.files.paths {
		saved, _ := textfile.Read(w.fsys, name, MaxFileBytes) // A file that is not text cannot be quoted.
		if slices.ContainsFunc(pieces(saved.Content), func(piece string) bool {
			return starts[piece[:shortestPiece]] && strings.Contains(text, piece) && !strings.Contains(w.public, piece)
		}) {
			return name
		}
	}
	return ""
}

// The lengths, in bytes of [letters], at which text is too particular to be there by chance.
const (
	shortestPiece = 7 // a whole file, or a line with words and a number
	shortestLine  = 16
	shortestTitle = 24
	longestPiece  = 40
)

// pieces cuts a file into the parts that would each give it away.
func pieces(content string) (found []string) {
	if len(content) < 4*longestPiece {
		if whole := letters(content); len(whole) >= shortestPiece {
			found = append(found, whole)
		}
	}
	for line := range strings.Lines(content) {
		least, text := shortestLine, letters(line)
		if strings.HasPrefix(line, "#") {
			least = shortestTitle
		} else if strings.ContainsFunc(text, unicode.IsDigit) && strings.ContainsFunc(text, unicode.IsLetter) {
			least = shortestPiece
		}
		for at := 0; len(text) >= least && at < len(text); at += longestPiece {
			end := min(at+longestPiece, len(text))
			found = append(found, text[max(end-longestPiece, 0):end])
		}
	}
	return found
}

// letters keeps letters and digits, in lower case, so that no change of layout hides a quotation.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
