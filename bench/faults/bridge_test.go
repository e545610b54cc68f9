//go:build unix

package faults_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chela-agent/chela/bench/internal/fleet"
	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/testutil/fakebridge"
)

// The gateways run this test's own binary as their bridge.
func init() {
	if slices.Contains(os.Args, "as-bridge") {
		fakebridge.Main()
	}
}

// A bridge sends each key once, so unlike on other services, no kill may make a reply come twice.
func TestKilledBridgesAndGatewaysLoseAndDoubleNothing(t *testing.T) {
	onBothDatabases(t, func(r *rig) {
		b := newBridgeRig(r)
		random := rand.New(rand.NewPCG(*seed, 0))
		nodes := []*fleet.Node{r.start()}
		if r.postgres != nil {
			nodes = append(nodes, r.start(), r.start())
		}
		faults := []fakebridge.Fault{fakebridge.DieOnAck, fakebridge.DieOnSend, fakebridge.Crash, fakebridge.Garbage}
		for kill := range *kills {
			r.must(b.service.Inject(faults[kill%len(faults)]))
			b.chatter(random)
			b.settle()
			b.chatter(random)
			nodes[0].End(syscall.SIGKILL)
			nodes = append(nodes[1:], r.start())
			b.settle()
		}
		starts, err := b.service.Events("start")
		r.must(err)
		r.Logf("%d kills of gateways, %d starts of the bridge, %d messages", *kills, len(starts), len(b.sent["ann"])+len(b.sent["bob"]))
	})
}

type bridgeRig struct {
	*rig
	service fakebridge.Service
}

// newBridgeRig adds a bridge to the rig's channels.
func newBridgeRig(r *rig) bridgeRig {
	b := bridgeRig{r, fakebridge.Service(r.TempDir())}
	self, err := os.Executable()
	r.must(err)
	path := filepath.Join(r.site.Home, ".chela", "chela.json")
	config, err := os.ReadFile(path)
	r.must(err)
	channel := fmt.Sprintf(`channels: {fake: {bridge: {command: %q, args: ["as-bridge"], settings: {folder: %q}}},`, self, b.service)
	added := strings.NewReplacer("channels: {", channel, "ownerAllowFrom: [", `ownerAllowFrom: ["fake:ann", "fake:bob", `)
	r.must(os.WriteFile(path, []byte(added.Replace(string(config))), 0o600))
	return b
}

func (b bridgeRig) chatter(random *rand.Rand) {
	for range 1 + random.IntN(5) {
		who := []string{"ann", "bob"}[random.IntN(2)]
		text := fmt.Sprint("word", len(b.sent[who]))
		b.sent[who] = append(b.sent[who], text)
		b.must(b.service.Say(bridge.Message{Chat: bridge.Chat{Kind: bridge.Direct, ID: who}, Sender: bridge.Person{ID: who}, Text: text}))
		<-time.After(time.Duration(random.IntN(60_000)) * time.Microsecond)
	}
}

// settle waits until every message has its answer, once and in order.
func (b bridgeRig) settle() {
	b.Helper()
	deadline := time.Now().Add(timeout)
	for who, sent := range b.sent {
		answered := b.answered(who)
		for len(answered) < len(sent) && time.Now().Before(deadline) {
			<-time.After(10 * time.Millisecond)
			answered = b.answered(who)
		}
		if !slices.Equal(answered, sent) {
			b.Fatalf("%s sent %v\nand got %v", who, sent, answered)
		}
	}
}

func (b bridgeRig) answered(who string) (words []string) {
	shown, err := b.service.Shown()
	b.must(err)
	for _, m := range shown {
		if m.Chat.ID == who {
			words = append(words, strings.Fields(m.Text)...)
		}
	}
	return words
}
