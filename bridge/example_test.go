package bridge_test

import (
	"context"

	"github.com/chela-agent/chela/bridge"
)

// A doorbell is a service on which one message arrives, and whose replies go nowhere.
type doorbell struct{}

func (doorbell) Check(context.Context) (bridge.Account, error) {
	return bridge.Account{ID: "bell"}, nil
}

func (doorbell) Listen(ctx context.Context, inbox bridge.Inbox) error {
	inbox.Connected(bridge.Account{ID: "bell"})
	ring := bridge.Message{Chat: bridge.Chat{Kind: bridge.Direct, ID: "door"}, ID: "1", Sender: bridge.Person{ID: "door"}, Text: "Ring!"}
	if err := inbox.Deliver(ctx, ring); err != nil {
		return err // chela starts the bridge again, which delivers the message again.
	}
	<-ctx.Done()
	return nil
}

func (doorbell) Send(_ context.Context, out bridge.Outgoing) (bridge.Sent, error) {
	return bridge.Sent{ID: out.Key}, nil
}

func ExampleMain() {
	bridge.Main(func(context.Context, bridge.Hello) (bridge.Bridge, bridge.Info, error) {
		return doorbell{}, bridge.Info{Name: "doorbell 1.0"}, nil
	})
}
