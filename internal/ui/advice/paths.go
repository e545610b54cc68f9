package advice

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/workspace"
)

const (
	// scriptTypes must exist wherever they are named. documentTypes may be yet to be written, unless the line says to read them.
	scriptTypes   = " .sh .py .js .mjs .cjs .ts .rb .ps1 "
	documentTypes = " .md .txt .json .yaml .yml .csv "
	reading       = "read |see |check |follow |refer|consult|load |details|guide|docs:|documented|详见|参见|参考|读|讀|查看"
	// uncertain shows that a line does not count on its file being there now.
	uncertain = "exist|if present|if any|if there|if missing|optional|creat|writ|save|append|log |track|record|store|output|generat|" +
		"delet|remov|deprecat|renam|moved|no longer|todo|planned|e.g.|example|存在|创建|写入|保存|记录|删除|例如"
	// elsewhere shows that a path may be one of another folder or machine.
	elsewhere = "cd |ssh |scp |docker |kubectl |repo|on the server|remote|vps"
	// placeholders stand for a part of a name.
	placeholders = "yyyy|xxx|...|path/to|/name|-name|_name|/foo|example"
	// usualFolders are taken for the workspace's own even where it lacks them.
	usualFolders = " memory skills scripts "
	// mostFiles bounds the walk through a workspace, which may hold whole projects.
	mostFiles = 200_000
)

// A folder is the workspace, on disk.
type folder struct {
	fsys fs.FS
	// resolve makes a path absolute, as the file tools do.
	resolve func(string) string
	// byName has the paths of its files by their last part. It is made when it is first needed.
	byName  map[string][]string
	partial bool // byName lacks some
}

// missing finds the scripts and documents that the files count on, and the workspace lacks.
// It leaves other paths alone, as nothing tells those of another machine from wrong ones.
func (w *folder) missing(files []file) []Finding {
	var found mentions
	for _, f := range files {
		moved := 0 // the last code block that changed its folder or machine
		for _, l := range f.lines {
			if containsAny(l.plain()+" ", elsewhere) {
				moved = l.block
			}
			for _, finding := range w.missingIn(l, l.block != 0 && l.block == moved) {
				finding.File = f.name
				found.add(finding, l.number)
			}
		}
	}
	return found
}

// missingIn judges the paths of a line. After a change of folder, a relative one says nothing of the workspace.
func (w *folder) missingIn(l line, moved bool) (findings []Finding) {
	for _, name := range pathsIn(l.text) {
		context := strings.ReplaceAll(l.plain()+" ", strings.ToLower(name), "")
		if containsAny(context, elsewhere) || moved && isRelative(name) {
			continue
		}
		if f, wrong := w.judge(name, context); wrong {
			f.Kind = MissingPath
			f.wasted = func(e store.AuditEvent) bool { return e.Outcome != store.Done && strings.Contains(e.Input, f.Subject) }
			findings = append(findings, f)
		}
	}
	return findings
}

func isRelative(name string) bool {
	return !strings.HasPrefix(name, "/") && !strings.HasPrefix(name, "~/")
}

// pathsIn returns the words of a line that could be paths, and have no placeholder in them.
func pathsIn(text string) (paths []string) {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("`\"'(),;|=", r) || r > unicode.MaxASCII && !unicode.IsLetter(r)
	})
	for _, word := range words {
		word = strings.TrimRight(strings.TrimPrefix(strings.TrimPrefix(word, "**"), "./"), "*.:")
		isPath := strings.ContainsAny(word, "./") && !strings.ContainsFunc(word, func(r rune) bool { return !isPathCharacter(r) })
		if isPath && !containsAny(strings.ToLower(word), placeholders) {
			paths = append(paths, word)
		}
	}
	return paths
}

func isPathCharacter(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("/._-~", r)
}

// judge returns a finding's subject and text if a path is wrong. The context is the rest of its line.
func (w *folder) judge(name, context string) (f Finding, wrong bool) {
	root, inner, inWorkspace := cutWorkspace(name)
	switch {
	case !inWorkspace:
		return Finding{}, false
	case root != "" && !exists(w.resolve(root)):
		return Finding{Subject: root, Text: "names " + root + ", but the workspace is " + w.resolve(".")}, true
	case !isCountedOn(inner, context) || exists(w.resolve(name)):
		return Finding{}, false
	case root == "" && !w.isOwn(inner):
		return Finding{}, false
	}
	f = Finding{Subject: name, Text: "names " + name}
	alike, complete := w.named(path.Base(inner))
	// A relative path may start from a skill's or a project's folder.
	if root == "" && (!complete || slices.ContainsFunc(alike, func(other string) bool { return strings.HasSuffix("/"+other, "/"+inner) })) {
		return Finding{}, false
	}
	if len(alike) == 1 && path.Base(inner) != "SKILL.md" {
		f.Text += "; there is " + alike[0]
	}
	return f, true
}

// cutWorkspace divides a path after the folder in which OpenClaw keeps a workspace. A relative path has no such root.
func cutWorkspace(name string) (root, inner string, ok bool) {
	if isRelative(name) {
		inner = path.Clean(name)
		return "", inner, fs.ValidPath(inner)
	}
	for _, usual := range []string{"/.openclaw/workspace", "/clawd"} {
		if before, after, found := strings.Cut(name+"/", usual+"/"); found {
			return before + usual, path.Clean(after), true
		}
	}
	return "", "", false
}

// isCountedOn reports whether a line takes it that a file exists.
func isCountedOn(name, context string) bool {
	kind := " " + path.Ext(name) + " "
	switch {
	case containsAny(context, uncertain) || kind == "  ":
		return false
	case kind == " .json " && strings.HasPrefix(name, "memory/"): // The agent keeps state there, and starts the file itself.
		return false
	case strings.Contains(scriptTypes, kind):
		return strings.Contains(name, "/") // Alone, it could be "Node.js".
	case path.Base(name) == "SKILL.md":
		return strings.Contains(name, "/")
	}
	// The prompt marks a missing bootstrap file itself.
	isBootstrap := slices.ContainsFunc(workspace.All(), func(other string) bool { return strings.EqualFold(other, name) })
	return strings.Contains(documentTypes, kind) && containsAny(context, reading) && !isBootstrap
}

// isOwn reports whether a relative path seems to start at the workspace.
func (w *folder) isOwn(name string) bool {
	top, _, nested := strings.Cut(name, "/")
	if !nested { // Any project has these two.
		return path.Ext(name) == ".md" && name != "README.md" && name != "CLAUDE.md"
	}
	return strings.Contains(usualFolders, " "+top+" ") || exists(w.resolve(top))
}

// named returns the paths of the workspace's files with a name, and whether it has looked at them all.
func (w *folder) named(name string) (paths []string, complete bool) {
	if w.byName == nil {
		w.byName = map[string][]string{}
		count := 0
		_ = fs.WalkDir(w.fsys, ".", func(name string, entry fs.DirEntry, err error) error { // What cannot be listed has no files.
			count++
			switch {
			case err != nil:
			case count > mostFiles:
				w.partial = true
				return fs.SkipAll
			case entry.IsDir() && slices.Contains([]string{".git", "node_modules", ".venv", "venv"}, entry.Name()):
				return fs.SkipDir
			default:
				w.byName[entry.Name()] = append(w.byName[entry.Name()], name)
			}
			return nil
		})
	}
	return w.byName[name], !w.partial
}

// exists is true unless a path is known not to. Another user's home folder cannot be searched, and is as good as absent.
func exists(name string) bool {
	_, err := os.Stat(name)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission)
}
