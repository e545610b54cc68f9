package install

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/setup/clawhub"
)

// A Kind is a sort of source, as OpenClaw's records spell it.
type Kind string

// The kinds of source.
const (
	Hub   Kind = "clawhub"
	Git   Kind = "git"
	Local Kind = "path" // a folder or a zip file
)

// A Source is where a skill comes from.
type Source struct {
	Kind Kind
	// Location is a [clawhub.Ref], a repository's URL or an absolute path.
	Location string
	// Version is a release on ClawHub, or a git ref. Empty means the latest.
	Version string
	// Path is the skill's folder within the source. Empty means wherever its one skill is.
	Path string
}

// ParseSource tells from its form what the user wants to install. A skill's
// folder on the disk wins over a stranger's skill of that name.
func ParseSource(text string) (Source, error) {
	text = cmp.Or(clawhub.PageName(text), text)
	host, _, hasColon := strings.Cut(text, ":")
	switch {
	case strings.HasPrefix(text, "git:"), strings.Contains(text, "://"), strings.HasSuffix(text, ".git"),
		hasColon && strings.Contains(host, "@"):
		return parseGit(text)
	case isPath(text):
		location, err := filepath.Abs(text)
		return Source{Kind: Local, Location: location}, err
	}
	ref, err := clawhub.ParseRef(strings.ToLower(text))
	if err != nil {
		return Source{}, fmt.Errorf("%w, nor a folder or a git URL", err)
	}
	return Source{Kind: Hub, Location: ref.String()}, nil
}

func isPath(text string) bool {
	if strings.HasPrefix(text, ".") || filepath.IsAbs(text) || isZip(text) {
		return true
	}
	if !strings.Contains(filepath.ToSlash(text), "/") {
		text = filepath.Join(text, skillFile)
	}
	_, err := os.Stat(text)
	return err == nil
}

// isZip reports whether a name is a zip file's. Skills are also shared as zip files that end in .skill.
func isZip(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".zip" || extension == ".skill"
}

// parseGit reads URL#ref, OpenClaw's git:owner/repo@ref, and the address of a folder's page on GitHub.
func parseGit(text string) (Source, error) {
	const github = "https://github.com/"
	s := Source{Kind: Git}
	s.Location, s.Version, _ = strings.Cut(strings.TrimPrefix(text, "git+"), "#")
	if rest, prefixed := strings.CutPrefix(s.Location, "git:"); prefixed && !strings.HasPrefix(rest, "//") {
		s.Location = rest
		repo, ref, _ := strings.Cut(strings.TrimPrefix(rest, "github.com/"), "@")
		if short, err := clawhub.ParseRef(repo); err == nil && short.Owner != "" {
			s.Location, s.Version = github+repo, cmp.Or(s.Version, ref)
		}
	}
	if rest, found := strings.CutPrefix(s.Location, github); found {
		if parts := strings.SplitN(rest, "/", 5); len(parts) >= 4 && (parts[2] == "tree" || parts[2] == "blob") {
			s.Location, s.Version = github+parts[0]+"/"+parts[1], parts[3]
			s.Path = strings.TrimSuffix(strings.Join(parts[4:], ""), skillFile)
		}
	}
	if u, err := url.Parse(s.Location); err == nil && u.User != nil && strings.HasPrefix(u.Scheme, "http") {
		return Source{}, errors.New("the URL holds a login, which would be saved where the model can read it; use ssh or a git credential helper")
	}
	var err error
	if !strings.Contains(s.Location, ":") && !strings.HasPrefix(s.Location, "-") {
		s.Location, err = filepath.Abs(s.Location)
	}
	return s, err
}

// name is what to call a skill that does not name itself.
func (s Source) name() string {
	last := path.Base(filepath.ToSlash(cmp.Or(s.Path, s.Location)))
	if isZip(last) {
		return strings.TrimSuffix(last, path.Ext(last))
	}
	return strings.TrimSuffix(last, ".git")
}
