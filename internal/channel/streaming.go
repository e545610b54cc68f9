package channel

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/chela-agent/chela/internal/base/json5"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/tree"
)

// Streaming says how much of a turn a chat sees before the turn has ended.
type Streaming int

// The ways of streaming, from the least to the most.
const (
	StreamNothing    Streaming = iota
	StreamMessages             // Each of the model's messages is sent as soon as it is whole.
	StreamParagraphs           // A preview also grows by whole paragraphs.
	StreamText                 // A preview also grows as the model writes.
)

// StreamingOf returns how replies stream in a chat, by the keys of its account laid over those of its channel.
// A value that cannot be read counts as unset, and the check of the config reports it.
func StreamingOf(cfg *config.Config, chat Chat) Streaming {
	service, _ := ServicesOf(cfg).Find(chat.Service)
	top := cfg.Channel(service.Spec())
	accounts, _ := top.Accounts()
	var own streamingKeys
	for _, section := range accounts {
		if strings.EqualFold(section.Account, chat.Account) {
			_ = section.Decode(&own)
		}
	}
	var shared streamingKeys
	_ = top.Decode(&shared)

	mode := cmp.Or(own.mode(), shared.mode())
	blocks := cmp.Or(own.Streaming.Blocks, own.OlderBlocks, shared.Streaming.Blocks, shared.OlderBlocks)
	byDefault, _ := cfg.Replies.Get()
	switch {
	case blocks != nil && *blocks, mode == "progress", mode == "off" && blocks == nil && byDefault.BlockStreaming == "on":
		return StreamMessages
	case mode == "off":
		return StreamNothing
	case mode == "block":
		return StreamParagraphs
	}
	return StreamText
}

// streamingKeys are the keys that every account has for streaming.
type streamingKeys struct {
	Streaming   streamingValue `key:"streaming"`
	OlderMode   string         `key:"streamMode"`
	OlderBlocks *bool          `key:"blockStreaming"`
}

func (k streamingKeys) mode() string {
	if k.Streaming.Mode == "" && k.OlderMode == "status_final" {
		return "progress"
	}
	return cmp.Or(k.Streaming.Mode, k.OlderMode)
}

type streamingObject struct {
	Mode   string `key:"mode" oneof:"off partial block progress"`
	Blocks *bool  `key:"block.enabled"`
}

// A streamingValue is written as an object or, in older configs, as a mode or a boolean.
type streamingValue streamingObject

// Forms implements [schema.Alternatives].
func (*streamingValue) Forms() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[streamingObject](), reflect.TypeFor[string](), reflect.TypeFor[bool]()}
}

// UnmarshalConfig implements [schema.Unmarshaler].
func (v *streamingValue) UnmarshalConfig(d *schema.Decoder, n *tree.Node, _ schema.Rules) error {
	switch {
	case n.Kind == json5.Object:
		return d.Decode(n, (*streamingObject)(v))
	case n.Kind != json5.Bool:
		return d.Decode(n, &v.Mode)
	case n.Text == "true":
		v.Mode = "partial"
	default:
		v.Mode = "off"
	}
	return nil
}
