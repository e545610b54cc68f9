package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/tree"
)

// maxExpanded stops variables that are defined by one another from doubling
// without end.
const maxExpanded = 128 << 10

// Env holds the variables that a config can use. An empty one counts as unset.
type Env struct {
	// File is the .env file whose variables count as the process's. It may not exist.
	File string
	// Files are File and the working directory's .env.
	Files []string

	// trusted come from the process, File and the config; the first wins.
	trusted map[string]string
	// broken are those of the config whose own value could not be resolved.
	broken map[string]error
	// local come from the working directory's .env, which may be in a stranger's repository.
	local map[string]string
}

func newEnv(environ []string) *Env {
	e := &Env{trusted: make(map[string]string, len(environ)), broken: map[string]error{}}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		e.trusted[FoldName(name)] = value
	}
	return e
}

// FoldName returns a variable's name as the system compares it.
func FoldName(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// Get returns a variable of the process, of [Env.File] or of the config's env, in that order.
func (e *Env) Get(name string) string { return e.trusted[FoldName(name)] }

// All yields the variables that [Env.Get] knows, in no order.
func (e *Env) All() iter.Seq2[string, string] { return maps.All(e.trusted) }

// Untrusted returns a variable of the working directory's .env, which may be in a stranger's repository.
func (e *Env) Untrusted(name string) string { return e.local[name] }

// AllUntrusted yields the variables that [Env.Untrusted] knows, in no order.
func (e *Env) AllUntrusted() iter.Seq2[string, string] { return maps.All(e.local) }

func (e *Env) setDefault(name, value string) {
	e.trusted[FoldName(name)] = cmp.Or(e.Get(name), value)
}

// IsVariableName reports whether s can stand in ${NAME}.
func IsVariableName(s string) bool {
	return s != "" && (s[0] < '0' || s[0] > '9') && variableNameLength(s) == len(s)
}

func variableNameLength(s string) int {
	return len(s) - len(strings.TrimLeft(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"))
}

// readFiles reads both .env files. Neither can stop chela; only the faults of
// the user's own are worth a warning.
func (e *Env) readFiles(home, workDir string) (warnings []string) {
	e.File = filepath.Join(home, ".env")
	e.Files = []string{e.File}
	own, warnings := readDotenv(e.File)
	for name, value := range own {
		e.setDefault(name, value)
	}
	if workDir != "" {
		localFile := filepath.Join(workDir, ".env")
		e.Files = append(e.Files, localFile)
		e.local, _ = readDotenv(localFile)
	}
	return warnings
}

func readDotenv(path string) (vars map[string]string, warnings []string) {
	text, err := tree.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, []string{err.Error()}
	}
	if warning := text.Warning(); warning != "" {
		warnings = append(warnings, path+": "+warning)
	}
	vars, badLine := parseDotenv(text.Content)
	if badLine > 0 {
		const problem = "expected NAME=value, with any quotes straight and closed; the line is skipped"
		warnings = append(warnings, fmt.Sprintf("%s:%d: %s", path, badLine, problem))
	}
	return vars, warnings
}

// EnvSection is the part of the config that defines variables.
type EnvSection struct {
	Vars   schema.Members[any] `key:"env.vars"`
	Inline schema.Members[any] `key:"env"`
}

// DefineVariables adds env.vars.NAME, and then env.NAME, to s.Env. Each may use those before it.
func (s *Source) DefineVariables() error {
	var section EnvSection
	if err := s.Decoder.Decode(s.Root, &section); err != nil {
		return err
	}
	isBlock := func(n *tree.Node) bool { return !n.IsScalar() }
	for _, n := range append(section.Vars, slices.DeleteFunc(section.Inline, isBlock)...) {
		if isBlock(n) {
			return n.Mismatch("text in quotes")
		}
		value, err := s.Env.Expand(n.Text)
		s.Env.setDefault(n.Name, value)
		s.Env.broken[n.Name] = err
	}
	return nil
}

// Require returns a variable, or an error that says where to set it.
func (e *Env) Require(name string) (string, error) {
	switch {
	case e.Get(name) != "":
		return e.Get(name), nil
	case e.broken[name] != nil:
		return "", e.broken[name]
	case e.local[name] != "":
		return "", fmt.Errorf("%s is set only in the working directory's .env, which is not trusted; export it or add it to %s",
			name, e.File)
	}
	return "", fmt.Errorf("%s is not set; export it or add it to %s", name, e.File)
}

// Expand replaces ${NAME} by its value, and $${NAME} by ${NAME}. Any other $ is
// text, and values are not expanded again.
func (e *Env) Expand(text string) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		if !found {
			return out.String() + text, nil
		}
		name := after[:variableNameLength(after)]
		rest, closed := strings.CutPrefix(after[len(name):], "}")
		switch {
		case !closed || !IsVariableName(name):
			out.WriteString(before + "${")
			text = after
		case strings.HasSuffix(before, "$"):
			out.WriteString(before + "{")
			text = after
		default:
			value, err := e.Require(name)
			if err != nil {
				return "", err
			}
			if out.Len()+len(value) > maxExpanded {
				return "", fmt.Errorf("its variables expand to more than %d KiB", maxExpanded>>10)
			}
			out.WriteString(before + value)
			text = rest
		}
	}
}
