package main

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"maunium.net/go/mautrix/event"

	"github.com/chela-agent/chela/bridge"
)

func TestRender(t *testing.T) {
	for _, c := range []struct{ markdown, body, html string }{
		{"1 < 2 & <b>so</b>\n@room", "1 < 2 & <b>so</b>\n@room", ""},
		{"**a** *b* ~~c~~ `<d>`", "a b c <d>", "<strong>a</strong> <em>b</em> <del>c</del> <code>&lt;d&gt;</code>"},
		{"# Title\n\ntext", "Title\n\ntext", "<h3>Title</h3><p>text</p>"},
		{"3. a\n   - b", "3. a\n    • b", `<ol start="3"><li>a<ul><li>b</li></ul></li></ol>`},
		{"> q", "> q", "<blockquote><p>q</p></blockquote>"},
		{"```go\na < b\n```", "a < b", "<pre><code class=\"language-go\">a &lt; b\n</code></pre>"},
		{"a|b\n-|-\n1|2", "a | b\n--|--\n1 | 2", "<pre><code>a | b\n--|--\n1 | 2\n</code></pre>"},
		{`[x](https://e.org/?a="b")`, `x (https://e.org/?a="b")`, `<a href="https://e.org/?a=&#34;b&#34;">x</a>`},
		{"[x](javascript:a)", "x (javascript:a)", ""},
	} {
		got := render(c.markdown)
		if got.Body != c.body || got.FormattedBody != c.html || got.Mentions == nil || got.Mentions.Room {
			t.Errorf("%q gave %q and %q, want %q and %q", c.markdown, got.Body, got.FormattedBody, c.body, c.html)
		}
	}
}

func FuzzRender(f *testing.F) {
	f.Add("a|b\n-|-\n1|<script>")
	f.Add(strings.Repeat("a|", 1000) + "\n-|-\n" + strings.Repeat("|\n", 1000))
	f.Fuzz(func(t *testing.T, markdown string) {
		if len(markdown) > maxText {
			return
		}
		got := render(markdown)
		encoded, _ := json.Marshal(got.Body + got.FormattedBody)
		if len(encoded) > maxContent || strings.Contains(got.FormattedBody, "<script") || !utf8.ValidString(got.Body) {
			t.Errorf("%q gave %d bytes: %.200q", markdown, len(encoded), got.FormattedBody)
		}
	})
}

func readJSON(kind, content string) reading {
	evt := &event.Event{Type: event.Type{Type: kind}, Content: event.Content{VeryRaw: []byte(content)}}
	parse(evt, "!room")
	return reader{self: "@claw:e.org", name: "Claw"}.read(evt)
}

func TestRead(t *testing.T) {
	const (
		mention = `"m.mentions":{"user_ids":["@claw:e.org"]}`
		html    = `"body":"","format":"org.matrix.custom.html","formatted_body":`
		reply   = `"m.relates_to":{"m.in_reply_to":{"event_id":"$a"}}`
	)
	for _, c := range []struct{ content, want string }{
		{`"body":"a*b*c <i>"`, "a*b*c <i>"},
		{`"body":"Claw: /new",` + mention, "/new (mention)"},
		{`"body":"Claw is a word"`, "Claw is a word"},
		{`"body":"Clawing on",` + mention, "Clawing on (mention)"},
		{`"body":"Claw",` + mention, "Claw (mention)"},
		{`"body":"@claw:e.org /new"`, "/new (mention)"},
		{`"body":"ask @claw:e.org."`, "ask @claw:e.org. (mention)"},
		{`"body":"@claw:e.org.uk or @claw:e.org:8448"`, "@claw:e.org.uk or @claw:e.org:8448"},
		{html + `"<a href=\"https://matrix.to/#/@claw:e.org\">C</a>: <b>hi</b>"`, "**hi** (mention)"},
		{html + `"ask <a href=\"https://matrix.to/#/@bo:e.org\">Bo</a>"`, "ask Bo (@bo:e.org)"},
		{html + `"<mx-reply>@claw:e.org said</mx-reply>no",` + reply, "no"},
		{`"body":"> <@claw:e.org> said\n\nno",` + reply, "no"},
		{`"msgtype":"m.location","body":"here","geo_uri":"geo:51.5,-0.1"`, "[location: 51.5,-0.1]"},
		{`"msgtype":"m.image","body":"a.png","url":"mxc://e.org/a"`, " [photo a.png]"},
		{`"msgtype":"m.file","body":"listen","filename":"a.mp3","info":{"mimetype":"audio/mpeg"}`, "listen [audio a.mp3]"},
		{`"msgtype":"dm.filament.gallery","body":"two","itemtypes":[{"itemtype":"m.image","body":"a"},null]`, "two [photo a]"},
		{`"body":7`, ""},
	} {
		said := readJSON("m.room.message", "{"+c.content+"}")
		got := said.text
		for _, a := range said.attachments {
			got += fmt.Sprintf(" [%s %s]", a.Kind, a.Name)
		}
		if said.mentions {
			got += " (mention)"
		}
		if got != c.want {
			t.Errorf("%s gave %q, want %q", c.content, got, c.want)
		}
	}
	const poll = `{"org.matrix.msc3381.poll.start":{"question":{"org.matrix.msc1767.text":"When?"},` +
		`"answers":[{"id":"1","org.matrix.msc1767.text":"Now"}]}}`
	if got := readJSON("org.matrix.msc3381.poll.start", poll); got.text != "[poll: When?]\n- Now" {
		t.Errorf("a poll gave %+v", got)
	}
	if got := readJSON("m.sticker", `{"body":"cat","url":"mxc://e.org/a"}`); got.text != "[sticker: cat]" {
		t.Errorf("a sticker gave %+v", got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"format":"org.matrix.custom.html","formatted_body":"<ol start=9><li><a href=\"matrix:u/claw:e.org\">C</a>"}`)
	f.Add(`{"msgtype":"m.audio","file":{"url":"mxc://e.org/a"},"info":{"size":-1,"duration":-9000}}`)
	f.Fuzz(func(t *testing.T, content string) {
		for _, a := range readJSON("m.room.message", content).attachments {
			if !json.Valid([]byte(a.Ref)) || a.Size < 0 || a.Seconds < 0 {
				t.Errorf("%s gave %+v", content, a)
			}
		}
	})
}

func oggOpus(samples uint64) []byte {
	head := append([]byte("OggS"), append(make([]byte, 24), "OpusHead"...)...)
	return binary.LittleEndian.AppendUint64(append(head, "OggS\x00\x04"...), samples)
}

func TestOnlyOpusIsAVoiceNote(t *testing.T) {
	for data, want := range map[string]int{string(oggOpus(96_000)): 2000, string(oggOpus(1<<64 - 1)): 0, "OggS vorbis, later": 0, "": 0} {
		content := describe(bridge.File{MediaType: "audio/ogg", Size: int64(len(data))}, strings.NewReader(data))
		isVoice := content.MSC3245Voice != nil
		if content.Info.Duration != want || isVoice != (want > 0) {
			t.Errorf("%q plays %d ms, want %d; as a voice note: %t", data, content.Info.Duration, want, isVoice)
		}
	}
}
