// Package menu keeps the chat services' command menus current.
package menu

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/channel"
)

const (
	// interval is the least time between two looks at a chat's menu, each of which reads the skills.
	interval = time.Minute
	timeout  = 30 * time.Second
)

// Options are what a [Keeper] works with.
type Options struct {
	Borrow  func() (*agent.Runtime, func())
	Channel func(channel.Chat) channel.Channel
	// Items returns a conversation's menu. If it is nil, no menu is set.
	Items func(*agent.Session) []channel.MenuItem
	Log   *slog.Logger
}

// A Keeper sets a menu when an owner writes in a direct chat. Only then does the chat surely exist, and only there may skills be named.
type Keeper struct {
	Options
	visits chan visit
	menus  map[string]menu // by the chat's address
}

type visit struct {
	chat         channel.Chat
	conversation agent.Address
}

type menu struct {
	checked time.Time
	items   []channel.MenuItem // as the service has them
}

// New returns a keeper that does nothing until it is started.
func New(opts Options) *Keeper {
	return &Keeper{Options: opts, visits: make(chan visit, 8), menus: map[string]menu{}}
}

// OwnerWrote never waits. If the keeper is busy, the owner's next message will do.
func (k *Keeper) OwnerWrote(chat channel.Chat, conversation agent.Address) {
	select {
	case k.visits <- visit{chat, conversation}:
	default:
	}
}

// Start has the keeper work until stop is called, which waits for it.
func (k *Keeper) Start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var working sync.WaitGroup
	working.Go(func() { k.run(ctx) })
	return func() {
		cancel()
		working.Wait()
	}
}

func (k *Keeper) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case v := <-k.visits:
			err := panics.Catch(func() error { return k.refresh(ctx, v) })
			if err != nil && ctx.Err() == nil {
				k.Log.Warn("the command menu was not set; typed commands still work", "channel", v.chat.Service, "error", err)
			}
		}
	}
}

func (k *Keeper) refresh(ctx context.Context, v visit) error {
	setter, hasMenu := k.Channel(v.chat).(channel.MenuSetter)
	known := k.menus[v.chat.Address()]
	if !hasMenu || k.Items == nil || v.chat.Kind != channel.Direct || time.Since(known.checked) < interval {
		return nil
	}
	known.checked = time.Now()
	defer func() { k.menus[v.chat.Address()] = known }()

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	rt, release := k.Borrow()
	defer release()
	s, err := rt.Peek(ctx, v.conversation)
	if err != nil {
		return err
	}
	items := k.Items(s)
	if len(items) == 0 || slices.Equal(items, known.items) {
		return nil
	}
	if err := setter.SetMenu(ctx, v.chat, items); err != nil {
		return err
	}
	known.items = items
	return nil
}
