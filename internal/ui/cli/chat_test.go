package cli_test

// Each script in testdata/chat runs once for each chat service, against its fake.
// $SERVICE is that service, and $ANN and $BOB are two people's ids on it.
// $ACCOUNT is its entry for "channels" in the config: Ann is the owner, and one
// group is allowed. $OTHER and $OTHER_ACCOUNT are the same for a second service,
// and $REFUSED_ACCOUNT is $ACCOUNT with a token that the service does not know.
//
//	chat [other] say [bob] [group | thread] [mention] [image FILE | file FILE] TEXT
//	    Has Ann or Bob write, by default in their DM, and sets $ID to the message's id.
//	chat [other] next
//	    Waits for the bot's next message, and puts it on stdout as "PLACE: TEXT", in the
//	    service's markup, or "PLACE: file NAME: DATA". PLACE is ann, bob, group or thread.
//	chat [other] until TEXT
//	    The same for all messages up to one that has TEXT.
//	chat [other] press [bob] LABEL [told]
//	    Presses a button of the latest message that had any. With "told", puts what only the presser is then told on stdout.
//	chat [other] edit
//	    Waits for the bot's next edit of a message, and puts its new text on stdout.
//	chat [other] rewrite ID TEXT
//	    Edits a person's message.
//	chat [other] react TEXT EMOJI
//	    Has Ann react to the latest message that has TEXT.
//	chat [other] done
//	    Stops the gateway, and requires that the bot sent nothing more.
//	chat [other] repeat ID | drop | throttle
//	    Delivers a message again, cuts the connection, or allows one message a second.

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// A chatService is a fake, in terms that all three share.
type chatService interface {
	// facts returns its name, the keys of an account that works, and Ann's and Bob's ids.
	facts() (name, account, ann, bob string)
	say(chatMessage) (id string)
	// posts returns all that the bot has sent, once that is at least n messages or ctx ends.
	posts(ctx context.Context, n int) []string
	throttle()
	buttonService
	Edit(id, text string)
	PutEmoji(text, emoji string)
	Repeat(id string)
	Drop()
	Close()
}

type chatMessage struct {
	bob, group, thread, mention bool
	text, image                 string
	fileName, file              string
}

// A chatReader knows how much of a service's posts a script has seen.
type chatReader struct {
	chatService
	read, edits, presses int
	// pressers press the buttons that were last seen, by their labels. They outlast those, as on a screen that is out of date.
	pressers map[string]func(bob bool)
}

type chatsKey struct{}

func init() { commands["chat"] = plain(controlChat) }

func TestChat(t *testing.T) {
	fakes := []func() chatService{newTelegram, newDiscord, newSlack}
	for i, name := range []string{"telegram", "discord", "slack"} {
		t.Run(name, func(t *testing.T) {
			params := scriptParams(filepath.Join("testdata", "chat"))
			setUp := params.Setup
			params.Setup = func(env *testscript.Env) error {
				setUpChats(env, fakes[i](), fakes[(i+1)%len(fakes)]())
				return setUp(env)
			}
			testscript.Run(t, params)
		})
	}
}

func setUpChats(env *testscript.Env, own, other chatService) {
	env.Defer(own.Close)
	env.Defer(other.Close)
	env.Values[chatsKey{}] = []*chatReader{{chatService: own}, {chatService: other}}
	name, account, ann, bob := own.facts()
	entry := fmt.Sprintf("%s: {%s, allowFrom: [%q]}", name, account, ann)
	env.Vars = append(env.Vars, "SERVICE="+name, "ANN="+ann, "BOB="+bob, "ACCOUNT="+entry,
		"REFUSED_ACCOUNT="+strings.ReplaceAll(entry, "for-tests", "revoked"))
	name, account, ann, _ = other.facts()
	env.Vars = append(env.Vars, "OTHER="+name, fmt.Sprintf("OTHER_ACCOUNT=%s: {%s, allowFrom: [%q]}", name, account, ann))
}

func controlChat(ts *testscript.TestScript, w *words) {
	chats := ts.Value(chatsKey{}).([]*chatReader)
	c, verb := chats[0], w.next()
	if verb == "other" {
		c, verb = chats[1], w.next()
	}
	switch verb {
	case "say":
		ts.Setenv("ID", c.say(readChatMessage(ts, w)))
	case "next":
		c.next(ts)
	case "until":
		for last, post := w.next(), ""; !strings.Contains(post, last); {
			post = c.next(ts)
		}
	case "press":
		c.press(ts, w)
	case "edit":
		c.nextEdit(ts)
	case "done":
		controlGateway(ts, &words{ts, []string{"stop"}})
		if more := c.posts(context.Background(), 0)[c.read:]; len(more) > 0 {
			ts.Fatalf("the bot also sent %q", more)
		}
	case "rewrite":
		c.Edit(w.next(), w.next())
	case "react":
		c.PutEmoji(w.next(), w.next())
	case "repeat":
		c.Repeat(w.next())
	case "drop":
		c.Drop()
	case "throttle":
		c.throttle()
	default:
		ts.Fatalf("unknown word %q", verb)
	}
}

func readChatMessage(ts *testscript.TestScript, w *words) (m chatMessage) {
	flags := map[string]*bool{"bob": &m.bob, "group": &m.group, "thread": &m.thread, "mention": &m.mention}
	for m.text = w.next(); w.more(); m.text = w.next() {
		switch {
		case m.text == "image":
			m.image = ts.ReadFile(w.next())
		case m.text == "file":
			m.fileName = w.next()
			m.file = ts.ReadFile(m.fileName)
		case flags[m.text] != nil:
			*flags[m.text] = true
		default:
			ts.Fatalf("unknown word %q", m.text)
		}
	}
	return m
}

func (c *chatReader) next(ts *testscript.TestScript) string {
	ctx, cancel := context.WithTimeout(context.Background(), waitLimit)
	defer cancel()
	posts := c.posts(ctx, c.read+1)
	if len(posts) == c.read {
		ts.Fatalf("the bot sent nothing more")
	}
	post := posts[c.read]
	c.read++
	fmt.Fprint(ts.Stdout(), line(post))
	return post
}
