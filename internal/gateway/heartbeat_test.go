package gateway_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chela-agent/chela/internal/base/tokenizer"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// beating returns a household with a task in HEARTBEAT.md, whose first interval has just begun.
func beating(t *testing.T, heartbeat string) *household {
	t.Parallel()
	h := newHousehold(t, `agents: {defaults: {userTimezone: "UTC", model: "test/main", heartbeat: {`+heartbeat+`}}}`)
	h.write("workspace/HEARTBEAT.md", "- Check the oven.")
	h.write("workspace/MEMORY.md", "Secret memory.")
	h.pass(0)
	return h
}

// pass moves the clock, and has schedules fired by several at once, as gateways on one database would.
func (h *household) pass(d time.Duration) {
	h.elapsed.Add(int64(d))
	var firing sync.WaitGroup
	for range 3 {
		firing.Go(func() { h.gateway.FireDue(h.Context()) })
	}
	firing.Wait()
}

// settle waits until nothing is owed, and fails if the model is asked or a chat gets anything meanwhile.
func (h *household) settle() {
	h.Helper()
	for late := time.After(time.Minute); ; {
		turns, deliveries, err := h.gateway.Runtime.Store.Mailboxes().Owed(h.Context())
		if h.must(err); len(turns)+len(deliveries)+len(h.chat.sent) == 0 {
			return
		}
		select {
		case q := <-h.requests:
			h.Fatalf("the model was asked %q", q.last())
		case out := <-h.chat.sent:
			h.Fatalf("chat %s got %q", out.Chat.ID, out.Text)
		case <-late:
			h.Fatalf("still owed: %v %v", turns, deliveries)
		case <-time.After(time.Millisecond):
		}
	}
}

// quietAfter requires one beat after exactly so long.
func (h *household) quietAfter(d time.Duration) question {
	h.Helper()
	h.pass(d - time.Second)
	h.settle()
	h.pass(time.Second)
	q := h.asked("HEARTBEAT_OK")
	q.say("HEARTBEAT_OK")
	h.settle()
	return q
}

func (q question) files() (names []string) {
	for _, found := range regexp.MustCompile(`<chela:file name="(.*?)"`).FindAllStringSubmatch(q.System, -1) {
		names = append(names, found[1])
	}
	return names
}

func (q question) history() (all string) {
	for _, m := range q.Messages {
		all += fmt.Sprintf("%s: %s\n", m.Role, m.Text)
	}
	return all
}

func TestAQuietBeatIsLight(t *testing.T) {
	h := beating(t, "")
	for i := range 40 {
		h.write(fmt.Sprintf("workspace/skills/s%d/SKILL.md", i),
			fmt.Sprintf("---\nname: s%d\ndescription: %s\n---", i, strings.Repeat("Does a thing. ", 10)))
	}
	h.write("workspace/SOUL.md", "Calm.")
	h.exchange()
	h.settle()
	q := h.quietAfter(30 * time.Minute)
	size := window.Size(q.Request, tokenizer.Count) - tokenizer.Count("Be brief. Calm. - Check the oven.")
	t.Logf("%d tokens beyond the files", size)
	if size >= 1500 || len(q.Messages) != 1 || !slices.Equal(q.files(), []string{"AGENTS.md", "SOUL.md", "HEARTBEAT.md"}) {
		t.Errorf("%d tokens beyond the files, in:\n%s\n%s", size, q.System, q.history())
	}
	h.send(1, 1, "Anything?")
	if q := h.asked("Anything?"); len(q.Messages) != 3 || !strings.Contains(q.System, "## Heartbeats") {
		t.Errorf("the conversation has:\n%s\n%s", q.System, q.history())
	}
}

func TestBeat200IsTheSizeOfBeat1(t *testing.T) {
	h := beating(t, `every: "10s"`)
	var sizes []int
	for range 200 {
		h.pass(10 * time.Second)
		h.asked("HEARTBEAT_OK").answer <- move{Message: llm.Message{
			Text: strings.Repeat("Let me look. ", 50), Calls: []llm.ToolCall{{ID: "1", Name: "read", Arguments: `{"path":"AGENTS.md"}`}},
		}}
		q := h.asked("Be brief.")
		sizes = append(sizes, window.Size(q.Request, func(text string) int { return len(text) }))
		q.say("**HEARTBEAT_OK**")
		h.settle()
	}
	db := h.gateway.Runtime.Store
	c, err := db.Load(t.Context(), policy.HeartbeatKey("main"), "", false)
	h.must(err)
	calls, err := db.Calls().Latest(t.Context(), c, 1000)
	h.must(err)
	written, err := db.Sessions().List(t.Context(), c, true)
	h.must(err)
	calls = slices.DeleteFunc(calls, func(call store.Call) bool { return call.Purpose != store.Heartbeat })
	if len(slices.Compact(sizes)) != 1 || len(calls) != 400 || len(written) != 0 {
		t.Errorf("sizes %v, %d calls marked as heartbeats, transcripts %v", sizes, len(calls), written)
	}
}

func TestNoTaskNoModelCall(t *testing.T) {
	h := beating(t, "")
	for _, text := range []string{
		"", "# Regular checks\n\n<!-- One task a line.\nWith none, nothing. -->\n", "\ufeff## Tasks\r\n- \r\n* [ ]\r\n- [x] \r\n1.\r\n",
		"---\ntitle: \"HEARTBEAT.md\"\nread_when:\n  - Starting\n---\n\n```markdown\n# Keep this empty.\n```\n***\n",
		"\xff\xfe#\x00 \x00A\x00",
	} {
		h.write("workspace/HEARTBEAT.md", text)
		h.pass(time.Hour)
		h.settle()
	}
	h.must(os.Remove(h.path("workspace/HEARTBEAT.md")))
	h.pass(time.Hour)
	h.settle()
	for _, text := range []string{"- [ ] 郵便", "#urgent", "<!-- a --> Mail <!-- b -->", "---\nCheck: the mail.\n", "```\ndf\n```"} {
		h.write("workspace/HEARTBEAT.md", text)
		h.quietAfter(30 * time.Minute)
	}
}

func TestAnAlertCanBeAnswered(t *testing.T) {
	h := beating(t, `every: 5, ackMaxChars: 10, prompt: "Look around.", model: "test/small"`)
	h.pass(5 * time.Minute)
	h.asked("Look around.").say("Ten chars. HEARTBEAT_OK")
	h.settle()
	h.pass(5 * time.Minute)
	q := h.asked("Look around.")
	q.say("HEARTBEAT_OK The oven is on.")
	if out := h.gets(1, "oven"); out.Text != "The oven is on." || !strings.Contains(q.System, "model=test/small") {
		t.Errorf("the owner, who has not written yet, got %q from:\n%s", out.Text, q.System)
	}

	h.send(1, 1, "Turn it off.")
	q = h.asked("Turn it off.")
	want := "on Mon 2027-01-11 at 07:10.</chela:heartbeat>\nassistant: The oven is on.\nuser: "
	if !strings.Contains(strings.ReplaceAll(q.history(), "\n<", "<"), want) {
		t.Errorf("the conversation has:\n%s", q.history())
	}
	q.say("NO_REPLY")
	h.settle()
	if next := h.quietAfter(5 * time.Minute); !strings.Contains(next.last(), `5 minutes ago, need not be repeated: "The oven is on."`) {
		t.Errorf("the next beat got %q", next.last())
	}
}

func TestTargetNoneOnlyTellsTheConversation(t *testing.T) {
	h := beating(t, `target: "none"`)
	h.pass(30 * time.Minute)
	h.asked("HEARTBEAT_OK").say("The oven is on.")
	h.settle()
	h.send(1, 1, "News?")
	if q := h.asked("News?"); !strings.Contains(q.history(), "The oven is on.") {
		t.Errorf("the conversation has:\n%s", q.history())
	}
}

func TestABeatForASharedChatIsShared(t *testing.T) {
	for _, chat := range []int{-5, 2} {
		t.Run(fmt.Sprint(chat), func(t *testing.T) {
			h := beating(t, fmt.Sprint(`target: "telegram", to: `, chat))
			h.pass(30 * time.Minute)
			h.asked("HEARTBEAT_OK").call("read", `{"path":"USER.md"}`)
			q := h.asked("Error")
			if strings.Contains(q.System+q.history(), "Secret") || strings.Contains(q.System, "memory_search") {
				t.Errorf("the beat saw:\n%s\n%s", q.System, q.history())
			}
			q.say("The oven is on.")
			h.gets(chat, "The oven is on.")
			h.send(chat, 2, "@bot Which?")
			h.asked("Which?").call("session_status", "{}")
			if q := h.asked(""); !strings.Contains(q.history(), "The oven is on.") {
				t.Errorf("the chat's conversation has:\n%s", q.history())
			}
		})
	}
}

func TestFailingBeatsBackOffAndTellTheOwnerOnce(t *testing.T) {
	h := beating(t, `target: "telegram", to: "-5"`)
	expired := move{err: &llm.Error{Kind: llm.Denied, Message: "the key has expired"}}
	for i, wait := range []time.Duration{30 * time.Minute, time.Hour, 2 * time.Hour, 4 * time.Hour, 4 * time.Hour} {
		h.pass(wait - time.Second)
		h.settle()
		h.pass(time.Second)
		if h.asked("HEARTBEAT_OK").answer <- expired; i == 0 {
			h.gets(1, "the key has expired")
		}
		h.settle()
		if i == 1 {
			h.stop()
			h.start()
		}
	}
	h.quietAfter(4 * time.Hour)
	h.pass(30 * time.Minute)
	h.asked("HEARTBEAT_OK").answer <- expired
	h.gets(1, "A heartbeat failed")
}

func TestATargetThatIsNoChatCostsNoCall(t *testing.T) {
	h := beating(t, `target: "whatsapp", to: "+15550100"`)
	h.pass(30 * time.Minute)
	h.gets(1, `no chat to send to on "whatsapp"`)
	h.settle()
}

func TestBeatsKeepToTheClock(t *testing.T) {
	h := beating(t, `every: "1h", activeHours: {start: "22:00", end: "04:00", timezone: "America/New_York"}`)
	h.quietAfter(time.Hour) // 03:00 there
	h.quietAfter(19 * time.Hour)
	h.quietAfter(time.Hour)

	h.stop()
	h.elapsed.Add(int64(30 * 24 * time.Hour))
	h.start()
	h.asked("HEARTBEAT_OK").say("HEARTBEAT_OK")
	h.settle()
	h.quietAfter(time.Hour)

	h.pass(-10 * 24 * time.Hour)
	h.quietAfter(time.Hour)
}

func TestABeatGivesWay(t *testing.T) {
	h := beating(t, "")
	h.send(1, 1, "Think hard.")
	busy := h.asked("Think hard.")
	h.pass(30 * time.Minute)
	for late := time.After(time.Minute); ; {
		waits, err := h.gateway.Runtime.Store.Mailboxes().HasWork(t.Context(), store.Inbox, policy.HeartbeatKey("main"))
		if h.must(err); !waits {
			break
		}
		select {
		case <-h.requests:
			t.Fatal("a beat ran while the conversation was busy")
		case <-late:
			t.Fatal("the beat still waits")
		case <-time.After(time.Millisecond):
		}
	}
	busy.say("NO_REPLY")
	h.settle()
	h.quietAfter(time.Minute)

	h.pass(30 * time.Minute)
	slow := h.asked("HEARTBEAT_OK")
	h.exchange()
	h.pass(30 * time.Minute)
	slow.say("HEARTBEAT_OK")
	h.settle()

	h.pass(30 * time.Minute)
	h.asked("HEARTBEAT_OK").call("write", `{"path":"once.md","content":"x"}`)
	h.asked("Wrote")
	h.stop()
	h.start()
	h.settle()
}

func TestOnlyAgentsWithABlockHaveHeartbeats(t *testing.T) {
	t.Parallel()
	h := newHousehold(t, `agents: {defaults: {model: "test/main", heartbeat: {every: "2h", prompt: "Inherited."}},
		list: [{id: "main"}, {id: "ops", heartbeat: {every: "1h"}}, {id: "broken", heartbeat: {every: "soon"}}]}`)
	h.write("workspace/HEARTBEAT.md", "Main's task.")
	h.write("workspace-ops/HEARTBEAT.md", "Ops' task.")
	h.pass(0)
	h.quietAfter(time.Hour)
	h.pass(time.Hour)
	h.asked("Inherited.").say("The disk is full.")
	h.gets(1, "The disk is full.")
	h.send(1, 1, "Which?")
	if q := h.asked("Which?"); strings.Contains(q.System, "## Heartbeats") || !strings.Contains(q.history(), "The disk is full.") {
		t.Errorf("the agent that the chat is bound to has:\n%s\n%s", q.System, q.history())
	}
}
