package cli_test

// The scripts in testdata/script drive the command line as a user does. See the
// testscript package for their language, and turn.txtar for an example.
// UPDATE_GOLDEN=1 rewrites the files that "cmp" compares with.
//
// A script runs in $WORK, with HOME=$WORK/home, TZ=UTC and the clock started at
// Monday 2027-01-11 07:00. It has a fake model service to itself, at $MODEL_URL
// with the key $MODEL_KEY. A malformed request, a request with no move and an
// unused move each fail the script. [bwrap], [git] and [node] hold if that program
// is installed, and [postgres] if the script has that for its database. These commands are added:
//
//	configure [API] ['MEMBERS']
//	    Writes ~/.openclaw/openclaw.json, with the model fake/model and the workspace
//	    ~/.openclaw/workspace. API is anthropic (the default), chat or responses.
//	    MEMBERS is JSON5 without its outer braces, and is merged in at every depth;
//	    "configure -f FILE" takes it, with braces, from a file. $WORK and $MODEL_URL
//	    are expanded in both.
//	model WORD...
//	    Queues the answer to one request, from any of:
//	        say TEXT           a chunk of text, in which \n is a line break; may be repeated
//	        call NAME JSON     a tool call; may be repeated. Ids run call_1, call_2...
//	        think TEXT
//	        usage INPUT CACHEREAD CACHEWRITE OUTPUT
//	        limit | cut | hang ends at the output limit, by a dropped connection, or never
//	        fail STATUS        an HTTP error, with optional: message TEXT, header NAME VALUE
//	        when TEXT          only for a request whose latest message or results hold TEXT
//	window TOKENS
//	    Makes the service reject larger requests.
//	unplug
//	    Stops the service, so that its port refuses connections.
//	sent PART [N]
//	    Puts a part of the latest request on stdout; or of the Nth, from the end if negative.
//	    PART is system (exactly), tools (a line each), names (of the tools), messages, latest (those
//	    after the model's last answer), result (the text of the latest tool results), all
//	    (system, tools and messages), model, header, body (the JSON) or count (of requests).
//	await N
//	    Waits until the service has received N requests in all.
//	exits STATUS PROGRAM ARG...
//	    Is "exec", and requires that exit status.
//	interrupt TEXT PROGRAM ARG...
//	    Runs the program, sends it Ctrl-C once it has printed a line with TEXT, and requires exit status 1.
//	capture NAME PATTERN
//	    Sets a variable to the pattern's first group in stdout.
//	list DIR
//	    Puts the paths of the files under DIR on stdout.
//	bytes FILE QUOTED [TIMES]
//	    Writes a file that an archive cannot hold, from the inside of a Go string: 'caf\xe9\r\n'.
//	scrub [PATTERN REPLACEMENT]...
//	    Rewrites stdout and stderr for "cmp": this run's folder and service become $WORK
//	    and $MODEL_URL, each regular expression is replaced, and stdout's last line is ended.
//
// Another file of package cli_test can add to commands, setups and programs, in an init function.

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/internal/app"
	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/guard/container"
	"github.com/chela-agent/chela/internal/store/storetest"
	"github.com/chela-agent/chela/internal/testutil/fakemodel"
	"github.com/chela-agent/chela/internal/testutil/testenv"
)

// waitLimit bounds the wait for what a passing script does at once.
const waitLimit = time.Minute

var (
	commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
		"configure": plain(configure), "model": plain(queueMove), "window": plain(setWindow), "sent": plain(sent),
		"await": plain(await), "exits": plain(exits), "scrub": plain(scrub), "unplug": plain(unplug),
		"list": plain(listFiles), "bytes": plain(writeBytes), "interrupt": plain(interrupt), "capture": plain(capture),
	}
	// setups run in order before each script, once its files are unpacked.
	setups = []func(*testscript.Env) error{setUpHome, setUpModel}
	// programs can be run by a script, each as a process of its own.
	programs = map[string]func(){"chela": func() { os.Exit(app.Main()) }}
)

func TestMain(m *testing.M) { testscript.Main(m, programs) }

func TestScript(t *testing.T) { testscript.Run(t, scriptParams(filepath.Join("testdata", "script"))) }

func scriptParams(dir string) testscript.Params {
	return testscript.Params{
		Dir:                dir,
		Cmds:               commands,
		UpdateScripts:      os.Getenv("UPDATE_GOLDEN") == "1",
		RequireUniqueNames: true,
		Condition: func(name string) (bool, error) {
			if name == "postgres" {
				return os.Getenv(storetest.Variable) != "", nil
			}
			if !slices.Contains([]string{"bwrap", "git", "node", "python-openai"}, name) {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			installed, err := testenv.Has(name)
			if installed && name == "bwrap" {
				return canContain()
			}
			return installed, err
		},
		Setup: func(env *testscript.Env) error {
			for _, setup := range setups {
				if err := setup(env); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

// canContain reports whether bubblewrap works here. In CI it must.
var canContain = sync.OnceValues(func() (bool, error) {
	err := container.Probe(context.Background())
	if err != nil && os.Getenv("CI") == "true" {
		return false, fmt.Errorf("CI must be able to contain commands: %w", err)
	}
	return err == nil, nil
})

func setUpHome(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, "home")
	env.Setenv("HOME", home)
	env.Setenv("USERPROFILE", home)
	env.Setenv("TZ", "UTC")
	env.Setenv("CHELA_NOW", "2027-01-11T07:00:00Z")
	env.Setenv("CHELA_DATABASE_URL", storetest.New(env.T().(testing.TB)).URL)
	return os.MkdirAll(home, 0o700)
}

type serviceKey struct{}

func setUpModel(env *testscript.Env) error {
	server := fakemodel.Start()
	env.Values[serviceKey{}] = server
	env.Setenv("MODEL_URL", server.URL)
	env.Setenv("MODEL_KEY", fakemodel.Key)
	t := env.T().(testing.TB)
	t.Cleanup(func() {
		server.Close()
		if err := server.Err(); err != nil && !t.Skipped() {
			t.Error(err)
		}
	})
	return nil
}

func service(ts *testscript.TestScript) *fakemodel.Server {
	return ts.Value(serviceKey{}).(*fakemodel.Server)
}

// words hands out a command's arguments, and fails the script if they run out.
type words struct {
	ts   *testscript.TestScript
	rest []string
}

func (w *words) more() bool { return len(w.rest) > 0 }

func (w *words) next() (word string) {
	if !w.more() {
		w.ts.Fatalf("an argument is missing")
	}
	word, w.rest = w.rest[0], w.rest[1:]
	return word
}

func (w *words) number() int {
	n, err := strconv.Atoi(w.next())
	w.ts.Check(err)
	return n
}

// plain adapts a command that cannot be negated, and must use all its arguments.
func plain(run func(*testscript.TestScript, *words)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if neg {
			ts.Fatalf("this command cannot be negated")
		}
		w := &words{ts, args}
		if run(ts, w); w.more() {
			ts.Fatalf("unexpected arguments %q", w.rest)
		}
	}
}

const baseConfig = `{
	agents: {defaults: {model: {primary: "fake/model"}}},
	models: {providers: {fake: {
		baseUrl: "$MODEL_URL", apiKey: %q, api: %q,
		models: [{id: "model", reasoning: true, input: ["text", "image"]}],
	}}},
}`

func configure(ts *testscript.TestScript, w *words) {
	apis := map[string]string{"anthropic": "anthropic-messages", "chat": "openai-completions", "responses": "openai-responses"}
	api, extra := apis["anthropic"], "{}"
	for w.more() {
		switch word := w.next(); {
		case apis[word] != "":
			api = apis[word]
		case word == "-f":
			extra = ts.ReadFile(w.next())
		default:
			extra = "{" + word + "\n}"
		}
	}
	config := readJSON5(ts, fmt.Sprintf(baseConfig, fakemodel.Key, api))
	merge(config, readJSON5(ts, extra))
	data, err := json.MarshalIndent(config, "", "  ")
	ts.Check(err)
	dir := filepath.Join(ts.Getenv("HOME"), ".openclaw")
	ts.Check(os.MkdirAll(dir, 0o700))
	ts.Check(os.WriteFile(filepath.Join(dir, "openclaw.json"), data, 0o600))
}

func readJSON5(ts *testscript.TestScript, text string) map[string]any {
	text = strings.NewReplacer("$WORK", filepath.ToSlash(ts.Getenv("WORK")), "$MODEL_URL", service(ts).URL).Replace(text)
	value, err := json5.Parse(text)
	ts.Check(err)
	data, err := json.Marshal(value)
	ts.Check(err)
	var members map[string]any
	ts.Check(json.Unmarshal(data, &members))
	return members
}

func merge(into, from map[string]any) {
	for name, value := range from {
		old, wasObject := into[name].(map[string]any)
		if members, isObject := value.(map[string]any); isObject && wasObject {
			merge(old, members)
		} else {
			into[name] = value
		}
	}
}

func queueMove(ts *testscript.TestScript, w *words) {
	m := fakemodel.Move{Header: http.Header{}}
	for w.more() {
		switch word := w.next(); word {
		case "say":
			m.Text = append(m.Text, strings.ReplaceAll(w.next(), `\n`, "\n"))
		case "call":
			m.Calls = append(m.Calls, fakemodel.Call{Name: w.next(), Arguments: w.next()})
		case "think":
			m.Thinking = w.next()
		case "usage":
			m.Usage = &fakemodel.Usage{Input: w.number(), CacheRead: w.number(), CacheWrite: w.number(), Output: w.number()}
		case "limit":
			m.End = fakemodel.Limit
		case "cut":
			m.End = fakemodel.Cut
		case "hang":
			m.End = fakemodel.Hang
		case "fail":
			m.Status = w.number()
		case "message":
			m.Message = w.next()
		case "header":
			m.Header.Add(w.next(), w.next())
		case "when":
			m.When = w.next()
		default:
			ts.Fatalf("unknown word %q", word)
		}
	}
	service(ts).Queue(m)
}

func setWindow(ts *testscript.TestScript, w *words) { service(ts).SetWindow(w.number()) }

func unplug(ts *testscript.TestScript, _ *words) { service(ts).Close() }

func sent(ts *testscript.TestScript, w *words) {
	part, requests := w.next(), service(ts).Requests()
	if part == "count" {
		fmt.Fprintln(ts.Stdout(), len(requests))
		return
	}
	n := -1
	if w.more() {
		n = w.number()
	}
	if n < 0 {
		n += len(requests) + 1
	}
	if n < 1 || n > len(requests) {
		ts.Fatalf("no such request: %d were sent", len(requests))
	}
	text, known := partsOf(requests[n-1])[part]
	if !known {
		ts.Fatalf("a request has no part %q", part)
	}
	fmt.Fprint(ts.Stdout(), text)
}

func partsOf(r fakemodel.Request) map[string]string {
	var tools, names, results, header strings.Builder
	for _, tool := range r.Tools {
		fmt.Fprintln(&tools, tool)
		fmt.Fprintln(&names, tool.Name)
	}
	for _, item := range r.Latest() {
		if item.Kind == fakemodel.ToolResult {
			results.WriteString(line(item.Text))
		}
	}
	_ = r.Header.Write(&header) // a builder takes any write
	return map[string]string{
		"system": r.System, "tools": tools.String(), "names": names.String(), "messages": r.Items.String(),
		"latest": r.Latest().String(), "result": results.String(), "all": line(r.System) + tools.String() + r.Items.String(),
		"model": line(r.Model), "header": strings.ReplaceAll(header.String(), "\r", ""), "body": string(r.Body),
	}
}

func line(text string) string { return strings.TrimSuffix(text, "\n") + "\n" }

func await(ts *testscript.TestScript, w *words) {
	ctx, cancel := context.WithTimeout(context.Background(), waitLimit)
	defer cancel()
	ts.Check(service(ts).Await(ctx, w.number()))
}

func exits(ts *testscript.TestScript, w *words) {
	want, program := w.number(), w.next()
	checkExit(ts, ts.Exec(program, w.rest...), want)
	w.rest = nil
}

func checkExit(ts *testscript.TestScript, err error, want int) {
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

func interrupt(ts *testscript.TestScript, w *words) {
	cue, program := w.next(), w.next()
	cmd := exec.Command(program, w.rest...)
	w.rest = nil
	cmd.Dir, cmd.Stderr = ts.MkAbs("."), ts.Stderr()
	for _, name := range []string{"HOME", "PATH", "TZ", "CHELA_NOW", "CHELA_DATABASE_URL", "GOCOVERDIR"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	pipe, err := cmd.StdoutPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	defer time.AfterFunc(waitLimit, func() { _ = cmd.Process.Kill() }).Stop()
	for lines := bufio.NewScanner(io.TeeReader(pipe, ts.Stdout())); lines.Scan(); {
		if strings.Contains(lines.Text(), cue) {
			ts.Check(cmd.Process.Signal(os.Interrupt))
		}
	}
	checkExit(ts, cmd.Wait(), 1)
}

func capture(ts *testscript.TestScript, w *words) {
	name, pattern := w.next(), w.next()
	groups := regexp.MustCompile(pattern).FindStringSubmatch(ts.ReadFile("stdout"))
	if len(groups) < 2 {
		ts.Fatalf("no match for %#q in stdout", pattern)
	}
	ts.Setenv(name, groups[1])
}

func listFiles(ts *testscript.TestScript, w *words) {
	out := ts.Stdout()
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(w.next())), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			fmt.Fprintln(out, path)
		}
		return err
	}))
}

func writeBytes(ts *testscript.TestScript, w *words) {
	path := ts.MkAbs(w.next())
	data, err := strconv.Unquote(`"` + strings.ReplaceAll(w.next(), `"`, `\"`) + `"`)
	ts.Check(err)
	if w.more() {
		data = strings.Repeat(data, w.number())
	}
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	ts.Check(os.WriteFile(path, []byte(data), 0o600))
}

func scrub(ts *testscript.TestScript, w *words) {
	local := strings.NewReplacer(ts.Getenv("WORK"), "$WORK", service(ts).URL, "$MODEL_URL")
	stdout, stderr := local.Replace(ts.ReadFile("stdout")), local.Replace(ts.ReadFile("stderr"))
	for w.more() {
		pattern, err := regexp.Compile("(?m)" + w.next())
		ts.Check(err)
		replacement := w.next()
		stdout, stderr = pattern.ReplaceAllString(stdout, replacement), pattern.ReplaceAllString(stderr, replacement)
	}
	if stdout != "" {
		stdout = line(stdout)
	}
	fmt.Fprint(ts.Stdout(), stdout)
	fmt.Fprint(ts.Stderr(), stderr)
}
