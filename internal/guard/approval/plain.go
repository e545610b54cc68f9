package approval

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/chela-agent/chela/internal/base/shellquote"
)

// builtins are those of bash that no program can stand in for. Others, such as
// echo and test, are run as programs, and so cannot set or evaluate variables.
const builtins = ". : alias bg bind break builtin caller cd command compgen complete compopt continue declare dirs " +
	"disown enable eval exec exit export fc fg getopts hash help history jobs let local logout mapfile popd pushd " +
	"read readarray readonly return set shift shopt source suspend times trap type typeset ulimit umask unalias unset wait"

// A call is a program with its arguments.
type call struct {
	program
	args []word
	dir  string // where it runs, or "" if that is unknown
	// allowed is why it needs no grant, or "".
	allowed allowance
}

// String gives the call as it runs.
func (c call) String() string {
	words := []string{quote(filepath.ToSlash(c.path))}
	if c.path == "" {
		words[0] = shellquote.Single(c.name) // never a keyword or an assignment
	}
	for _, arg := range c.args {
		words = append(words, arg.String())
	}
	return strings.Join(words, " ")
}

func (c call) literalArgs() (args []string, all bool) {
	for _, arg := range c.args {
		if !arg.literal {
			return nil, false
		}
		args = append(args, arg.text)
	}
	return args, true
}

// A plainCommand is a command of only programs, arguments and the operators |, &&, || and ;, written out anew. Its
// methods fail with the name of whatever else they meet.
type plainCommand struct {
	rules      *Rules
	searchPath string
	shared     bool
	// dir is the working directory at the point reached, or "" if that depends
	// on whether a cd ran. It serves only to find files.
	dir string

	// script is the command as it is shown. guarded differs from it in how harmless calls are kept so.
	script, guarded strings.Builder
	calls           []call
	outputs         []string // the files that it redirects to; one whose path is unknown is ""
	changesDir      bool     // it has a cd
}

func (r *Rules) readPlain(tree *syntax.File, cmd Command) (*plainCommand, error) {
	p := &plainCommand{rules: r, searchPath: cmd.Path, shared: cmd.Shared, dir: cmd.Dir}
	for i, stmt := range tree.Stmts {
		if i > 0 {
			p.write("; ")
		}
		if err := p.uncertainStatement(stmt); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *plainCommand) String() string { return p.script.String() }

func (p *plainCommand) write(text string) {
	p.script.WriteString(text)
	p.guarded.WriteString(text)
}

// uncertainStatement adds a statement that may have failed or been skipped, so that a cd in it leaves the working
// directory unknown.
func (p *plainCommand) uncertainStatement(stmt *syntax.Stmt) error {
	before := p.dir
	err := p.statement(stmt)
	if p.dir != before {
		p.dir = ""
	}
	return err
}

func (p *plainCommand) statement(stmt *syntax.Stmt) (err error) {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		err = p.call(cmd)
	case *syntax.BinaryCmd:
		err = p.binary(cmd)
	case nil:
		err = errors.New("a redirect")
	case *syntax.FuncDecl:
		err = errors.New("a function")
	case *syntax.DeclClause:
		err = errors.New("an assignment")
	default:
		err = errors.New("a loop, a condition or a group")
	}
	if stmt.Background || stmt.Negated {
		return errors.New("a background job or a negation")
	}
	if err != nil {
		return err
	}
	for _, redirect := range stmt.Redirs {
		if err := p.redirect(redirect); err != nil {
			return err
		}
	}
	return nil
}

func (p *plainCommand) binary(cmd *syntax.BinaryCmd) error {
	side, operator := p.uncertainStatement, " "+cmd.Op.String()+" "
	switch cmd.Op {
	case syntax.AndStmt:
		side = p.statement
	case syntax.PipeAll:
		operator = " 2>&1 | "
	}
	if err := side(cmd.X); err != nil {
		return err
	}
	p.write(operator)
	return side(cmd.Y)
}

// redirect accepts those that join or discard the standard streams, or send output to a file.
func (p *plainCommand) redirect(r *syntax.Redirect) error {
	text := r.Op.String() + r.Word.Lit()
	if r.N != nil {
		text = r.N.Value + text
	}
	switch {
	case text == "&>/dev/null":
		text = ">/dev/null 2>&1"
	case !inList("2>&1 1>&2 >&2 >/dev/null 1>/dev/null 2>/dev/null >>/dev/null 2>>/dev/null </dev/null", text):
		return p.redirectToFile(r)
	}
	p.write(" " + text)
	return nil
}

func (p *plainCommand) redirectToFile(r *syntax.Redirect) error {
	operator := r.Op.String()
	if r.N != nil {
		operator = r.N.Value + operator
	}
	file, err := readWord(r.Word, p.rules.options.Home)
	if err != nil || !file.literal || !inList("> >> 1> 1>> 2> 2>>", operator) {
		return errors.New("a redirect")
	}
	p.outputs = append(p.outputs, resolve(p.dir, file.text))
	p.write(" " + operator + " " + file.String())
	return nil
}

func (p *plainCommand) call(expr *syntax.CallExpr) (err error) {
	if len(expr.Assigns) > 0 {
		return errors.New("an assignment")
	}
	words := make([]word, len(expr.Args))
	for i, arg := range expr.Args {
		words[i], err = readWord(arg, p.rules.options.Home)
		if err != nil {
			return err
		}
	}
	switch name := words[0].text; {
	case !words[0].literal:
		return errors.New("a program's name that the shell works out")
	case name == "cd":
		return p.cd(words[1:])
	case inList(builtins, name):
		return fmt.Errorf("the shell's own %s", name)
	case isPath(name) && join(p.dir, name) == "":
		return errors.New("a relative path to a program, after a cd that may not have run")
	}
	c := call{program: p.rules.programs.find(words[0].text, p.dir, p.searchPath), args: words[1:], dir: p.dir}
	c.allowed = p.rules.whyAllowed(c, p.shared)
	p.calls = append(p.calls, c)
	p.script.WriteString(c.String())
	if c.allowed == isHarmless {
		p.guarded.WriteString(c.asHarmless())
	} else {
		p.guarded.WriteString(c.String())
	}
	return nil
}

// cd adds a change of directory. That cannot change which programs run, as all are given by absolute paths.
func (p *plainCommand) cd(args []word) error {
	if len(args) != 1 || !args[0].literal || strings.HasPrefix(args[0].text, "-") {
		return errors.New("a cd to anything but one folder, written out")
	}
	p.dir, p.changesDir = join(p.dir, args[0].text), true
	// With ./ before it, a folder is not looked for in CDPATH.
	p.write("cd " + quote(cmp.Or(filepath.ToSlash(p.dir), "./"+path.Clean(args[0].text))))
	return nil
}
