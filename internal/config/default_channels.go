package config

// This file stands in for the list of chat services until the program gives one to [Host]. Then it is to be deleted.

type defaultChannels struct{}

func withChannels(host Host) Host {
	if host.Channels == nil {
		host.Channels = defaultChannels{}
	}
	return host
}

func (defaultChannels) Specs() []ChannelSpec {
	shared := []any{accountKeys{}}
	return []ChannelSpec{
		{Name: "telegram", Aliases: []string{"tg"}, SharedKeys: shared, Keys: struct {
			LinkPreview bool `key:"linkPreview"`
			Addresses   Text `key:"proxy webhookUrl"`
		}{}},
		{Name: "discord", SharedKeys: shared},
		{Name: "slack", SharedKeys: shared, Keys: struct {
			Mode string `key:"mode" oneof:"socket http"`
		}{}},
	}
}

type accountKeys struct {
	Tokens       Text                `key:"token botToken appToken,secret"`
	Texts        Text                `key:"tokenFile apiRoot replyToMode contextVisibility"`
	Switches     bool                `key:"enabled requireMention dm.enabled dm.groupEnabled"`
	ChunkLimit   int                 `key:"textChunkLimit"`
	HistoryLimit int                 `key:"historyLimit,zero"`
	DMPolicy     string              `key:"dmPolicy dm.policy" oneof:"pairing allowlist open disabled"`
	GroupPolicy  string              `key:"groupPolicy" oneof:"allowlist open disabled"`
	Senders      []Text              `key:"allowFrom dm.allowFrom dm.groupChannels groupAllowFrom,scalar"`
	Rooms        map[string]roomKeys `key:"groups guilds channels"`
	ReplyToModes map[string]string   `key:"replyToModeByChatType"`
	Actions      map[string]bool     `key:"actions"`
}

type roomKeys struct {
	Switches    bool                `key:"enabled allow requireMention"`
	GroupPolicy string              `key:"groupPolicy" oneof:"allowlist open disabled"`
	Senders     []Text              `key:"allowFrom users roles,scalar"`
	AgentID     string              `key:"agentId"`
	Rooms       map[string]roomKeys `key:"topics channels"`
	Skills      []string            `key:"skills"`
}
