package approval

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/subpath"
)

const (
	// scriptRunners load no code from the working directory when given a script.
	scriptRunners = "sh bash dash zsh python node nodejs ruby perl"

	// launchers run code that their arguments, their input or a file in the
	// working directory names. No such list is complete.
	launchers = scriptRunners + " " +
		// shells and interpreters
		"ash ksh mksh rbash csh tcsh fish nu elvish xonsh pwsh powershell cmd wsl busybox toybox coreutils " +
		"pypy ipython pythonw py deno bun tsx ts-node irb php lua luajit tclsh wish expect r rscript julia guile " +
		"java jshell groovy scala kotlin swift dotnet mono erl elixir ghc ghci runghc osascript dc m " +
		"awk gawk mawk nawk sed gsed ed ex vi vim view nvim emacs less more man gdb lldb sqlite duckdb psql mysql " +
		// wrappers
		"env xargs parallel find gfind fd fdfind rg sort split sudo su doas pkexec runuser sg newgrp chroot unshare nsenter " +
		"bwrap firejail setpriv capsh nice ionice chrt taskset prlimit setarch nohup setsid stdbuf timeout gtimeout time " +
		"watch flock run-parts script strace ltrace perf valgrind hyperfine entr caffeinate arch xcrun open xdg-open " +
		"screen tmux at batch crontab systemd-run systemctl launchctl ssh scp sftp rsync tar gtar bsdtar zip nc ncat socat " +
		"docker docker-compose podman kubectl flatpak snap nix nix-shell direnv mise asdf " +
		// build tools and package managers
		"git gh hg svn make gmake cmake ninja just task rake cc gcc g++ c++ clang clang++ go cargo rustc rustup " +
		"npm npx pnpm pnpx yarn bunx corepack pip pipx uv uvx poetry pipenv conda mamba micromamba pytest tox " +
		"gem bundle composer mvn gradle brew apt apt-get dpkg terraform ansible ansible-playbook " +
		// these can change the rules
		"chela openclaw clawdbot"
)

// isLauncher reports whether allowing p with any arguments would allow anything.
func (p program) isLauncher() bool {
	target := programName(withoutLinks(p.path))
	if inList("busybox toybox coreutils snap", target) { // these act as the program that they are called as
		target = ""
	}
	name := programName(p.path)
	return p.self || inList(launchers, name) || inList(launchers, target) || strings.HasPrefix(name, "ld-") || name == "ld.so"
}

// programName names a program without its version: python for /usr/bin/Python3.12.
func programName(path string) string {
	name := strings.ToLower(filepath.Base(path))
	for _, extension := range []string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, extension)
	}
	return strings.TrimRight(name, "0123456789.-")
}

func inList(list, word string) bool {
	return word != "" && !strings.Contains(word, " ") && strings.Contains(" "+list+" ", " "+word+" ")
}

// isFixed reports whether a launcher's exact line does the same whatever the
// model writes and wherever it runs: it asks for the version, or runs a script
// that the model cannot change. Inline code is not fixed, as it imports from the
// working directory.
func (c call) isFixed(writable folders) bool {
	args, literal := c.literalArgs()
	if !literal || len(args) == 0 || c.rewritable || !inList(scriptRunners, programName(c.path)) {
		return false
	}
	if slices.Equal(args, []string{"--version"}) {
		return true
	}
	script := args[0]
	info, err := os.Stat(script)
	return filepath.IsAbs(script) && script == filepath.Clean(script) && err == nil && info.Mode().IsRegular() &&
		!subpath.Within(script, "/dev") && !subpath.Within(script, "/proc") && !writable.lieOnPathTo(script)
}

// isReadOnly reports whether c is one of chela's own commands that change
// nothing. After a flag such as --help nothing may follow, since the rest could
// name another command and switch the flag off.
func (r *Rules) isReadOnly(c call) bool {
	args, literal := c.literalArgs()
	// The run may not see the report of another agent, conversation or profile.
	elsewhere := slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "--agent") || strings.HasPrefix(arg, "--session") || strings.HasPrefix(arg, "--profile")
	})
	return c.self && literal && !c.rewritable && !elsewhere && slices.ContainsFunc(r.options.ReadOnly, func(command string) bool {
		words := strings.Fields(command)
		if strings.Contains(" "+command, " -") {
			return slices.Equal(args, words)
		}
		return len(words) > 0 && len(args) >= len(words) && slices.Equal(args[:len(words)], words)
	})
}
