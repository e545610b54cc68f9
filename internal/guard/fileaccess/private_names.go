package fileaccess

import (
	"path"
	"slices"
	"strings"

	"github.com/chela-agent/chela/workspace"
)

// openDotNames are the hidden names at the top of a workspace that hold work. The
// others are where programs keep their state, keys and deleted files.
var openDotNames = []string{".", ".agents", ".github", ".gitignore", ".gitattributes", ".editorconfig", ".venv", ".env.example"}

func isPrivateInWorkspace(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return workspace.IsPrivatePath(name) || isSensitive(name) || top[0] == '.' && !slices.Contains(openDotNames, top)
}

// sensitiveNames are patterns, in lower case, for what holds keys or old versions of any file.
var sensitiveNames = strings.Fields(`
	.env .env[._-]* *.env *.env.* .envrc .netrc .npmrc .pypirc .pgpass .git-credentials .ssh .aws .gnupg .kube .docker
	.secret* .credential* secrets credentials client_secret*.json *.p12 *.pfx *.kdbx
	auth-profiles.json* openclaw.json* chela.json* gateway-token chat-history.jsonl
	.trash* .stversions .history .chela-* .openclaw .chela .*.sw[a-p]`)

// keyStems and dataExtensions make more such names, as in secrets.yaml, but not secrets.go.
var (
	keyStems       = []string{"secret", "secrets", "credentials", "token", "passwords"}
	dataExtensions = []string{"json", "yaml", "yml", "toml", "ini", "txt"}
)

// isSensitive reports whether any part of a slash-separated path has such a name.
func isSensitive(name string) bool {
	for part := range strings.SplitSeq(strings.ToLower(name), "/") {
		stem, rest, _ := strings.Cut(part, ".")
		extension, _, _ := strings.Cut(rest, ".")
		isTemplate := slices.Contains([]string{".example", ".sample", ".template"}, path.Ext(part))
		matches := func(pattern string) bool {
			matched, _ := path.Match(pattern, part) // the patterns are well formed
			return matched
		}
		isKeyFile := slices.Contains(keyStems, stem) && slices.Contains(dataExtensions, extension)
		if !isTemplate && (isKeyFile || slices.ContainsFunc(sensitiveNames, matches)) {
			return true
		}
	}
	return false
}
