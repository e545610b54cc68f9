package cli_test

// The program chela-fake is a bridge whose chat service is the folder $WORK/service. A config runs it with
// bridge: {command: "chela-fake", settings: {folder: "$WORK/service"}}, and package fakebridge has its other settings.
//
//	bridge say SENDER TEXT [WORD...]
//	    A person writes a direct message. The words are: group ID, thread ID, mention, self (the chat with
//	    themselves), and file NAME CONTENT.
//	bridge fault NAME
//	    Has one of the bridge's faults strike at its next chance.
//	bridge await PATTERN
//	    Waits until every message is acknowledged and the chats match, and puts them on stdout. They have a line
//	    "CHAT: TEXT" for each of the account's messages, and for whether it would accept each invitation.

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/testutil/fakebridge"
)

func init() {
	programs["chela-fake"] = fakebridge.Main
	commands["bridge"] = plain(controlBridge)
}

func controlBridge(ts *testscript.TestScript, w *words) {
	service := fakebridge.Service(ts.MkAbs("service"))
	ts.Check(os.MkdirAll(string(service), 0o700))
	switch verb := w.next(); verb {
	case "say":
		ts.Check(service.Say(bridgeMessage(ts, service, w)))
	case "fault":
		ts.Check(service.Inject(fakebridge.Fault(w.next())))
	case "await":
		awaitBridgeChats(ts, service, regexp.MustCompile("(?m)"+w.next()))
	default:
		ts.Fatalf("unknown word %q", verb)
	}
}

func bridgeMessage(ts *testscript.TestScript, service fakebridge.Service, w *words) bridge.Message {
	sender := w.next()
	m := bridge.Message{Chat: bridge.Chat{Kind: bridge.Direct, ID: sender}, Sender: bridge.Person{ID: sender}, Text: w.next()}
	for w.more() {
		switch word := w.next(); word {
		case "group":
			m.Chat.Kind, m.Chat.ID = bridge.Group, w.next()
		case "thread":
			m.Chat.Thread = w.next()
		case "mention":
			m.Addressed = true
		case "self":
			m.SelfChat = true
		case "file":
			name := w.next()
			ts.Check(service.Hold(name, []byte(w.next())))
			m.Attachments = append(m.Attachments, bridge.Attachment{Ref: name, Name: name})
		default:
			ts.Fatalf("unknown word %q", word)
		}
	}
	return m
}

func awaitBridgeChats(ts *testscript.TestScript, service fakebridge.Service, pattern *regexp.Regexp) {
	for deadline := time.Now().Add(waitLimit); ; <-time.After(10 * time.Millisecond) {
		waiting := len(service.Waiting())
		shown, err := service.Shown()
		ts.Check(err)
		invitations, err := service.Events(bridge.MethodAdmits)
		ts.Check(err)
		var chats strings.Builder
		for _, e := range append(shown, invitations...) {
			fmt.Fprintf(&chats, "%s: %s\n", strings.TrimSpace(e.Chat.ID+" "+e.Chat.Thread), e.Text)
		}
		if waiting == 0 && pattern.MatchString(chats.String()) {
			fmt.Fprint(ts.Stdout(), chats.String())
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("%d messages wait, and the chats should match %#q:\n%s", waiting, pattern, chats.String())
		}
	}
}
