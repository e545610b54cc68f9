package channel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
)

// A Service describes a chat service. It holds all that the rest of chela knows of one, so no other package
// names a service. Name, Open, TargetForms and ParseTarget are required, and each other field has a safe zero value.
type Service struct {
	// Name is the service's key under channels, and its name in session keys, targets and lists of senders.
	// In capitals, it starts the names of environment variables that are kept from skills and commands.
	Name string
	// Aliases can stand for Name before an id.
	Aliases []string
	// Keys is a struct whose `key` tags declare the config keys that Open reads with [Settings.Read]. A key that is
	// tagged secret is masked wherever chela shows text, and a named account does not inherit it.
	Keys any
	// ProgramKeys is another such struct, with the keys that say which program serves a bridged service.
	ProgramKeys any
	// Open checks an account's settings and returns its adapter. It connects to nothing.
	Open func(Settings) (Channel, error)

	// TargetForms lists the ways to write a target, for the error about one that is not valid.
	TargetForms string
	// ParseTarget completes a chat that was written as a target, and reports whether it is valid.
	// The chat's Kind is empty unless the target had a prefix such as "user:".
	ParseTarget func(Chat) (Chat, bool)
	// IsOwnID recognises the ids of people, chats and threads, for a service whose ids do not pass [IsID]. No name may pass it.
	// An id may have colons, but no [IsKeyword] between them. A target then has ":thread:" before its thread.
	IsOwnID func(string) bool
	// NormalizeID turns an id as people write it in the config into the service's own. It returns any other text as it is.
	NormalizeID func(string) string

	// FindRoom returns the config's entry for a group chat, or the reason why the chat is not allowed.
	// Nil means [RoomRules.FindGroup].
	FindRoom func(RoomRules, Chat) (RoomEntry, error)

	// Setup describes the steps of `chela channels add`.
	Setup Setup
	// Relink is set if each account must be linked by a dialogue. It is a clause on what becomes of the link that OpenClaw made.
	Relink string

	Traits
}

// Spec returns what package config must know of the service.
func (s Service) Spec() config.ChannelSpec {
	shared := []any{Connection{}, Access{}, streamingKeys{}}
	if s.ProgramKeys != nil {
		shared = append(shared, s.ProgramKeys)
	}
	return config.ChannelSpec{
		Name: s.Name, Aliases: s.Aliases, Keys: s.Keys, SharedKeys: shared, NormalizeID: s.NormalizeID, IsOwnID: s.IsOwnID,
	}
}

// IsID reports whether text can be the id of a person, a chat or a thread on the service.
func (s Service) IsID(text string) bool {
	if s.IsOwnID != nil {
		return s.IsOwnID(text)
	}
	return IsID(text)
}

// Traits are the ways in which services differ, where code that serves them all must know.
type Traits struct {
	// GroupDMs says that a [Group] is a direct chat of several people. The keys under dm then decide on it, and not FindRoom.
	GroupDMs bool
	// TrustsMembers says that any member of an allowed room may talk to the assistant, unless the config lists who may.
	TrustsMembers bool
	// SharesDefaultAccount says that a named account takes the rules of access that it lacks from accounts.default first.
	SharesDefaultAccount bool
	// UniqueUsernames says that no two people can have the same username, so that a list of senders may name one.
	UniqueUsernames bool
	// Topics says that a group's threads are called topics, in session keys too.
	Topics bool
	// ThreadsAreRooms says that a thread's id is unique among rooms, so that a binding may name it alone.
	ThreadsAreRooms bool
	// RepliesInThreads says that a reply starts a thread under its message, where the rest of the reply must follow.
	RepliesInThreads bool
	// CommandHint is a sentence on how to type a chat command, where the service would take it for one of its own.
	CommandHint string
}

// Services is a list of chat services. The program gives its list to [config.Host], and so to each config that it loads.
type Services []Service

// ServicesOf returns the list that a config was loaded with.
func ServicesOf(cfg *config.Config) Services {
	switch list := cfg.Source.Host.Channels.(type) {
	case Services:
		return list
	case Catalog:
		return list.services()
	}
	return nil
}

// Specs returns what package config must know of the services.
func (list Services) Specs() []config.ChannelSpec {
	specs := make([]config.ChannelSpec, len(list))
	for i, s := range list {
		specs[i] = s.Spec()
	}
	return specs
}

// Find returns the service that has a name, or the zero Service if there is none.
func (list Services) Find(name string) (s Service, found bool) {
	i := slices.IndexFunc(list, func(s Service) bool { return s.Name == name })
	if i < 0 {
		return Service{}, false
	}
	return list[i], true
}

// Has reports whether a service has this name.
func (list Services) Has(name string) bool {
	_, found := list.Find(name)
	return found
}

// Traits returns those of the named service. An unknown service has none.
func (list Services) Traits(name string) Traits {
	s, _ := list.Find(name)
	return s.Traits
}

// Names returns the services' names, in the order of the list.
func (list Services) Names() []string {
	names := make([]string, len(list))
	for i, s := range list {
		names[i] = s.Name
	}
	return names
}

// String names the services as a choice, in the form "a, b or c".
func (list Services) String() string {
	names := list.Names()
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	last := len(names) - 1
	return fmt.Sprintf("%s or %s", strings.Join(names[:last], ", "), names[last])
}
