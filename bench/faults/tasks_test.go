//go:build unix

package faults_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chela-agent/chela/bench/internal/fleet"
	"github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
	"github.com/chela-agent/chela/internal/testutil/fakemodel"
)

// A task is a message that takes more than a plain turn. Its text is its kind and a number, and its last reply is "done" and that number.
const (
	withFile = "attachment" // comes with a file, which the model must be able to read
	asking   = "question"   // runs a command that the owner must allow
	delegate = "delegation" // has a sub-agent do a subtask
	subtask  = "subtask"
)

var (
	taskText = regexp.MustCompile(`\b(attachment|question|delegation|subtask) (\d+)\b`)
	filePath = regexp.MustCompile(`\[file: (\S+)`)
)

func TestKilledGatewaysFinishTasks(t *testing.T) {
	onBothDatabases(t, func(r *rig) {
		r.askFirst = true
		r.configure(r.model.URL, "anthropic-messages")
		r.model.Improvise(runningTasks())
		random, owner := rand.New(rand.NewPCG(*seed, 1)), &owner{rig: r}
		nodes := []*fleet.Node{r.start()}
		if r.postgres != nil {
			nodes = append(nodes, r.start())
		}
		kinds := []string{withFile, asking, delegate}
		for kill := range *kills {
			owner.send(telegramtest.Ann, kinds[kill%3])
			owner.send(telegramtest.Bob, kinds[random.IntN(3)])
			// A lone message waits 200 ms for any more of it, so most kills fall in the work that follows.
			ctx, cancel := context.WithTimeout(r.Context(), time.Duration(100+random.IntN(300))*time.Millisecond)
			owner.follow(ctx)
			cancel()
			nodes[0].End(syscall.SIGKILL)
			nodes = append(nodes[1:], r.start())
			owner.settle()
		}
		owner.report()
	})
}

// runningTasks plays a model that tries again whatever was interrupted. Each command that it calls for leaves a mark of its own.
func runningTasks() func(fakemodel.Request) fakemodel.Move {
	commands := 0
	return func(request fakemodel.Request) fakemodel.Move {
		kind, number, since := latestTask(request.Items)
		say := func(text string) fakemodel.Move { return fakemodel.Move{Text: []string{text + " " + number}} }
		call := func(name, arguments string) fakemodel.Move {
			return fakemodel.Move{Calls: []fakemodel.Call{{Name: name, Arguments: arguments}}}
		}
		last := request.Items[len(request.Items)-1]
		worked := last.Kind == fakemodel.ToolResult && !strings.Contains(last.Text, "Interrupted")
		switch {
		case kind == withFile && strings.Contains(since, "contents of "+number), kind == delegate && strings.Contains(since, "result of "+number):
			return say("done")
		case kind == withFile && worked, kind == withFile && !filePath.MatchString(since):
			return say("no file in")
		case kind == withFile:
			return call("read", fmt.Sprintf(`{"path":%q}`, filePath.FindStringSubmatch(since)[1]))
		case kind == asking && last.Kind == fakemodel.ToolResult && strings.Contains(last.Text, "marked\n"):
			return say("done")
		case kind == asking:
			commands++
			return call("exec", fmt.Sprintf(`{"command":"echo mark%d. >> marks; echo marked; echo end"}`, commands))
		case kind == delegate && worked:
			return say("started")
		case kind == delegate:
			return call("sessions_spawn", fmt.Sprintf(`{"task":"%s %s"}`, subtask, number))
		case worked:
			return say("result of")
		}
		return call("read", `{"path":"marks"}`)
	}
}

// latestTask returns the last that a conversation was given, and the conversation from there on.
func latestTask(items fakemodel.Items) (kind, number, since string) {
	for i, item := range slices.Backward(items) {
		found := taskText.FindStringSubmatch(item.Text)
		if item.Kind == fakemodel.User && found != nil && !strings.Contains(item.Text, "<chela:report") {
			return found[1], found[2], items[i:].String()
		}
	}
	return "", "", ""
}

// An owner sends tasks, and allows each command that is asked about.
type owner struct {
	*rig
	tasks   []string // their kinds, by number
	allowed []telegramtest.Post
}

func (o *owner) send(chat, kind string) {
	message := telegramtest.Message{From: chat, Text: fmt.Sprint(kind, " ", len(o.tasks))}
	if kind == withFile {
		message.File = &telegramtest.File{Name: "note.txt", Type: "text/plain", Data: fmt.Sprint("contents of ", len(o.tasks))}
	}
	o.tasks = append(o.tasks, kind)
	o.telegram.Say(message)
}

// follow presses the first button of each new request for approval, until every task is done or ctx ends.
func (o *owner) follow(ctx context.Context) (undone []int) {
	for {
		var request telegramtest.Post
		o.telegram.Wait(ctx, func(log telegramtest.Log) bool {
			undone, request = o.undone(log), o.newRequest(log)
			return len(undone) == 0 || request.ID != ""
		})
		if request.ID == "" || ctx.Err() != nil {
			return undone
		}
		o.allowed = append(o.allowed, request)
		if buttons := o.telegram.Keyboard(request.ID); len(buttons) > 0 {
			o.telegram.Press(request.Chat, request.ID, buttons[0].Data)
		}
	}
}

func (o *owner) newRequest(log telegramtest.Log) telegramtest.Post {
	for _, post := range log.Posts {
		known := slices.ContainsFunc(o.allowed, func(p telegramtest.Post) bool { return p.ID == post.ID })
		if strings.Contains(post.Text, "/approve") && !known {
			return post
		}
	}
	return telegramtest.Post{}
}

func (o *owner) undone(log telegramtest.Log) (numbers []int) {
	for number := range o.tasks {
		done := fmt.Sprint("done ", number)
		if !slices.ContainsFunc(log.Posts, func(p telegramtest.Post) bool { return p.Text == done }) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func (o *owner) settle() {
	ctx, cancel := context.WithTimeout(o.Context(), timeout)
	defer cancel()
	if undone := o.follow(ctx); len(undone) > 0 {
		posts := o.telegram.Log().Posts
		o.Fatalf("%s %d was never done; the last posts were\n%+v", o.tasks[undone[0]], undone[0], posts[max(len(posts)-6, 0):])
	}
}

func (o *owner) report() {
	marks := o.marks()
	for i, mark := range marks {
		if slices.Contains(marks[:i], mark) {
			o.Errorf("the command %s ran twice", mark)
		}
		if !slices.ContainsFunc(o.allowed, func(p telegramtest.Post) bool { return strings.Contains(p.Text, mark) }) {
			o.Errorf("the command %s ran unasked", mark)
		}
	}
	counts := map[string]int{}
	for _, kind := range o.tasks {
		counts[kind]++
	}
	o.Logf("%d kills, tasks %v, %d requests for approval, %d commands run", *kills, counts, len(o.allowed), len(marks))
}
