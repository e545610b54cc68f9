package approval

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/base/subpath"
)

const (
	// A script's grant is checked by reading the script, or all of its skill, so those are bounded.
	maxScriptFiles = 5000
	maxScriptBytes = 64 << 20

	// dataExtensions are those of the files that a skill keeps beside its code, and may change as it runs.
	dataExtensions = ".md .txt .log .json .jsonl .csv .tsv .db .sqlite .db-wal .db-shm .png .jpg .jpeg .pdf"
)

var errCannotPin = errors.New("the script cannot be checked for changes")

// A script is a file of code that a call runs.
type script struct {
	path string // absolute
	// head is the call as far as the script's path, with that path made absolute.
	head string
	// words is how many of the call's arguments head takes up.
	words int
}

// scriptOf returns the script that a call gives to an interpreter, or is itself. An installed program is not taken for
// one, whatever it is written in, so that its grants outlast an upgrade.
func scriptOf(c call) (s script, ok bool) {
	words := []string{quote(filepath.ToSlash(c.path))}
	if !inList(scriptRunners, programName(c.path)) {
		isProgram := c.self || c.installed && !inList(".sh .py .js .rb .pl", filepath.Ext(c.path))
		return script{path: c.path, head: words[0]}, !isProgram && strings.HasPrefix(firstLine(c.path), "#!")
	}
	args := c.args
	for programName(c.path) == "python" && len(args) > 0 && inList("-u -B", args[0].text) {
		words, args = append(words, args[0].text), args[1:]
	}
	if c.rewritable || len(args) == 0 || !args[0].literal || strings.IndexAny(args[0].text, "-+") == 0 {
		return script{}, false
	}
	path := resolve(c.dir, args[0].text)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || subpath.Within(path, "/dev") || subpath.Within(path, "/proc") {
		return script{}, false
	}
	head := strings.Join(append(words, quote(filepath.ToSlash(path))), " ")
	return script{path: path, head: head, words: len(words)}, true
}

// firstLine returns the start of a file, or "" if it cannot be read.
func firstLine(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	line, _, _ := bufio.NewReaderSize(f, 256).ReadLine() // An error leaves it empty.
	return string(line)
}

// isWrittenFor reports whether a script's name or first line is that of an interpreter's language.
func (s script) isWrittenFor(interpreter string) bool {
	name := programName(interpreter)
	extensions := map[string]string{"python": ".py", "node": ".js .mjs .cjs", "nodejs": ".js .mjs .cjs", "ruby": ".rb", "perl": ".pl"}[name]
	if extensions == "" {
		name, extensions = "sh", ".sh .bash .zsh"
	}
	line := firstLine(s.path)
	return inList(extensions, filepath.Ext(s.path)) || strings.HasPrefix(line, "#!") && strings.Contains(line, name)
}

// skillOf returns the folder of the skill that holds a script, or "".
func (f grantFinder) skillOf(s script) string {
	for _, dir := range f.skills {
		dir = withoutLinks(dir)
		if subpath.Within(withoutLinks(s.path), dir) {
			return dir
		}
	}
	return ""
}

// pin returns a digest that changes with a script and, if that is a skill's, with any of the skill's code.
//
// Of the scripts that the model can rewrite, only a skill's is pinned, since the code that it loads is known. Even that is
// not in a contained run, where a command that is still running could change it between this check and its start.
func (f grantFinder) pin(s script) (digest string, err error) {
	skill := f.skillOf(s)
	if f.writable.lieOnPathTo(s.path) && (skill == "" || f.contained) {
		return "", errCannotPin
	}
	d := digester{sum: sha256.New(), filesLeft: maxScriptFiles, bytesLeft: maxScriptBytes}
	if err := d.addFile(s.path); err != nil {
		return "", err
	}
	for _, dir := range f.codeFolders(s, skill) {
		if err := d.addCode(dir); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(d.sum.Sum(nil)), nil
}

// codeFolders returns the folders from which a skill's script may load code. Node looks for packages in every folder above it.
func (f grantFinder) codeFolders(s script, skill string) []string {
	if skill == "" {
		return nil
	}
	dirs := []string{skill}
	if !s.isWrittenFor("node") {
		return dirs
	}
	for dir := filepath.Dir(skill); dir != filepath.Dir(dir) && f.writable.lieOnPathTo(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, filepath.Join(dir, "node_modules"))
	}
	return dirs
}

// A digester hashes files with their names, up to a limit.
type digester struct {
	sum       hash.Hash
	filesLeft int
	bytesLeft int64
}

// addCode adds all but data under a folder, which need not exist.
func (d *digester) addCode(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == dir && errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.IsDir() && inList(".git __pycache__", entry.Name()):
			return fs.SkipDir
		case entry.IsDir(), isData(path):
			return nil
		}
		return d.addFile(path)
	})
}

func isData(path string) bool {
	return inList(dataExtensions, strings.ToLower(filepath.Ext(path))) && filepath.Base(path) != "package.json"
}

// addFile adds a regular file, or one that a link leads to.
func (d *digester) addFile(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	d.filesLeft, d.bytesLeft = d.filesLeft-1, d.bytesLeft-info.Size()
	if !info.Mode().IsRegular() || d.filesLeft < 0 || d.bytesLeft < 0 {
		return errCannotPin
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	fmt.Fprintf(d.sum, "%q %d\n", path, info.Size())
	_, err = io.Copy(d.sum, f)
	return err
}
