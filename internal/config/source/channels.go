package source

import (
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

// withBridges returns the host with a service for each channel of a config that has a bridge, itself or in an account.
func (h Host) withBridges(root *tree.Node) Host {
	list, extensible := h.Channels.(Extensible)
	if !extensible {
		return h
	}
	hasBridge := func(n *tree.Node) bool { return n.Find("bridge", "command") != nil }
	var names []string
	if channels := root.Find("channels"); channels != nil {
		for _, n := range channels.Children {
			accounts := n.Find("accounts")
			if hasBridge(n) || accounts != nil && slices.ContainsFunc(accounts.Children, hasBridge) {
				names = append(names, n.Name)
			}
		}
	}
	h.Channels = list.WithBridges(names)
	return h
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

// OwnVariable reports whether an environment variable is named after one of the services.
func (specs ChannelSpecs) OwnVariable(name string) bool {
	return slices.ContainsFunc(specs, func(spec ChannelSpec) bool {
		prefix := strings.ToUpper(strings.ReplaceAll(spec.Name, "-", "_"))
		return strings.HasPrefix(name+"_", prefix+"_")
	})
}
