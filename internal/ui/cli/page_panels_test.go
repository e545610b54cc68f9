package cli_test

// Commands for the scripts of the page's views:
//
//	converse SENTENCES...
//	    Holds a turn in the main conversation for each number, with a reply of that many sentences. The cache is always warm.
//	field LABEL VALUE
//	    Sets the page's field whose label starts with LABEL, as for one that has no keys of its own, such as a date.
//	fits
//	    Waits until the page is no wider than the browser.

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["converse"] = converse
	commands["field"] = plain(func(ts *testscript.TestScript, w *words) {
		const set = `[...document.querySelectorAll("input, textarea")].some((field) => field.ariaLabel?.startsWith(%q) && !field.disabled &&
			(field.value = %q, field.dispatchEvent(new Event("input", {bubbles: true}))))`
		awaitOnPage(ts, fmt.Sprintf(set, w.next(), strings.ReplaceAll(w.next(), `\n`, "\n")))
	})
	commands["fits"] = plain(func(ts *testscript.TestScript, _ *words) {
		awaitOnPage(ts, `[document.documentElement, document.querySelector("main")].every((each) => each.scrollWidth <= each.clientWidth)`)
	})
}

func awaitOnPage(ts *testscript.TestScript, expression string) {
	ctx, cancel := context.WithTimeout(ts.Value(browserKey{}).(func() context.Context)(), waitLimit)
	defer cancel()
	ts.Check(browse(ctx, "await", expression))
}

func converse(ts *testscript.TestScript, _ bool, lengths []string) {
	cached := 1500
	for turn, length := range lengths {
		sentences, err := strconv.Atoi(length)
		ts.Check(err)
		reply := strings.Repeat("The beans are doing well. ", sentences)
		commands["model"](ts, false, []string{"say", reply, "usage", "10", strconv.Itoa(cached), "0", "10"})
		ts.Check(ts.Exec("chela", "agent", "-m", fmt.Sprintf("Message %d.", turn+1)))
		cached += len(reply)/4 + 30
	}
}
