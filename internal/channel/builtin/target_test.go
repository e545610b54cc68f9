package builtin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/channel/builtin"
)

func TestTarget(t *testing.T) {
	for _, c := range []struct{ service, address, want string }{
		{"telegram", " 123 ", "direct 123"},
		{"telegram", "tg:123", "direct 123"},
		{"telegram", "telegram:group:-100:topic:7", "group -100 7"},
		{"telegram", "-100:7", "group -100 7"},
		{"telegram", "@news", "group @news"},
		{"telegram", "Ann", ""},
		{"telegram", "-100:topic:", ""},
		{"telegram", "discord:1", ""},
		{"discord", "11", "channel 11"},
		{"discord", "<@!5>", "direct 5"},
		{"discord", "discord:channel:11:thread:12", "channel 11 12"},
		{"discord", "../users", ""},
		{"slack", "user:U1", "direct U1"},
		{"slack", "D1", "direct D1"},
		{"slack", "channel:c1:thread:17.5", "channel C1 17.5"},
		{"slack", "#general", ""},
		{"slack", "", ""},
		{"signal", "1", ""},
	} {
		chat, err := builtin.Services().Target(c.service, "work", c.address)
		if got := strings.TrimSpace(fmt.Sprint(chat.Kind, " ", chat.ID, " ", chat.Thread)); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s %q: got %q, %v; want %q", c.service, c.address, got, err, c.want)
		}
	}
}

func FuzzTarget(f *testing.F) {
	for _, seed := range []string{"1", "-100:topic:7", "<@U1>", "channel:c1:thread:17.5", "@news", "#a:b/c:thread:$d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		for _, service := range builtin.Services().Names() {
			chat, err := builtin.Services().Target(service, "work", address)
			if err != nil {
				continue
			}
			written := strings.TrimSuffix(fmt.Sprint(chat.Kind, ":", chat.ID, ":thread:", chat.Thread), ":thread:")
			unsafe := "/?# \n"
			if service == "matrix" { // Its ids may have any visible character, and are escaped in an address.
				unsafe = " \n"
			}
			if again, err := builtin.Services().Target(service, "work", written); again != chat || strings.ContainsAny(written, unsafe) {
				t.Errorf("%q gave %+v, and that gave %+v, %v", address, chat, again, err)
			}
		}
	})
}
