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
//	browser choose OPTION
//	    Picks it in whichever list has it.
//	browser type TEXT
//	    Presses keys, from the inside of a Go string: \r is Enter, \t is Tab, and → the arrow.
//	browser eval EXPRESSION
//	    Puts its value on stdout.
//	browser await EXPRESSION
//	    Waits until it is true.
//	browser idle
//	    Waits until no turn of the page's is under way.
//	browser width PIXELS

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/internal/testutil/testenv"
)

type browserKey struct{}

func init() {
	commands["browser"] = plain(useBrowser)
	setups = append(setups, func(env *testscript.Env) error {
		var tab context.Context
		env.Values[browserKey{}] = func() context.Context {
			if tab == nil {
				tab = startBrowser(env.T().(testing.TB))
			}
			return tab
		}
		return nil
	})
}

// startBrowser returns a tab of a browser with an empty profile, which ends with the test.
func startBrowser(t testing.TB) context.Context {
	testenv.Need(t, "chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("lang", "en-US"), chromedp.WSURLReadTimeout(patience))
	browser, quit := chromedp.NewExecAllocator(context.Background(), options...)
	tab, closeTab := chromedp.NewContext(browser)
	var watching sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		quit()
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
const clickControl = `name => {
	const named = (e) => (e.ariaLabel ?? e.innerText).startsWith(name) && e.checkVisibility() && !e.disabled;
	const control = [...document.querySelectorAll("a, button, summary, input, textarea")].find(named);
	control?.scrollIntoView({block: "nearest"});
	const box = control?.getBoundingClientRect();
	if (!box || !control.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) return false;
	control.focus();
	control.click();
	return true;
}`

const chooseOption = `label => {
	const option = [...document.querySelectorAll("option")].find((each) => each.label === label);
	return option && (option.selected = true) && option.closest("select").dispatchEvent(new Event("change"));
}`

func useBrowser(ts *testscript.TestScript, w *words) {
	tab := ts.Value(browserKey{}).(func() context.Context)()
	ctx, cancel := context.WithTimeout(tab, patience)
	defer cancel()
	verb, argument := w.next(), ""
	if verb != "idle" {
		argument = w.next()
	}
	if verb == "eval" {
		value, err := chromedp.Run(ctx, chromedp.Evaluate[any](argument))
		ts.Check(err)
		fmt.Fprintln(ts.Stdout(), value)
	} else if err := browse(ctx, verb, argument); err != nil {
		shown, _ := chromedp.Run(tab, chromedp.Evaluate[string]("document.body.innerText"))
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
		_, err := until[bool](ctx, clickControl, argument)
		return err
	case "idle":
		return browse(ctx, "await", `!document.querySelector("[aria-busy]")`)
	case "choose":
		_, err := until[bool](ctx, chooseOption, argument)
		return err
	case "type":
		keys, err := strconv.Unquote(`"` + argument + `"`)
		if err != nil {
			return err
		}
		return chromedp.Do(ctx, chromedp.KeyEvent(strings.ReplaceAll(keys, "→", kb.ArrowRight)))
	case "width":
		width, err := strconv.ParseInt(argument, 10, 64)
		if err != nil {
			return err
		}
		return chromedp.Do(ctx, chromedp.EmulateViewport(width, 800))
	}
	return fmt.Errorf("unknown word %q", verb)
}

// until returns a function's first result that is not false, also if the page is replaced meanwhile.
// It does not look at a view that awaits new figures, where a check would pass on the old ones.
func until[T any](ctx context.Context, function, argument string) (result T, err error) {
	script := fmt.Sprintf(`new Promise((done) => {
		const look = () => {
			const result = !document.querySelector(".view > [aria-busy]") && (%s)(%q);
			result ? done(result) : setTimeout(look, 10);
		};
		look();
	})`, function, argument)
	for err = context.Canceled; err != nil && ctx.Err() == nil; {
		result, err = chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	}
	return result, err
}
