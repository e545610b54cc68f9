package cli_test

// A command for scripts that use the page, in headless Chromium; without that, the script is skipped. It waits
// for what it names. The script fails if the page throws an exception or breaks its content policy.
//
//	browser open URL
//	    URL may be the path of a file.
//	browser see TEXT | lacks TEXT
//	    Waits until the page shows the text, or does not.
//	browser click NAME
//	    Clicks the first control whose label or text starts with NAME.
//	browser dblclick NAME
//	    Clicks it twice, as a mouse does.
//	browser choose OPTION
//	    Picks it in whichever list has it.
//	browser type TEXT
//	    Presses keys, from the inside of a Go string: \r is Enter, \t is Tab, ⎋ is Escape, and → ↑ ↓ are arrows.
//	browser eval EXPRESSION
//	    Puts its value on stdout.
//	browser await EXPRESSION
//	    Waits until it is true.
//	browser idle
//	    Waits until the page waits for nothing, such as a turn in the conversation that it shows.
//	browser width PIXELS
//	browser reload
//	    First waits until the page would not ask.
//	browser tab NUMBER
//	    Goes to that tab of the same browser, and opens it if it is new. The first is 1.
//	browser upload FILE
//	    Picks it in the page's field for files.
//	browser shot NAME
//	    Saves a picture of the page in the folder $CHELA_SHOTS, if the test was run with that.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/internal/testutil/testenv"
)

type (
	browserKey struct{}
	tabsKey    struct{}
)

func init() {
	commands["browser"] = plain(useBrowser)
	setups = append(setups, func(env *testscript.Env) error {
		all := &tabs{t: env.T().(testing.TB), number: "1", open: map[string]context.Context{}}
		env.Values[tabsKey{}], env.Values[browserKey{}] = all, all.current
		return nil
	})
}

// tabs are those of a script's browser, which starts when it is first used.
type tabs struct {
	t      testing.TB
	number string
	open   map[string]context.Context
}

func (all *tabs) current() context.Context {
	if all.open["1"] == nil {
		all.open["1"] = startBrowser(all.t)
	}
	if all.open[all.number] == nil {
		all.open[all.number] = openTab(all.open["1"], all.t)
	}
	return all.open[all.number]
}

// startBrowser returns a tab of a browser with an empty profile, which ends with the test.
func startBrowser(t testing.TB) context.Context {
	testenv.Need(t, "chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("lang", "en-US"), chromedp.WSURLReadTimeout(waitLimit))
	browser, quit := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(quit)
	return openTab(browser, t)
}

// openTab returns a new tab of a browser, in which an error fails the test.
func openTab(browser context.Context, t testing.TB) context.Context {
	tab, closeTab := chromedp.NewContext(browser)
	var watching sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		watching.Wait()
	})
	messages := chromedp.Console(tab)
	watching.Go(func() {
		for m, err := range messages {
			// A refusal by the gateway, or its absence, is logged too, and is the script's to judge.
			expected := strings.HasPrefix(m.Text, "Failed to load resource") && strings.HasPrefix(m.URL, "http://127.0.0.1:")
			if err == nil && !expected && (m.Type == "error" || m.Type == chromedp.ConsoleException) {
				t.Errorf("the page logged: %v", m)
			}
		}
	})
	return tab
}

// clickControl finds and clicks in one step, since the page may redraw between two. As for a mouse, nothing may cover the control.
// It waits for one that would ignore the click, as a button does until its last request has been answered.
const clickControl = `(name, clicks = 1) => {
	const named = (e) => (e.ariaLabel ?? e.innerText).startsWith(name) && e.checkVisibility() && !e.matches(":disabled");
	const control = [...document.querySelectorAll("a, button, summary, input, textarea")].find(named);
	control?.scrollIntoView({block: "nearest"});
	const box = control?.getBoundingClientRect();
	if (!box || control.ariaDisabled || !control.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) return false;
	control.focus();
	for (let detail = 1; detail <= clicks; detail++) control.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, detail}));
	return true;
}`

const chooseOption = `label => {
	const option = [...document.querySelectorAll("option")].find((each) => each.label === label);
	return option && (option.selected = true) && option.closest("select").dispatchEvent(new Event("change"));
}`

// act runs a function that works a control, and waits until the page has followed any new address that came of it.
// The browser tells a page of that in a later task, which the script's next step could otherwise overtake.
func act(ctx context.Context, function, argument string) error {
	_, err := until[bool](ctx, `argument => {
		const before = location.hash;
		return (`+function+`)(argument) &&
			(location.hash === before || new Promise((done) => addEventListener("hashchange", () => done(true), {once: true})));
	}`, argument)
	return err
}

func useBrowser(ts *testscript.TestScript, w *words) {
	all := ts.Value(tabsKey{}).(*tabs)
	verb, argument := w.next(), ""
	if verb != "idle" && verb != "reload" {
		argument = w.next()
	}
	switch verb {
	case "tab":
		all.number = argument
	case "upload":
		argument = ts.MkAbs(argument)
	}
	tab := all.current()
	ctx, cancel := context.WithTimeout(tab, waitLimit)
	defer cancel()
	if verb == "eval" {
		value, err := chromedp.Run(ctx, chromedp.Evaluate[any](argument))
		ts.Check(err)
		fmt.Fprintln(ts.Stdout(), value)
	} else if err := browse(ctx, verb, argument); err != nil {
		last, cancel := context.WithTimeout(tab, waitLimit/10) // A page with a dialog open does not answer.
		defer cancel()
		shown, _ := chromedp.Run(last, chromedp.Evaluate[string]("document.body.innerText"))
		ts.Fatalf("%v; the page shows:\n%s", err, shown)
	}
}

func browse(ctx context.Context, verb, argument string) error {
	switch verb {
	case "open":
		if filepath.IsAbs(argument) {
			argument = "file://" + argument
		}
		return chromedp.Do(ctx, chromedp.Navigate("about:blank"), chromedp.Navigate(argument))
	case "see", "lacks":
		_, err := until[bool](ctx, fmt.Sprintf(`text => document.body?.innerText.includes(text) === %t`, verb == "see"), argument)
		return err
	case "await":
		_, err := until[bool](ctx, "() => Boolean("+argument+")", "")
		return err
	case "click":
		return act(ctx, clickControl, argument)
	case "dblclick":
		return act(ctx, "name => ("+clickControl+")(name, 2)", argument)
	case "reload":
		if err := browse(ctx, "await", `dispatchEvent(new Event("beforeunload", {cancelable: true}))`); err != nil {
			return err
		}
		return chromedp.Do(ctx, chromedp.Reload())
	case "tab":
		_, err := chromedp.Call(ctx, page.BringToFront, cdp.Empty{})
		return err
	case "upload":
		return chromedp.Do(ctx, chromedp.SetUploadFiles("input[type=file]", []string{argument}))
	case "shot":
		return saveShot(ctx, argument)
	case "idle":
		return browse(ctx, "await", `!document.querySelector("[aria-busy]")`)
	case "choose":
		return act(ctx, chooseOption, argument)
	case "type":
		keys, err := strconv.Unquote(`"` + argument + `"`)
		if err != nil {
			return err
		}
		return pressKeys(ctx, strings.NewReplacer("→", kb.ArrowRight, "↑", kb.ArrowUp, "↓", kb.ArrowDown, "⎋", kb.Escape).Replace(keys))
	case "width":
		width, err := strconv.ParseInt(argument, 10, 64)
		if err != nil {
			return err
		}
		return chromedp.Do(ctx, chromedp.EmulateViewport(width, 800))
	}
	return fmt.Errorf("unknown word %q", verb)
}

// pressKeys types as a keyboard does, on which a key whose press the page has taken writes no character.
func pressKeys(ctx context.Context, keys string) error {
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := *events[0], *events[len(events)-1]
		if len(events) == 3 {
			down.Text = events[1].Text
		}
		for _, event := range []input.DispatchKeyEventParams{down, up} {
			if _, err := chromedp.Call(ctx, input.DispatchKeyEvent, event); err != nil {
				return err
			}
		}
	}
	return nil
}

func saveShot(ctx context.Context, name string) error {
	dir := os.Getenv("CHELA_SHOTS")
	if dir == "" {
		return nil
	}
	picture, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o600)
}

// until returns a function's first result that is not false, also if it throws or the page is replaced meanwhile.
// It does not look at a view that awaits new figures, where a check would pass on the old ones.
func until[T any](ctx context.Context, function, argument string) (result T, err error) {
	script := fmt.Sprintf(`(async () => {
		for (;;) {
			const result = !document.querySelector(".view > [aria-busy]") && (%s)(%q);
			if (result) return result;
			await new Promise((done) => setTimeout(done, 10));
		}
	})()`, function, argument)
	for err = context.Canceled; err != nil && ctx.Err() == nil; {
		result, err = chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	}
	return result, err
}
