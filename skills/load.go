package skills

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/chela-agent/chela/internal/base/manifest"
	"github.com/chela-agent/chela/internal/base/textfile"
)

const maxReaders = 4

// A candidate is a skill that has yet to face the gates.
type candidate struct {
	Skill
	needs  manifest.Needs
	hidden bool  // by disable-model-invocation
	fault  error // what makes it unusable
	// claimsName says that the file was read, so that it shadows later skills
	// of its name even if it is not offered itself.
	claimsName bool
}

// Load lists every skill under roots, which are in order of precedence. The
// list is in that order too, and by name within a root. Of two skills with one
// name, the first shadows the second; one file reached by two paths is listed
// once. Load never fails: what it cannot read is listed as [Skill.Broken].
func Load(roots []Root, opts Options) []Skill {
	var skills []Skill
	gates := newGates(opts)
	seen := map[string]bool{}
	for _, root := range roots {
		candidates := readAll(find(root, seen), cmp.Or(opts.MaxFileBytes, DefaultMaxFileBytes))
		slices.SortStableFunc(candidates, byName)
		for _, c := range candidates {
			c.Source = root.Source
			skills = append(skills, gates.judge(c))
		}
	}
	return skills
}

// byName lets the folder that bears a name win over copies of it, such as a
// backup that was left beside it.
func byName(a, b candidate) int {
	rank := func(c candidate) int {
		if filepath.Base(filepath.Dir(c.Path)) == c.Name {
			return 0
		}
		return 1
	}
	if a.Name != b.Name {
		return strings.Compare(a.Name, b.Name)
	}
	return rank(a) - rank(b)
}

// readAll reads on several cores, since most of the time goes on system calls.
func readAll(files []found, maxBytes int64) []candidate {
	candidates := make([]candidate, len(files))
	var next atomic.Int64
	var readers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxReaders, len(files)) {
		readers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(files)); i = next.Add(1) - 1 {
				candidates[i] = read(files[i], maxBytes)
			}
		})
	}
	readers.Wait()
	return candidates
}

func read(f found, maxBytes int64) candidate {
	name := manifest.OneLine(filepath.Base(f.folder))
	c := candidate{Skill: Skill{Name: name, Key: name, Path: f.path}, fault: f.err}
	if c.fault != nil {
		return c
	}
	text, err := textfile.ReadFile(f.path, maxBytes)
	if err != nil {
		c.fault = fmt.Errorf("cannot read %s: %w", filepath.Base(f.path), err)
		return c
	}
	c.parse(text)
	return c
}

// parse fills c from the text of its file. Name is the folder's so far.
func (c *candidate) parse(text textfile.Text) {
	m, err := manifest.Parse(text)
	c.Name, c.Description, c.Warning = cmp.Or(m.Name, c.Name), m.Description, m.Warning
	c.needs, c.hidden, c.ModelOnly, c.claimsName = m.Needs, m.Hidden, m.ModelOnly, true
	c.Key, c.PrimaryEnv, c.Env = cmp.Or(m.SkillKey, c.Name), m.PrimaryEnv, m.Needs.Env
	if m.PrimaryEnv != "" && !slices.Contains(c.Env, m.PrimaryEnv) {
		c.Env = append(slices.Clip(c.Env), m.PrimaryEnv)
	}
	c.fault = err
	if err == nil && c.Description == "" {
		c.fault = errors.New("it has no description, and no text to take one from")
	}
}
