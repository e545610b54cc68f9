package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config/tree"
)

// A ChannelSpec is what the config must know of a chat service.
type ChannelSpec struct {
	// Name is the service's key under channels. In capitals, it starts the names of the service's environment variables.
	Name string
	// Aliases can stand for Name before a sender's id, as in "alias:123".
	Aliases []string
	// Keys is nil, or a struct whose `key` tags declare the keys that the service has beyond those of every channel.
	// The value of a key that is tagged secret is masked, whatever the key is called.
	Keys any
	// SharedKeys are structs that declare the keys which every channel has.
	SharedKeys []any
	// NormalizeID is nil, or turns a sender's id as it is written into the service's own.
	NormalizeID func(string) string
	// IsOwnID is nil, or recognises the ids of a service whose ids may have colons.
	IsOwnID func(string) bool
}

// Channels is the program's list of chat services, which a higher layer defines.
type Channels interface {
	Specs() []ChannelSpec
}

// Extensible is a list of chat services to which a config can add bridges.
type Extensible interface {
	// WithBridges returns the list with a service for each of these names, in place of any that were added before.
	WithBridges(names []string) Channels
}

// addBridges gives the host a service for each channel that has a bridge, itself or in an account.
func (s *Source) addBridges() {
	list, extensible := s.Host.Channels.(Extensible)
	if !extensible {
		return
	}
	hasBridge := func(n *tree.Node) bool { return n.Find("bridge", "command") != nil }
	var names []string
	if channels := s.Root.Find("channels"); channels != nil {
		for _, n := range channels.Children {
			accounts := n.Find("accounts")
			if hasBridge(n) || accounts != nil && slices.ContainsFunc(accounts.Children, hasBridge) {
				names = append(names, n.Name)
			}
		}
	}
	s.Host.Channels = list.WithBridges(names)
	for _, name := range names {
		if !slices.ContainsFunc(s.Host.ChannelSpecs(), func(spec ChannelSpec) bool { return spec.Name == name }) {
			const format = "the bridge of channels.%s is not run; give the channel another name, of small letters, digits, - and _"
			s.Warn(fmt.Sprintf(format, name))
		}
	}
}

// ChannelSpecs describes a list of chat services.
type ChannelSpecs []ChannelSpec

// ChannelSpecs describes the host's chat services.
func (h Host) ChannelSpecs() ChannelSpecs {
	if h.Channels == nil {
		return nil
	}
	return h.Channels.Specs()
}

// ResolveAlias returns the name of the service that has an alias. Any other word is returned as it is.
func (specs ChannelSpecs) ResolveAlias(word string) string {
	for _, spec := range specs {
		if slices.Contains(spec.Aliases, word) {
			return spec.Name
		}
	}
	return word
}

// NormalizeID returns a sender's id on a service, in the form that its messages have.
func (specs ChannelSpecs) NormalizeID(service, id string) string {
	for _, spec := range specs {
		if spec.Name == service && spec.NormalizeID != nil {
			return spec.NormalizeID(id)
		}
	}
	return id
}

// IsWholeID reports whether text is an id on a service as it stands, so that what it has before a colon is no service's name.
func (specs ChannelSpecs) IsWholeID(service, text string) bool {
	prefix, _, _ := strings.Cut(strings.ToLower(text), ":")
	namesService := func(spec ChannelSpec) bool { return spec.Name == prefix || slices.Contains(spec.Aliases, prefix) }
	takesID := func(spec ChannelSpec) bool { return spec.Name == service && spec.IsOwnID != nil && spec.IsOwnID(text) }
	return !slices.ContainsFunc(specs, namesService) && slices.ContainsFunc(specs, takesID)
}

// OwnVariable reports whether an environment variable is named after one of the services.
func (specs ChannelSpecs) OwnVariable(name string) bool {
	return slices.ContainsFunc(specs, func(spec ChannelSpec) bool {
		prefix := strings.ToUpper(strings.ReplaceAll(spec.Name, "-", "_"))
		return strings.HasPrefix(name+"_", prefix+"_")
	})
}
