package httpapi

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

// A dialogue is a conversation as its client holds it. Its last message is the user's.
type dialogue struct {
	agent        string
	instructions string
	messages     []agent.Earlier
}

// answered returns how many of the messages lead up to the assistant's latest, that included.
func (d dialogue) answered() int {
	n := len(d.messages)
	for n > 0 && d.messages[n-1].Role != llm.Assistant {
		n--
	}
	return n
}

// message returns the last message, with the others from an index on as its history.
func (d dialogue) message(from int) agent.Message {
	last := d.messages[len(d.messages)-1]
	history := slices.DeleteFunc(slices.Clone(d.messages[from:len(d.messages)-1]), isBlank) // Providers reject blank messages.
	return agent.Message{Text: last.Text, Images: last.Images, From: last.From, Instructions: d.instructions, History: history}
}

func isBlank(m agent.Earlier) bool { return strings.TrimSpace(m.Text) == "" && len(m.Images) == 0 }

// fingerprint identifies some messages of this dialogue. It leaves out the space around a text, which clients trim.
//
// Many apps put the time in their instructions, so a change in those alone does not make another history.
// A history with only one reply is the exception, because unrelated apps may well have that in common.
func (d dialogue) fingerprint(messages []agent.Earlier) store.Fingerprint {
	history, replies := sha256.New(), 0
	for _, m := range messages {
		fmt.Fprintf(history, "%s %q %q\n", m.Role, m.From, strings.TrimSpace(m.Text))
		for _, image := range m.Images {
			fmt.Fprintf(history, "image %x\n", sha256.Sum256(image.Data))
		}
		if m.Role == llm.Assistant {
			replies++
		}
	}
	instructions := fmt.Sprintf("%x", sha256.Sum256([]byte(d.instructions)))
	fmt.Fprintf(history, "agent %q %t\n", d.agent, d.instructions != "")
	if replies < 2 {
		fmt.Fprintln(history, instructions)
	}
	return store.Fingerprint{History: hex.EncodeToString(history.Sum(nil)), Instructions: instructions}
}

// An exchange is one call's turn: the conversation that it belongs to, and what that lacks of the client's dialogue.
type exchange struct {
	dialogue dialogue
	key      string
	message  agent.Message
}

// continueNamed is for a client that names its conversation. Once that exists it has its own history, which /new can end.
func continueNamed(ctx context.Context, st *store.Store, d dialogue, key string) (exchange, error) {
	from := d.answered()
	if from > 0 {
		stored, err := st.Sessions().HasKey(ctx, key)
		if err != nil {
			return exchange{}, err
		}
		if !stored {
			from = 0
		}
	}
	return exchange{d, key, d.message(from)}, nil
}

// continueStateless finds the conversation whose latest reply ends the client's history. For any
// other history, as one that was edited or that another client has continued first, it starts a new one.
func continueStateless(ctx context.Context, st *store.Store, d dialogue) (x exchange, err error) {
	x.dialogue = d
	from := d.answered()
	if from > 0 {
		x.key, err = st.Sessions().TakeContinuation(ctx, d.fingerprint(d.messages[:from]))
		if err != nil {
			return x, err
		}
	}
	if x.key == "" {
		key, err := policy.LocalKey(d.agent, "openai:"+rand.Text())
		if err != nil {
			return x, err
		}
		x.key, from = key.String(), 0
	}
	x.message = d.message(from)
	x.message.Stateless = true
	return x, nil
}

func (x exchange) request(emit func(agent.Event)) gateway.Request {
	return gateway.Request{Address: agent.Address{Key: x.key}, Message: x.message, Emit: emit}
}

// remarks returns what to add to an answer about messages that are lost. A stateless client sends them again by itself.
func (x exchange) remarks(answer gateway.Answer) []string {
	if x.message.Stateless || !x.skippedHistory(answer) {
		return nil
	}
	return []string{"(This call ended with a command, so the model did not get the messages before it.)"}
}

// skippedHistory reports whether the answer is a chat command's, which took none of the messages before it into the conversation.
func (x exchange) skippedHistory(answer gateway.Answer) bool {
	return len(answer.Calls) == 0 && len(x.message.History) > 0
}

// offerContinuation lets a stateless client that has got this reply continue the conversation.
func (x exchange) offerContinuation(ctx context.Context, st *store.Store, answer gateway.Answer, reply string) error {
	if !x.message.Stateless || x.skippedHistory(answer) {
		return nil
	}
	held := append(slices.Clone(x.dialogue.messages), agent.Earlier{Role: llm.Assistant, Text: reply})
	return st.Apply(ctx, store.OfferContinuation(x.key, x.dialogue.fingerprint(held)))
}
