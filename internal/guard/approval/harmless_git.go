package approval

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
)

const (
	// gitAlone keeps git from the user's and the system's settings, which can name programs for the workspace's attributes to start.
	gitAlone = "GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_OPTIONAL_LOCKS=0 "

	// inertGitKeys are the settings of a repository that name no program and no other file, as section.key.
	inertGitKeys = "core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase core.precomposeunicode " +
		"core.symlinks core.autocrlf core.eol user.name user.email remote.url remote.pushurl remote.fetch remote.gh-resolved " +
		"branch.remote branch.merge branch.rebase branch.vscode-merge-base pull.rebase pull.ff push.default push.autosetupremote " +
		"init.defaultbranch commit.gpgsign"

	maxGitConfigBytes = 1 << 20
)

// gitReaderFor describes a subcommand of git that only reads, and gives the options that keep it out of submodules, which have
// settings of their own. No format can be chosen, since one can have a signature checked by another program.
func gitReaderFor(subcommand string) (r reader, added string, ok bool) {
	const changes = "stat shortstat numstat name-only name-status no-color color= "
	switch subcommand {
	case "status":
		f := filter{flags: "bsu", long: "short branch porcelain porcelain= untracked-files="}
		return reader{filter: f, files: many}, "--ignore-submodules=all", true
	case "diff":
		f := filter{flags: "pw", valued: "U", long: changes + "cached staged"}
		return reader{filter: f, files: many}, "--ignore-submodules=all", true
	case "log", "show":
		f := filter{flags: "p", valued: "n", count: true, long: changes + "oneline graph decorate all max-count= since= until= author= grep="}
		return reader{filter: f, files: many}, "", true
	case "branch": // An operand would make one.
		return reader{filter: filter{flags: "arv", long: "all show-current"}}, "", true
	case "ls-files":
		return reader{files: many}, "", true
	}
	return reader{}, "", false
}

// isHarmlessGit reports whether git, run as [call.asHarmless] has it, only reads a repository that the file tools could read whole.
func (f fileChecker) isHarmlessGit(dir string, args []string) bool {
	if len(args) == 0 || dir == "" {
		return false
	}
	reads, _, listed := gitReaderFor(args[0])
	operands, ok := reads.split(args[1:])
	if !listed || !ok || len(operands) > reads.files {
		return false
	}
	top := workTreeOf(withoutLinks(dir))
	if top == "" || !f.mayRead(top, ".", true) || !hasInertConfig(filepath.Join(top, ".git")) {
		return false
	}
	// Given paths outside the repository, diff compares those files.
	return !slices.ContainsFunc(operands, func(operand string) bool { return !f.mayRead(dir, operand, true) })
}

// workTreeOf returns the nearest folder at or above dir that has a .git folder, which no tool can write. It is "" if git
// could take anything else for the repository: any folder with a HEAD may pass for one.
func workTreeOf(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, "HEAD")); err == nil {
			return ""
		}
		info, err := os.Lstat(filepath.Join(dir, ".git"))
		switch {
		case err == nil && info.IsDir():
			return dir
		case err == nil, dir == filepath.Dir(dir):
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// hasInertConfig reports whether a repository's settings are all among inertGitKeys. A line in any unusual form fails the test.
func hasInertConfig(gitDir string) bool {
	config, err := textfile.ReadFile(filepath.Join(gitDir, "config"), maxGitConfigBytes)
	if _, statErr := os.Lstat(filepath.Join(gitDir, "commondir")); err != nil || statErr == nil {
		return false
	}
	section := ""
	for line := range strings.Lines(strings.ToLower(config.Content)) {
		line = strings.TrimSpace(line)
		key, _, _ := strings.Cut(line, "=")
		switch {
		case strings.Contains(line, `\`):
			return false
		case line == "", line[0] == '#', line[0] == ';':
		case line[0] == '[' && strings.IndexByte(line, ']') == len(line)-1:
			section, _, _ = strings.Cut(line[1:len(line)-1], " ")
		case !inList(inertGitKeys, section+"."+strings.TrimSpace(key)):
			return false
		}
	}
	return true
}

// asHarmless gives a call that [fileChecker.isHarmless] has passed, as it is to run.
func (c call) asHarmless() string {
	if filepath.Base(c.path) != "git" {
		return c.String()
	}
	// Hooks are off because diff rewrites the index, even without optional locks.
	args := []word{{"-c", true}, {"core.hooksPath=/dev/null", true}, c.args[0]}
	if _, added, _ := gitReaderFor(c.args[0].text); added != "" {
		args = append(args, word{added, true})
	}
	c.args = append(args, c.args[1:]...)
	return gitAlone + c.String()
}
