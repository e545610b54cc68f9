package discordtest

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxContent = 2000
	maxUpload  = 10 << 20
)

// A fault is an error response, with Discord's code for it.
type fault struct {
	status, code int
	message      string
	retryAfter   time.Duration
}

type bucket struct {
	used  int
	reset time.Time
}

// RateLimit makes the next request to the API fail with 429.
func (s *Server) RateLimit(retryAfter time.Duration) {
	defer s.lock()()
	s.faults = append(s.faults, limited(retryAfter))
}

// Fail makes the next request to the API fail with an HTTP status.
func (s *Server) Fail(status int) {
	defer s.lock()()
	s.faults = append(s.faults, fault{status: status, message: http.StatusText(status)})
}

func limited(wait time.Duration) fault {
	return fault{status: http.StatusTooManyRequests, message: "You are being rate limited.", retryAfter: wait}
}

func refusal(status, code int, message string) fault {
	return fault{status: status, code: code, message: message}
}

// An endpoint returns an object, a fault, or nil for no content.
type endpoint func(http.Header, *http.Request) any

func (s *Server) routeAPI(mux *http.ServeMux) {
	for route, handle := range map[string]endpoint{
		"GET /gateway":                                                     func(http.Header, *http.Request) any { return object{"url": s.socketURL("/gateway")} },
		"POST /users/@me/channels":                                         openDM,
		"GET /channels/{channel}":                                          func(_ http.Header, r *http.Request) any { return channel(r.PathValue("channel")) },
		"POST /channels/{channel}/messages":                                s.post,
		"GET /channels/{channel}/messages":                                 s.listMessages,
		"GET /guilds/{guild}/members/{user}":                               getMember,
		"POST /channels/{channel}/typing":                                  s.typing,
		"PUT /channels/{channel}/messages/{message}/reactions/{emoji}/@me": s.react,
		"PATCH /channels/{channel}/messages/{message}":                     s.edit,
		"DELETE /channels/{channel}/messages/{message}":                    s.deleteMessage,
		"GET /users/@me":                                                   func(http.Header, *http.Request) any { return user(Bot, true) },
		"POST /interactions/{id}/{token}/callback":                         s.respondToPress,
	} {
		mux.HandleFunc(strings.Replace(route, " ", " /api/v9", 1), func(w http.ResponseWriter, r *http.Request) {
			defer s.lock()()
			s.respond(w, s.call(handle, w.Header(), r))
		})
	}
}

func (s *Server) call(handle endpoint, header http.Header, r *http.Request) any {
	switch id := r.PathValue("channel"); {
	case len(s.faults) > 0:
		next := s.faults[0]
		s.faults = s.faults[1:]
		return next
	case r.URL.Path != "/api/v9/gateway" && r.Header.Get("Authorization") != "Bot "+s.rules.Token:
		return refusal(http.StatusUnauthorized, 0, "401: Unauthorized")
	case id != "" && channel(id) == nil:
		return refusal(http.StatusNotFound, 10003, "Unknown Channel")
	case id == Locked && r.Method != http.MethodGet:
		return refusal(http.StatusForbidden, 50013, "Missing Permissions")
	}
	return handle(header, r)
}

func (s *Server) respond(w http.ResponseWriter, result any) {
	w.Header().Set("Content-Type", "application/json")
	switch f := result.(type) {
	case nil:
		w.WriteHeader(http.StatusNoContent)
		return
	case fault:
		if f.status == http.StatusTooManyRequests {
			s.log.Limited++
		}
		w.WriteHeader(f.status)
		result = object{"code": f.code, "message": f.message, "retry_after": f.retryAfter.Seconds()}
	}
	_ = json.NewEncoder(w).Encode(result)
}

func channel(id string) object {
	switch id {
	case General:
		return object{"id": id, "type": 0, "guild_id": Guild, "name": "general", "parent_id": "400"} // in a category
	case Locked:
		return object{"id": id, "type": 0, "guild_id": Guild, "name": "locked"}
	case Thread:
		return object{"id": id, "type": 11, "guild_id": Guild, "name": "plans", "parent_id": General}
	case DM(Ann), DM(Bob), DM(Recluse):
		return object{"id": id, "type": 1}
	}
	return nil
}

func openDM(_ http.Header, r *http.Request) any {
	var body struct {
		Recipient string `json:"recipient_id"`
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil || !isPerson(body.Recipient) {
		return refusal(http.StatusBadRequest, 50033, "Invalid Recipient(s)")
	}
	return channel(DM(body.Recipient))
}

func (s *Server) typing(_ http.Header, r *http.Request) any {
	s.log.Typing = append(s.log.Typing, r.PathValue("channel"))
	return nil
}

func (s *Server) react(_ http.Header, r *http.Request) any {
	m, emoji := s.said[r.PathValue("message")], r.PathValue("emoji")
	name, id, _ := strings.Cut(emoji, ":")
	_, err := strconv.ParseUint(id, 10, 64)
	switch isCustom := name != "" && err == nil; {
	case m == nil || m.Channel != r.PathValue("channel"):
		return refusal(http.StatusNotFound, 10008, "Unknown Message")
	case !isCustom && utf8.RuneCountInString(emoji) == len(emoji):
		return refusal(http.StatusBadRequest, 10014, "Unknown Emoji")
	}
	s.log.Reactions = append(s.log.Reactions, m.Channel+"/"+m.id+"/"+emoji)
	return nil
}

// A draft is the body of Create Message.
type draft struct {
	Content  string `json:"content"`
	Flags    int    `json:"flags"`
	Mentions *struct {
		Parse, Users, Roles []string
	} `json:"allowed_mentions"`
	Reference *struct {
		ID        string `json:"message_id"`
		MustExist *bool  `json:"fail_if_not_exists"`
	} `json:"message_reference"`
	Components []component `json:"components"`
	fileName   string
	fileData   []byte
}

func readDraft(r *http.Request) (d draft, err error) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		err = json.NewDecoder(r.Body).Decode(&d)
		return d, err
	}
	file, header, err := r.FormFile("files[0]")
	if err != nil {
		return d, err
	}
	defer file.Close()
	if err := json.Unmarshal([]byte(r.FormValue("payload_json")), &d); err != nil {
		return d, err
	}
	d.fileName = header.Filename
	d.fileData, err = io.ReadAll(file)
	return d, err
}

func (d draft) asPost(channel string) Post {
	return Post{
		Channel: channel, Text: d.Content, FileName: d.fileName, FileData: string(d.fileData),
		Pings:  d.Mentions == nil || len(d.Mentions.Parse)+len(d.Mentions.Users)+len(d.Mentions.Roles) > 0,
		Embeds: d.Flags&(1<<2) == 0, Silent: d.Flags&(1<<12) != 0,
	}
}

func (s *Server) post(header http.Header, r *http.Request) any {
	d, err := readDraft(r)
	p := d.asPost(r.PathValue("channel"))
	buttons, valid := readButtons(d.Components)
	switch wait := s.spend(p.Channel, header); {
	case wait > 0:
		return limited(wait)
	case err != nil || !valid || utf8.RuneCountInString(p.Text) > maxContent:
		return refusal(http.StatusBadRequest, 50035, "Invalid Form Body")
	case strings.TrimSpace(p.Text) == "" && p.FileName == "":
		return refusal(http.StatusBadRequest, 50006, "Cannot send an empty message")
	case len(p.FileData) > maxUpload:
		return refusal(http.StatusRequestEntityTooLarge, 40005, "Request entity too large")
	case p.Channel == DM(Recluse):
		return refusal(http.StatusForbidden, 50007, "Cannot send messages to this user")
	case d.Reference == nil:
	case !s.rules.MayReadHistory:
		return refusal(http.StatusBadRequest, 160002, "Cannot reply without permission to read message history")
	case s.said[d.Reference.ID] != nil:
		p.ReplyTo = d.Reference.ID
	case d.Reference.MustExist == nil || *d.Reference.MustExist:
		return refusal(http.StatusBadRequest, 50035, "Invalid Form Body")
	}
	m := s.create(Message{From: Bot, Channel: p.Channel, Text: p.Text})
	if !s.logPreview(m.id, p) {
		s.log.Posts = append(s.log.Posts, p)
	}
	if len(buttons) > 0 {
		m.buttons, s.withButtons = buttons, m
	}
	return object{"id": m.id, "timestamp": m.At}
}

// spend counts a message against its channel's limit, which it describes in
// header. If none is left, it returns how long to wait.
func (s *Server) spend(channel string, header http.Header) time.Duration {
	now := time.Now()
	b := s.buckets[channel]
	if b == nil || !now.Before(b.reset) {
		b = &bucket{reset: now.Add(s.rules.Window)}
		s.buckets[channel] = b
	}
	b.used++
	header.Set("X-RateLimit-Remaining", strconv.Itoa(max(0, s.rules.Burst-b.used)))
	header.Set("X-RateLimit-Reset-After", strconv.FormatFloat(b.reset.Sub(now).Seconds()+0.001, 'f', 3, 64))
	if b.used > s.rules.Burst {
		return b.reset.Sub(now)
	}
	return 0
}
