package app

import "github.com/chela-agent/chela/internal/channel"

var accounts = channel.Accounts
