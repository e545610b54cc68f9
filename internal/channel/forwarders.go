package channel

// RepliesInThreads stays only until the gateway uses [Traits].
func (c Chat) RepliesInThreads() bool { return c.Service == "slack" }
