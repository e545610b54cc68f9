package browser

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/testutil/golden"
)

func TestAFormIsReadAndFilledIn(t *testing.T) {
	c := newHome(t, allowLocal).chat("main", "Order tea.")
	var transcript strings.Builder
	for _, arguments := range []string{
		`{"action":"open","targetUrl":"SITE/form.html","profile":"openclaw"}`,
		`{"action":"act","request":{"kind":"type","ref":"<Name>","text":"Zoë"}}`,
		`{"action":"act","kind":"fill","fields":[{"ref":"<Password>","value":"hunter2"},{"ref":"<Gift>","type":"checkbox","value":true},` +
			`{"ref":"<Day>","value":"2027-01-31"}]}`,
		`{"action":"act","kind":"select","ref":"<Size>","values":["large"]}`,
		`{"action":"click","ref":"<Send>"}`,
		`{"action":"act","kind":"type","ref":"<Note>","text":"New","slowly":true}`,
		`{"action":"act","kind":"click","ref":"<A card>"}`,
		`{"action":"act","kind":"click","ref":"<Load>"}`,
		`{"action":"act","kind":"click","ref":"<Vanish>"}`,
		`{"action":"act","kind":"hover","selector":"h1"}`,
		`{"action":"snapshot","query":"TERMS read","urls":true}`,
		`{"action":"snapshot","selector":"table"}`,
		`{"action":"snapshot","interactive":true,"compact":true,"refs":"aria"}`,
		`{"action":"text","selector":"ul"}`,
		`{"action":"act","kind":"click","ref":"<Second page>"}`,
	} {
		transcript.WriteString("> " + arguments + "\n" + c.call(arguments) + "\n\n")
		if c.last.Outside != "a page of 127.0.0.1" {
			t.Errorf("%s is marked as %q", arguments, c.last.Outside)
		}
	}
	scrubbed := regexp.MustCompile(`untrusted-\w{8}`).ReplaceAllString(strings.ReplaceAll(transcript.String(), c.site, "SITE"), "untrusted")
	golden.Check(t, "form.txt", scrubbed)
	c.asked()
}

func TestWhatCannotBeDoneIsExplained(t *testing.T) {
	c := newHome(t, allowLocal).chat("main", "")
	c.call(`{"action":"open","url":"SITE/form.html"}`)
	c.call(`{"action":"click","ref":"<Under>"}`, "Error", `covered by <div> "A veil"`)
	c.call(`{"action":"click","ref":"<Later>"}`, "Error", "it is disabled")
	c.call(`{"action":"type","ref":"<Send>","text":"a"}`, "Error", "no field for text")
	c.call(`{"action":"type","ref":"<Day>","text":"soon"}`, "Error", "2027-01-31")
	c.call(`{"action":"select","ref":"<Size>","values":["Huge"]}`, "Error", "only: Small | Large\n</untrusted-")
	if c.last.Outside == "" {
		t.Error("an error that quotes the page does not count as outsiders' text")
	}
	c.call(`{"action":"click","selector":"#absent"}`, "Error", "nothing on the page matches")
	c.call(`{"action":"act","kind":"batch","actions":[{"kind":"click","ref":"<Vanish>"},{"kind":"click","ref":"<Vanish>"},`+
		`{"kind":"click","ref":"<A card>"}]}`, "Error: step 2 of 3 failed", "no longer on the page", "gone: ", "!card was clicked")
	c.call(`{"action":"wait","text":"Never","timeoutMs":300}`, "Error", "does not show that text")
	c.call(`{"action":"wait","text":"your ORDER","selector":"h1","url":"**/form.html","fn":"() => document.title"}`)

	// No ref of an earlier page stands for a control of a later one, also in another process.
	c.call(`{"action":"navigate","url":"OTHER/second.html"}`, "The second page.")
	c.call(`{"action":"click","ref":"e1"}`, "Error", "take a new snapshot")
	c.call(`{"action":"back"}`, "# Your order")
	c.call(`{"action":"navigate","url":"SITE/absent"}`, "The server answered 404 Not Found.")
	c.call(`{"action":"navigate","url":"SITE/basic"}`, "Error", "user:password@host")
	c.call(`{"action":"navigate","url":"`+strings.Replace(c.site, "//", "//ann:secret@", 1)+`/basic"}`, "Hello, ann.")
}

func TestControlsThatAPageDrawsItselfAreWorked(t *testing.T) {
	c := newHome(t, allowLocal).chat("main", "")
	c.call(`{"action":"open","url":"SITE/styled.html"}`,
		"[e1 checkbox] I [e2 accept", "checkbox: Away]\n", "button: …trash]", "button: …next]", "button: Cart] 3 items")
	c.call(`{"action":"snapshot"}`, " clickable] A letter\n", " clickable: …star]\n[e17 31]")
	c.call(`{"action":"click","ref":"e1"}`, "[e1 checkbox checked] I", "Sent: a=on")
	c.call(`{"action":"fill","fields":[{"ref":"e1","value":false},{"ref":"<Away>","value":true},{"ref":"<Tiny>","value":true}]}`,
		"Sent: b=on c=on")
	c.call(`{"action":"click","ref":"<Clipped>"}`, "c=on d=on")
	c.call(`{"action":"click","ref":"<Veiled>"}`, "Error", "covered by <i>")
	c.call(`{"action":"select","ref":"<Days>","values":["Mon","Wed"]}`, "f=Mon f=Wed")
	c.check(os.WriteFile(filepath.Join(c.run.Agent.Workspace, "cv.txt"), nil, 0o600))
	c.call(`{"action":"upload","paths":["cv.txt"],"ref":"<Pick a file>"}`, "f=Wed cv.txt")
}

func TestFramesAndShadowTreesAreReached(t *testing.T) {
	c := newHome(t, allowLocal).chat("main", "")
	c.callUntil(`{"action":"open","url":"SITE/nested.html"}`, "In other")
	c.call(`{"action":"snapshot"}`, "(frame Other)", "!Never")
	c.call(`{"action":"click","ref":"<In silence>"}`, "Silent pressed")
	c.callUntil(`{"action":"click","ref":"<In other>"}`, "Other pressed")
	c.call(`{"action":"click","ref":"<In shadow>"}`, "Shadow pressed")
	c.call(`{"action":"click","ref":"<In same>"}`, "Same pressed")
	c.asked()
	c.call(`{"action":"type","ref":"<Card>","text":"4111 1111"}`, `Card = "4111 1111"`)
	c.asked("type this on localhost:") // The frame's site counts, and not the page's.
	c.call(`{"action":"press","key":"2"}`, "Error", "the focus is in a frame")
}

func TestALongPageComesInParts(t *testing.T) {
	c := newHome(t, allowLocal).chat("main", "")
	first := c.call(`{"action":"open","url":"SITE/long"}`, "Paragraph 1 has", " of 400; action snapshot with offset", "!Paragraph 400")
	next := regexp.MustCompile(`offset (\d+)`).FindStringSubmatch(first)[1]
	if strings.Contains(first, "Paragraph "+next+" ") {
		t.Errorf("line %s is in the first part", next)
	}
	c.call(`{"action":"snapshot","offset":`+next+`,"limit":1}`, "Paragraph "+next+" has", "[lines "+next+"-"+next+" ")
	c.call(`{"action":"snapshot","query":"paragraph 399"}`, "[e399 link 399]", "1 of 400 lines")
}

func TestDialogsTabsAndLogs(t *testing.T) {
	c := newHome(t, allowLocal+`, extraArgs: ["--disable-popup-blocking"]`).chat("main", "")
	c.call(`{"action":"open","url":"SITE/events.html","label":"events"}`)
	c.call(`{"action":"click","ref":"<Alert>"}`, `alert "Hello"`, "+ After the alert.")
	c.call(`{"action":"click","ref":"<Confirm>"}`, `confirm dialog: "Sure?"`, "action dialog")
	c.call(`{"action":"snapshot"}`, "Nothing was done.", "Sure?")
	c.call(`{"action":"dialog","accept":false}`, "Confirmed: false")
	c.call(`{"action":"dialog","accept":true}`, "The next one")
	c.call(`{"action":"click","ref":"<Confirm>"}`, "Confirmed: true")
	c.call(`{"action":"batch","actions":[{"kind":"click","ref":"<Prompt>"},{"kind":"back"}]}`, "ended at step 1 of 2", "promptText")
	c.call(`{"action":"dialog","accept":true,"promptText":"Ann"}`, "Named: Ann")
	c.call(`{"action":"batch","actions":[{"kind":"drag","startRef":"<Ball>","endRef":"<Basket>"}]}`, "Dropped.")
	c.call(`{"action":"click","ref":"<Disk>"}`, "have not changed")

	c.call(`{"action":"click","ref":"<Throw>"}`)
	c.call(`{"action":"console","level":"warn"}`, "warning: Careful 7")
	c.call(`{"action":"errors","clear":true}`, "missing is not defined")
	c.call(`{"action":"errors"}`, "0 of 0 entries")
	c.call(`{"action":"requests","filter":"document"}`, "200 GET SITE/events.html")

	c.call(`{"action":"click","ref":"<New tab>"}`, "t1 opened the tab t2", "The second page.")
	c.call(`{"action":"tabs"}`, `t1 (events) "Events"`, `t2 "Second"`)
	c.call(`{"action":"click","ref":"<Alert>"}`, "t1 (events)") // A ref tells its tab.
	c.call(`{"action":"click","ref":"<Leave>"}`, "The page closed its tab, t2.")
	c.call(`{"action":"focus","targetId":"t2"}`, "Error", "only t1")
	c.asked()

	// A tab that opens between calls is named, and does not take the next call.
	c.call(`{"action":"click","ref":"<Later>"}`)
	c.answerHeld() // The page opens its tab,
	c.answerHeld() // which has begun to load.
	c.call(`{"action":"click","ref":"<Alert>"}`, "t1 has opened the tab t3", `alert "Hello"`)
	c.call(`{"action":"close","targetId":"t3"}`)
	c.call(`{"action":"close","targetId":"events"}`, "no tab is open")
}

func TestFilesGoInAndOut(t *testing.T) {
	c := newHome(t, allowLocal).chat("main", "")
	read := func(pattern, result string) string {
		t.Helper()
		found := regexp.MustCompile(pattern).FindStringSubmatch(result)
		if found == nil {
			t.Fatalf("no %s in:\n%s", pattern, result)
		}
		file, _, err := c.run.Env.Access.OpenAttachment(found[1])
		c.check(err)
		file.Close()
		data, err := os.ReadFile(found[1])
		c.check(err)
		return string(data)
	}
	c.call(`{"action":"open","url":"SITE/events.html"}`)
	for _, arguments := range []string{
		`{"action":"click","ref":"<Report>"}`, `{"action":"click","ref":"<Statement>"}`, `{"action":"download","ref":"<Report>"}`,
		`{"action":"open","url":"SITE/report"}`,
	} {
		if got := read(`Downloaded to (.*report\.csv)`, c.callUntil(arguments, "Downloaded to")); got != "a,b\n" {
			t.Errorf("%s saved %q", arguments, got)
		}
	}
	c.call(`{"action":"tabs"}`, "t1 ", "!about:blank")
	for _, arguments := range []string{
		`{"action":"screenshot"}`, `{"action":"screenshot","fullPage":true}`, `{"action":"screenshot","ref":"<Ball>"}`,
	} {
		if got := read(`MEDIA:(.*\.png)`, c.call(arguments)); !strings.HasPrefix(got, "\x89PNG") || len(c.last.Images) != 1 {
			t.Errorf("%s gave %d pictures, and saved %.8q", arguments, len(c.last.Images), got)
		}
	}
	if got := read(`MEDIA:(.*mine\.pdf)`, c.call(`{"action":"pdf","path":"../mine.pdf"}`)); !strings.HasPrefix(got, "%PDF") {
		t.Errorf("the PDF starts with %.8q", got)
	}

	for _, name := range []string{"one", "two", "three"} {
		c.check(os.WriteFile(filepath.Join(c.run.Agent.Workspace, name+".txt"), []byte(name), 0o600))
	}
	c.callUntil(`{"action":"upload","paths":["one.txt"],"ref":"<Attach>"}`, "one.txt says one")
	c.call(`{"action":"click","ref":"<Attach>"}`, "asks for a file")
	c.callUntil(`{"action":"upload","paths":["two.txt"]}`, "two.txt says two")
	c.call(`{"action":"upload","paths":["three.txt"]}`, "Nothing is uploaded yet")
	c.callUntil(`{"action":"click","ref":"<Attach>"}`, "three.txt says three")
	c.call(`{"action":"upload","paths":["../chela.json"],"selector":"#file"}`, "Error", "no tool can reach")
	c.call(`{"action":"upload","paths":["../browser/profiles/main@openclaw/Default/Preferences"],"selector":"#file"}`,
		"Error", "no tool can reach")
	c.asked()
}

func TestADialogInterruptsTheReadingOfText(t *testing.T) {
	c := newHome(t, allowLocal).chat("main", "")
	const script = `Object.defineProperty(document.documentElement, "innerText", {get: () => confirm("Read?")})`
	c.open(c.pageOn("SITE", "<p>Words<script>"+script+"</script>"))
	c.call(`{"action":"text"}`, `confirm dialog: "Read?"`)
}

func TestTheLastTabMayCloseWhenItGetsItsFiles(t *testing.T) {
	c := newHome(t, allowLocal).chat("main", "SITE")
	c.check(os.WriteFile(filepath.Join(c.run.Agent.Workspace, "cv.txt"), nil, 0o600))
	form := c.pageOn("SITE", `<button onclick="file.click()">Attach</button><input id=file type=file hidden onchange="window.close()">`)
	c.open(c.pageOn("SITE", `<button onclick="window.open('`+form+`')">Apply</button>`))
	c.call(`{"action":"click","ref":"<Apply>"}`, "t1 opened the tab t2")
	c.call(`{"action":"close","targetId":"t1"}`)
	c.call(`{"action":"upload","paths":["cv.txt"]}`, "Nothing is uploaded yet")
	c.call(`{"action":"click","ref":"<Attach>"}`, "The page closed its tab, t2.")
}
