package folders

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/guard/fileaccess"
)

// In these lists, a path that is not absolute is in the home folder.
var (
	// keyPlaces hold other programs' passwords and keys.
	keyPlaces = slices.Concat(strings.Fields(`
		.ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .npmrc .pypirc .pgpass .env .password-store .vault-token
		.cargo/credentials.toml .config/gh .config/gcloud .config/op .config/rclone .config/git/credentials
		.local/share/keyrings .mozilla .thunderbird .config/google-chrome .config/chromium .config/BraveSoftware
		.clawdbot/clawdbot.json .clawdbot/.env .clawdbot/agents .moltbot/moltbot.json .claude .claude.json .codex .gemini
		 .bash_history .zsh_history Library/Keychains Library/Cookies`),
		[]string{"Library/Application Support/Google/Chrome", "Library/Application Support/Firefox"})

	// codePlaces hold what shells, editors, the desktop or the system run by themselves.
	codePlaces = strings.Fields(`
		.profile .bashrc .bashrc.d .bash_profile .bash_login .bash_logout .bash_aliases .bash_completion .inputrc .pam_environment
		.zshenv .zprofile .zshrc .zlogin .zlogout .oh-my-zsh .cshrc .tcshrc .kshrc .config/fish .config/zsh .config/nushell
		.config/powershell .config/direnv .xinitrc .xprofile .xsession .xsessionrc .config/autostart .config/systemd
		.config/environment.d .local/share/systemd .local/share/applications .local/share/bash-completion .local/share/dbus-1
		.config/i3 .config/sway .config/hypr .ssh .gnupg .aws .kube .docker .npmrc .gitconfig .config/git .config/gh
		.vimrc .vim .config/nvim .local/share/nvim .emacs .emacs.d .tmux.conf .config/tmux .config/Code .vscode .claude .claude.json .codex
		.cargo/env .cargo/config.toml .nvm .pyenv .rbenv .local/lib .local/bin bin
		Library/LaunchAgents AppData/Roaming/Microsoft/Windows
		/etc /usr /bin /sbin /lib /lib64 /boot /var/spool /Library /Applications /opt/homebrew`)

	// broadPlaces hold a folder or a file for each of many programs.
	broadPlaces = slices.Concat(strings.Fields(`
		.config .cache .local .clawdbot .moltbot .local/share .local/state Library Library/Caches Library/Preferences
		AppData AppData/Local AppData/Roaming
		/tmp /var /var/tmp /var/lib /etc /usr /opt /srv /mnt /media /run/media /Volumes`),
		[]string{"Library/Application Support"})

	// systemPlaces show other processes, with their keys, or devices.
	systemPlaces = []string{"/proc", "/sys", "/dev"}

	// openClawState names the folders in which OpenClaw keeps keys, transcripts, and code that it runs.
	openClawState = strings.Fields(`
		agent agents backups browser completions credentials cron delivery-queue devices extensions hooks identity logs memory nodes
		plugins sandbox sandboxes secrets sessions settings state subagents telegram discord slack whatsapp matrix`)

	// manifests are the files that mark the top of a project.
	manifests = strings.Fields(`
		.hg .jj .obsidian go.mod package.json pyproject.toml setup.py Cargo.toml pom.xml build.gradle Gemfile composer.json CMakeLists.txt`)
)

// places are the lists above and those of [Params], as absolute paths with their links resolved.
type places struct {
	home                                string
	closed, openClaw, keys, code, broad []string
}

func resolve(p Params) places {
	home := fileaccess.RealPath(p.Home)
	resolved := func(lists ...[]string) []string {
		var paths []string
		for _, path := range slices.Concat(lists...) {
			if !filepath.IsAbs(path) && !strings.HasPrefix(path, "/") {
				path = filepath.Join(home, path)
			}
			// A link is listed too, since whoever replaces it replaces what it leads to.
			paths = append(paths, fileaccess.RealParent(path), fileaccess.RealPath(path))
		}
		return slices.Compact(paths)
	}
	return places{
		home: home, closed: resolved(p.Closed), openClaw: resolved(p.OpenClaw), keys: resolved(keyPlaces),
		code: resolved(codePlaces, p.Code), broad: resolved(broadPlaces, []string{os.TempDir()}),
	}
}
