// Package mentions finds the hosts, variables, paths and programs that the text and scripts of a skill or a job name. It only
// reads, and it guesses: what it finds is offered to the owner, and what it misses is asked for when a command needs it.
package mentions

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
)

// A List is what some texts name, in the order in which it was found.
type List struct {
	// Hosts are in lower case. Only one on the user's own network has its port.
	Hosts []string
	// Templates are hosts with a variable in them, such as $TEAM.example.com.
	Templates []string
	// Variables are the names in capitals, of which some are environment variables. Read are those that are plainly used as such.
	Variables, Read []string
	// Paths start with "~/".
	Paths []string
	// Programs are those that command lines start with.
	Programs []string
	// Required are the programs that a skill's metadata asks for, which its scripts may run.
	Required []string
	// Libraries are the Python and Node packages that scripts import.
	Libraries []string
	// Links are the hosts of all the addresses in a page of instructions, those for people included.
	Links []string
}

// Add adds what another list has.
func (l *List) Add(other List) {
	add(&l.Hosts, other.Hosts...)
	add(&l.Templates, other.Templates...)
	add(&l.Variables, other.Variables...)
	add(&l.Read, other.Read...)
	add(&l.Paths, other.Paths...)
	add(&l.Programs, other.Programs...)
	add(&l.Required, other.Required...)
	add(&l.Libraries, other.Libraries...)
	add(&l.Links, other.Links...)
}

// maxItems bounds each part of a list, so that a table of data cannot make it slow.
const maxItems = 500

func add(list *[]string, items ...string) {
	for _, item := range items {
		if item != "" && len(*list) < maxItems && !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
}

// These bound the work on one skill.
const (
	maxFiles     = 300
	maxFileBytes = 256 << 10
	maxBytes     = 2 << 20
	maxLineBytes = 2000 // A longer line is data, or minified code.
)

var (
	scriptExtensions = strings.Fields(".sh .bash .zsh .py .js .mjs .cjs .ts .mts .rb .pl .php .go .rs .swift .ps1 .lua")
	skippedFolders   = strings.Fields("node_modules venv __pycache__ vendor test tests __tests__ examples example fixtures assets templates")
)

// InSkill returns what a skill's folder names: its SKILL.md first, then its scripts. Of its other pages, which
// are mostly for people, it takes only the variables. A file that cannot be read names nothing.
func InSkill(skill fs.FS) List {
	var list, others List
	files, size := 0, 0
	_ = fs.WalkDir(skill, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case files >= maxFiles || size >= maxBytes:
			return fs.SkipAll
		case err != nil || name == ".":
			return nil
		case entry.IsDir() && isSkipped(entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || strings.EqualFold(name, "SKILL.md"):
			return nil
		}
		found, read := inFile(skill, name)
		others.Add(found)
		files, size = files+1, size+read
		return nil
	})
	for _, name := range []string{"SKILL.md", "skill.md"} {
		if text := Read(skill, name); text != "" {
			list = InMarkdown(text)
			break
		}
	}
	list.Add(others)
	return list
}

// inFile returns what one of a skill's other files names, and how many bytes it read.
func inFile(skill fs.FS, name string) (List, int) {
	base, extension := path.Base(name), strings.ToLower(path.Ext(name))
	switch {
	case base == "requirements.txt" || base == "pyproject.toml":
		return List{Hosts: pythonRegistry}, 0
	case extension == ".md":
		text := Read(skill, name)
		return List{Variables: variablesIn(text)}, len(text)
	case isTest(name) || extension != "" && !slices.Contains(scriptExtensions, extension):
		return List{}, 0
	}
	text := Read(skill, name)
	if extension == "" && !strings.HasPrefix(text, "#!") {
		return List{}, len(text)
	}
	return InScript(text), len(text)
}

// Read returns the start of a regular text file, or "" for anything else.
func Read(fsys fs.FS, name string) string {
	data, err := textfile.Head(fsys, name, maxFileBytes)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return ""
	}
	return string(data)
}

// InScript returns what a program's source, or a command line, names outside its comments and its messages to people.
func InScript(text string) List {
	var list List
	inDocstring := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if len(line) > maxLineBytes {
			continue
		}
		add(&list.Variables, variablesIn(line)...)
		wasInDocstring := inDocstring
		if strings.Count(line, `"""`)%2 == 1 {
			inDocstring = !inDocstring
		}
		if strings.HasPrefix(line, "#!") || strings.HasPrefix(line, "# /// script") {
			add(&list.Hosts, impliedHosts(line)...)
		}
		if !wasInDocstring && !inDocstring && !isComment(line) {
			list.addCode(line)
		}
	}
	return list
}

func isComment(line string) bool {
	return slices.ContainsFunc([]string{"#", "//", "/*", "* ", `"""`}, func(start string) bool { return strings.HasPrefix(line, start) })
}

// addCode adds what a line of code names.
func (l *List) addCode(line string) {
	for _, mark := range []string{" # ", " // "} {
		line, _, _ = strings.Cut(line, mark)
	}
	add(&l.Read, variablesReadIn(line)...)
	add(&l.Libraries, libraryIn(line))
	if !isMessage(line) {
		add(&l.Templates, templatesIn(line)...)
		add(&l.Hosts, hostsIn(line)...)
		add(&l.Hosts, impliedHosts(line)...)
		add(&l.Paths, pathsIn(line)...)
	} else if _, file, isRedirected := strings.Cut(line, " >"); isRedirected {
		add(&l.Paths, pathsIn(strings.TrimPrefix(file, ">"))...)
	}
}

// InMarkdown returns what a page of instructions names. It takes hosts from its code and from where it speaks
// of an API, but not from its links or from samples of data.
func InMarkdown(text string) List {
	list := List{Variables: variablesIn(text), Required: requiredIn(text), Links: linksIn(text)}
	var previous, language string
	inFence := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch {
		case line == "" || len(line) > maxLineBytes:
			continue
		case strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~"):
			inFence, language = !inFence, strings.ToLower(strings.Trim(line, "`~ "))
			continue
		case inFence:
			list.addFenced(line, language, previous)
		default:
			list.addProse(line, previous)
		}
		previous = line
	}
	return list
}

var (
	dataLanguages  = strings.Fields("json json5 jsonc yaml yml xml html css csv markdown md toml")
	shellLanguages = []string{"", "bash", "sh", "shell", "zsh", "console"}
)

func (l *List) addFenced(line, language, previous string) {
	isShell := slices.Contains(shellLanguages, language)
	switch {
	case isComment(line):
	case slices.Contains(dataLanguages, language):
		add(&l.Read, variablesReadIn(line)...)
		add(&l.Hosts, apiHostsIn(line, "")...)
	case isShell:
		add(&l.Read, variablesReadIn(line)...)
		add(&l.Paths, slices.DeleteFunc(pathsIn(line), isSamplePath)...)
		add(&l.Hosts, requestedHosts(line, previous)...)
		add(&l.Templates, templatesIn(line)...)
		add(&l.Hosts, impliedHosts(line)...)
		if calls := Calls(strings.TrimPrefix(line, "$ ")); len(calls) > 0 && len(calls[0].Words) > 1 && !strings.HasSuffix(previous, `\`) {
			add(&l.Programs, calls[0].InstalledProgram())
		}
	default:
		l.addCode(line)
	}
}

// isSamplePath reports whether a path in a manual is likely to stand for one of the reader's own, unlike a program's hidden folder.
func isSamplePath(path string) bool {
	return !strings.HasPrefix(path, "~/.") && !strings.HasPrefix(path, "~/Library/")
}

func (l *List) addProse(line, previous string) {
	add(&l.Hosts, apiHostsIn(line, previous)...)
	for i, span := range strings.Split(line, "`") {
		if i%2 == 1 {
			l.addFenced(span, "", "")
			if isVariable(span) {
				add(&l.Read, span)
			}
		}
	}
}
