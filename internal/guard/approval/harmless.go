package approval

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A reader lists the arguments with which a program changes nothing, starts no other, and reads only the files that it is given.
type reader struct {
	filter // Its operands are the leading ones that are no files, such as a pattern.
	// files is how many files may follow them.
	files int
	// descends says that it may read all under a folder. It must not follow links there.
	descends bool
}

// many stands for any number of operands.
const many = maxBytes

// readerFor describes a harmless program. Options that follow links, wait for more input, write a file or name one are left out.
func readerFor(name string) (r reader, ok bool) {
	switch name {
	case "pwd", "whoami", "uptime", "nproc", "true", "false", "hostname":
		return reader{}, true
	case "date": // Its operand is checked apart, since it can set the clock.
		return reader{filter: filter{flags: "uRI", valued: "d", long: "utc date= iso-8601 iso-8601= rfc-3339=", operands: 1}}, true
	case "uname", "id", "free":
		return reader{filter: filter{flags: "aghmnruG"}}, true
	case "df":
		return reader{filter: filter{flags: "hHikPT", operands: many}}, true
	case "echo", "basename", "dirname", "which":
		return reader{filter: filter{flags: "ne", operands: many}}, true
	case "cat":
		return reader{filter: filter{flags: "AbenstvET"}, files: many}, true
	case "stat", "realpath", "md5sum", "sha256sum", "shasum":
		return reader{files: many}, true
	case "ls":
		return reader{filter: filter{flags: "1aAdFhilnprRsSt", long: "all color="}, files: many, descends: true}, true
	case "du":
		return reader{filter: filter{flags: "achkms", valued: "d", long: "max-depth="}, files: many, descends: true}, true
	case "grep":
		f := filterFor(name)
		f.flags, f.valued, f.long = f.flags+"HIlLr", f.valued+"C", f.long+" include= exclude= exclude-dir="
		return reader{filter: f, files: many, descends: true}, true
	case "cut", "head", "tail", "wc", "sort", "jq":
		return reader{filter: filterFor(name), files: many}, true
	case "tr", "uniq": // The second file of uniq is written.
		return reader{filter: filterFor(name)}, true
	}
	return reader{}, false
}

// split returns the operands of args, if the reader allows every option. An option with a value in the next word must come
// before the operands, since some systems would take that value for a file.
func (r reader) split(args []string) (operands []string, ok bool) {
	for len(args) > 0 {
		used := 1
		switch arg := args[0]; {
		case arg == "--" && len(operands) == 0:
			return args[1:], true
		case len(arg) < 2 || arg[0] != '-':
			operands = append(operands, arg)
		default:
			used = r.option(arg)
		}
		if used == 0 || used > len(args) || used == 2 && len(operands) > 0 {
			return nil, false
		}
		args = args[used:]
	}
	return operands, true
}

// isHarmless reports whether c only shows what the run could see anyway.
func (f fileChecker) isHarmless(c call) bool {
	name := filepath.Base(c.path)
	if !c.isSystem() {
		return false
	}
	args, known := c.expandedArgs()
	if known && name == "git" {
		return f.isHarmlessGit(c.dir, args)
	}
	reads, listed := readerFor(name)
	if !known || !listed {
		return false
	}
	operands, ok := reads.split(args)
	texts := operands[:min(len(operands), reads.operands)]
	files := operands[len(texts):]
	switch {
	case !ok, len(files) > reads.files:
		return false
	case name == "date" && len(texts) > 0 && !strings.HasPrefix(texts[0], "+"):
		return false
	case name == "jq" && slices.ContainsFunc(texts, jqReadsMore):
		return false
	}
	recursive := name == "du" || reads.descends && hasFlag(args, "rR")
	if len(files) == 0 && (recursive || name == "ls") {
		files = []string{"."}
	}
	return !slices.ContainsFunc(files, func(file string) bool { return !f.mayRead(c.dir, file, recursive) })
}

// hasFlag reports whether any short option in args has one of the letters.
func hasFlag(args []string, letters string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.ContainsAny(arg, letters)
	})
}

// resolve returns the absolute path that a program in dir would open, or "" if that cannot be told from its spelling:
// after a link, ".." leads to the parent of the link's target.
func resolve(dir, name string) string {
	if slices.Contains(strings.Split(filepath.ToSlash(name), "/"), "..") {
		return ""
	}
	return join(dir, name)
}

// expandedArgs returns the arguments with each simple glob replaced by all that it may match, unless one cannot be foreseen.
func (c call) expandedArgs() (args []string, known bool) {
	for _, arg := range c.args {
		if arg.literal {
			args = append(args, arg.text)
			continue
		}
		matches, ok := expand(c.dir, arg.text)
		if !ok {
			return nil, false
		}
		args = append(args, matches...)
	}
	return args, true
}

// expand returns the paths that a pattern with * or ? in its last part may match in dir. It fails if a match could be
// taken for an option, and for a pattern that starts with a dot, which can match "..".
func expand(dir, pattern string) (paths []string, ok bool) {
	folder, name := filepath.Split(pattern)
	if strings.Trim(folder, bare) != "" || strings.Trim(name, bare+"*?") != "" || strings.HasPrefix(name, ".") || pattern[0] == '-' {
		return nil, false
	}
	entries, err := os.ReadDir(resolve(dir, folder))
	for _, entry := range entries {
		matched, _ := filepath.Match(name, entry.Name()) // The pattern has no brackets, so it is well formed.
		if matched && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, folder+entry.Name())
		}
	}
	if len(paths) == 0 { // The shell then passes the pattern itself.
		paths = []string{pattern}
	}
	return paths, err == nil && !slices.ContainsFunc(paths, func(path string) bool { return path[0] == '-' })
}
