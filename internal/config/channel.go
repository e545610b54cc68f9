package config

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/config/tree"
)

// A Channel is what is written under channels.<service>, or under one of that service's accounts.
// These keys belong to the service, which declares them in its [ChannelSpec] and reads them with [Channel.Decode].
type Channel struct {
	// Key is the dotted key, for messages.
	Key string
	// Account is the account's id as written, or "" at the top of the channel.
	Account string

	spec   ChannelSpec
	source *source.Source
	node   *tree.Node // nil if nothing is written
}

// Channel returns the settings of one of the host's chat services.
func (c *Config) Channel(spec ChannelSpec) Channel {
	return Channel{Key: "channels." + spec.Name, spec: spec, source: c.Source, node: c.Source.Root.Find("channels", spec.Name)}
}

// IsSet reports whether anything but false, zero or blank text is written.
func (ch Channel) IsSet() bool { return ch.node != nil && ch.source.IsTruthy(ch.node) }

// Decode lays the settings over the struct that keys points to. Its type must be one that the service
// declares, so that no key is read which the schema lacks.
func (ch Channel) Decode(keys any) error {
	t := reflect.TypeOf(keys).Elem()
	if !slices.Contains(declaredTypes(ch.spec), t) {
		return fmt.Errorf("%s: the service does not declare the keys of %s", ch.Key, t)
	}
	if ch.node == nil {
		return nil
	}
	// A loaded config is read concurrently, so this decoding has a decoder of its own to record faults in.
	decoder := schema.Decoder{Expand: ch.source.Decoder.Expand, Secret: ch.source.Decoder.Secret, Warn: func(string) {}}
	return decoder.Decode(ch.node, keys)
}

// Accounts returns the channel's named accounts, in the order written.
func (ch Channel) Accounts() (accounts []Channel, _ error) {
	if ch.node == nil || ch.node.Find("accounts") == nil {
		return nil, nil
	}
	list := ch.node.Find("accounts")
	if list.Kind != json5.Object {
		return nil, list.Mismatch("an object")
	}
	for _, n := range list.Children {
		account := ch
		account.Key, account.Account, account.node = ch.Key+".accounts."+n.Name, n.Name, n
		accounts = append(accounts, account)
	}
	return accounts, nil
}

func declaredTypes(spec ChannelSpec) (types []reflect.Type) {
	for _, keys := range spec.SharedKeys {
		types = append(types, reflect.TypeOf(keys))
	}
	if spec.Keys != nil {
		types = append(types, reflect.TypeOf(spec.Keys))
	}
	return types
}

// channelMounts places types where a service's keys can stand: at the top of its channel, and in each account.
func channelMounts(service string, types ...reflect.Type) (mounts []schema.Mount) {
	for _, t := range types {
		mounts = append(mounts,
			schema.Mount{Path: "channels." + service, Type: t},
			schema.Mount{Path: "channels." + service + ".accounts.*", Type: t})
	}
	return mounts
}
