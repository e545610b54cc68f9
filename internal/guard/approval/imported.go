package approval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/atomicfile"
)

// ImportedName is the file, in the state folder, of approvals that OpenClaw keeps
// where they cannot be read in place. It is separate from chela's own, so that the
// stricter of the two applies, and a later import replaces it whole.
const ImportedName = "exec-approvals.imported.json"

// Imported is what chela can use of OpenClaw's approvals.
type Imported struct {
	// JSON is for [SaveImported]. It has nothing but rules, and so no token.
	JSON     []byte
	Unusable []Unusable
}

// An Unusable entry of an allowlist would allow nothing here.
type Unusable struct{ Name, Cause string }

// ParseImported reads the text of an approvals file.
func ParseImported(text string) (Imported, error) {
	var f file
	if err := json.Unmarshal([]byte(text), &f); err != nil {
		return Imported{}, err
	}
	if err := f.check(); err != nil {
		return Imported{}, err
	}
	var found Imported
	for _, agent := range slices.Sorted(maps.Keys(f.Agents)) {
		s := f.Agents[agent]
		s.Allowlist = slices.DeleteFunc(s.Allowlist, func(e entry) bool {
			cause := e.whyUnusable()
			if cause != "" {
				found.Unusable = append(found.Unusable, Unusable{fmt.Sprintf("%.80q of agent %s", e.Pattern, agent), cause})
			}
			return cause != ""
		})
		f.Agents[agent] = s
	}
	var err error
	found.JSON, err = encode(f)
	return found, err
}

func (e entry) whyUnusable() string {
	switch pattern := strings.TrimSpace(e.Pattern); {
	case e.ArgPattern != "":
		return "it holds for certain arguments, which chela does not check; chela will ask again"
	case e.Command == "" && !filepath.IsAbs(pattern) && !strings.HasPrefix(pattern, "~/") && !strings.HasPrefix(pattern, "**/"):
		return "it is not a program's full path; chela will ask again"
	}
	return ""
}

// SaveImported replaces the imported approvals.
func SaveImported(stateDir string, i Imported) error {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(withoutLinks(filepath.Join(stateDir, ImportedName)), i.JSON)
}

func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return out.Bytes(), err
}
