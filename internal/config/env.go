package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
)

// maxExpanded stops variables that are defined by one another from doubling
// without end.
const maxExpanded = 128 << 10

// environment holds the variables. An empty one counts as unset.
type environment struct {
	// trusted come from the process, Home's .env and the config, first wins.
	trusted map[string]string
	// broken are those of the config whose own value could not be resolved.
	broken map[string]error
	// local come from the working directory's .env, which may be a stranger's
	// repository. They reach nothing but Getenv.
	local    map[string]string
	homeFile string
	files    []string
}

func newEnvironment(environ []string) *environment {
	e := &environment{trusted: make(map[string]string, len(environ)), broken: map[string]error{}}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		e.trusted[foldName(name)] = value
	}
	return e
}

func foldName(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

func (e *environment) get(name string) string { return e.trusted[foldName(name)] }

func (e *environment) setDefault(name, value string) {
	e.trusted[foldName(name)] = cmp.Or(e.get(name), value)
}

// Getenv returns a variable from the process, Home's .env or the config's env,
// in that order. Failing those, the working directory's .env may supply a
// credential for a skill, and nothing else.
func (c *Config) Getenv(name string) string {
	if value := c.env.get(name); value != "" || !isSkillCredential(name) {
		return value
	}
	return c.env.local[name]
}

// isSkillCredential reports whether name is that of a key, and of none that
// belongs to chela, a model provider or a chat service.
func isSkillCredential(name string) bool {
	owner, _, _ := strings.Cut(name, "_")
	return isCredentialName(name) && !isServiceName(name) && !slices.Contains([]string{
		"CLAWHUB", "ANTHROPIC", "OPENAI", "GEMINI", "GOOGLE", "OPENROUTER", "DEEPSEEK", "OLLAMA",
	}, owner)
}

// isServiceName reports whether a variable belongs to the gateway or a chat service.
func isServiceName(name string) bool {
	owner, _, _ := strings.Cut(name, "_")
	return slices.Contains([]string{"CHELA", "OPENCLAW", "CLAWDBOT", "TELEGRAM", "DISCORD", "SLACK"}, owner)
}

func isCredentialName(name string) bool {
	last := name[strings.LastIndexByte(name, '_')+1:]
	return isVariableName(name) && last != name && slices.Contains([]string{"KEY", "TOKEN", "SECRET", "PASSWORD"}, last)
}

func isVariableName(s string) bool {
	return s != "" && (s[0] < '0' || s[0] > '9') && variableNameLength(s) == len(s)
}

func variableNameLength(s string) int {
	return len(s) - len(strings.TrimLeft(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"))
}

// readFiles reads both .env files. Neither can stop chela; only the faults of
// the user's own are worth a warning.
func (e *environment) readFiles(home, workDir string) (warnings []string) {
	e.homeFile = filepath.Join(home, ".env")
	e.files = []string{e.homeFile}
	own, warnings := readDotenv(e.homeFile)
	for name, value := range own {
		e.setDefault(name, value)
	}
	if workDir != "" {
		localFile := filepath.Join(workDir, ".env")
		e.files = append(e.files, localFile)
		e.local, _ = readDotenv(localFile)
	}
	return warnings
}

func readDotenv(path string) (vars map[string]string, warnings []string) {
	text, err := readText(path)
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
		warnings = append(warnings, fmt.Sprintf("%s:%d: expected NAME=value, with any quotes straight and closed; the line is skipped", path, badLine))
	}
	return vars, warnings
}

// readEnvSection adds env.vars.NAME, then env.NAME. Each may use those before it.
func (c *Config) readEnvSection() error {
	var section struct {
		Vars   members `key:"env.vars"`
		Inline members `key:"env"`
	}
	if err := c.decode(c.root, &section); err != nil {
		return err
	}
	isBlock := func(n *node) bool { return n.kind == json5.Object || n.kind == json5.Array }
	for _, n := range append(section.Vars, slices.DeleteFunc(section.Inline, isBlock)...) {
		if isBlock(n) {
			return n.mismatch("text in quotes")
		}
		value, err := c.env.expand(n.text)
		c.env.setDefault(n.name, value)
		c.env.broken[n.name] = err
	}
	return nil
}

// require returns a variable, or an error that says where to set it.
func (e *environment) require(name string) (string, error) {
	switch {
	case e.get(name) != "":
		return e.get(name), nil
	case e.broken[name] != nil:
		return "", e.broken[name]
	case e.local[name] != "":
		return "", fmt.Errorf("%s is set only in the working directory's .env, which is not trusted; export it or add it to %s", name, e.homeFile)
	}
	return "", fmt.Errorf("%s is not set; export it or add it to %s", name, e.homeFile)
}

// expand replaces ${NAME} by its value, and $${NAME} by ${NAME}. Any other $ is
// text, and values are not expanded again.
func (e *environment) expand(text string) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		if !found {
			return out.String() + text, nil
		}
		name := after[:variableNameLength(after)]
		rest, closed := strings.CutPrefix(after[len(name):], "}")
		switch {
		case !closed || !isVariableName(name):
			out.WriteString(before + "${")
			text = after
		case strings.HasSuffix(before, "$"):
			out.WriteString(before + "{")
			text = after
		default:
			value, err := e.require(name)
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
