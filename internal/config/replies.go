package config

// Replies says what chats see of a turn before it has ended, where their own settings say nothing.
type Replies struct {
	// BlockStreaming, if "on", has each message sent as it ends even where previews are off.
	BlockStreaming string `key:"blockStreamingDefault" oneof:"on off"`
	// Verbose is the level of a conversation in which /verbose has set none.
	Verbose string `key:"verboseDefault" oneof:"off on full"`
}
