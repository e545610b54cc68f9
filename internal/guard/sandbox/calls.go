package sandbox

import (
	"context"
	"encoding/json"
	"io"
	"net"

	"github.com/chela-agent/chela/internal/base/shellquote"
	"github.com/chela-agent/chela/internal/guard/sandbox/guest"
)

const maxCallBytes = 1 << 20

// An Answerer runs one of chela's own commands for a sandbox.
type Answerer func(context.Context, guest.Call) guest.Reply

// Serve answers calls, one at a time so that a command cannot start processes outside without bound, until the listener is closed.
func (answer Answerer) Serve(ctx context.Context, listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		stop := context.AfterFunc(ctx, func() { conn.Close() })
		var call guest.Call
		if answer != nil && json.NewDecoder(io.LimitReader(conn, maxCallBytes)).Decode(&call) == nil {
			_ = json.NewEncoder(conn).Encode(answer(ctx, call)) // The caller may be gone.
		}
		stop()
		conn.Close()
	}
}

// standIns returns the programs that stand in for chela and for openclaw in a sandbox, with their paths in dir.
func standIns(dir, program, address string) []File {
	script := func(flag string) string {
		return "#!/bin/sh\nexec " + shellquote.Single(program) + " " + flag + " " + shellquote.Single(address) + ` "$@"` + "\n"
	}
	return []File{{Path: dir + "/chela", Content: script(guest.ClientFlag)}, {Path: dir + "/openclaw", Content: script(guest.OpenClawFlag)}}
}
