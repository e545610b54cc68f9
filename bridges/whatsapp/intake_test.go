package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waCommon"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/proto/waHistorySync"
	"go.mau.fi/whatsmeow/proto/waWeb"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"
	"google.golang.org/protobuf/proto"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

// A transcript lists what chela is given for each of a series of events.
type transcript struct {
	*rig
	strings.Builder
}

func (s *transcript) add(title string, e any) {
	fmt.Fprintf(s, "# %s\n", title)
	heard := s.hear(e)
	for _, m := range heard {
		for i := range m.Attachments {
			m.Attachments[i].Ref = "…"
		}
		line, err := json.Marshal(m)
		s.must(err)
		fmt.Fprintf(s, "%s\n", line)
	}
	if len(heard) == 0 {
		s.WriteString("nothing\n")
	}
	if len(s.service.waiting) > 0 {
		s.t.Errorf("%s is not acknowledged", title)
	}
}

func sentFromPhone(to types.JID, m *waE2E.Message) *waE2E.Message {
	return &waE2E.Message{DeviceSentMessage: &waE2E.DeviceSentMessage{DestinationJID: new(to.String()), Message: m}}
}

func mentioning(text string, who ...types.JID) *waE2E.Message {
	info := new(waE2E.ContextInfo)
	for _, address := range who {
		info.MentionedJID = append(info.MentionedJID, address.String())
	}
	return extended(text, info)
}

func replying(text, id string, author types.JID, quoted *waE2E.Message) *waE2E.Message {
	return extended(text, &waE2E.ContextInfo{StanzaID: &id, Participant: new(author.String()), QuotedMessage: quoted})
}

func editing(id, text string) *waE2E.Message {
	return new(whatsmeow.Client).BuildEdit(family, id, plain(text))
}

func reacting(id, emoji string) *waE2E.Message {
	return &waE2E.Message{ReactionMessage: &waE2E.ReactionMessage{Key: &waCommon.MessageKey{ID: &id}, Text: &emoji}}
}

func TestWhatIsHeardOnTheOwnersNumber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := transcript{rig: linkedRig(t, false, "").listen()}
		own := func(chat, sender types.JID) types.MessageSource {
			return types.MessageSource{Chat: chat, Sender: sender, IsFromMe: true, IsGroup: chat == family}
		}
		s.add("the owner, to themselves", event(toSelf, "1", sentFromPhone(ownLID, plain("Remind me."))))
		s.add("the same by number, from a laptop", event(own(ownPhone, onDevice(ownPhone, 3)), "2", plain("[urgent] Now.")))
		s.add("the owner, to a contact", event(own(annLID, ownLID), "3", sentFromPhone(annLID, plain("/reset"))))
		s.add("the same, where only the inside names the contact", event(toSelf, "4", sentFromPhone(annPhone, plain("Dinner?"))))
		s.add("the bridge's own device", event(own(ownLID, onDevice(ownLID, bridgeDevice)), "5", plain("Done.")))
		s.add("another assistant on the number", event(own(ownLID, onDevice(ownLID, 3)), "6", plain("[openclaw] Done.")))
		answer := s.send(bridge.Outgoing{Chat: selfChat, Text: "When?"})
		s.add("an echo of the assistant's message", event(toSelf, answer, plain("[chela] When?")))
		s.add("a contact, for chela to judge", event(fromAnn, "7", plain("Hi.")))
		s.add("a LID with the digits of the own number", event(own(ownLID, types.NewJID(ownPhone.User, "lid")), "8", plain("Hi.")))
		s.add("a mention of the owner", event(annInFamily, "9", mentioning("@100 dinner?", ownLID)))
		s.add("the owner, in a group", event(own(family, ownLID), "10", plain("At six.")))
		s.add("a reply to the owner", event(annInFamily, "11", replying("Good.", "10", ownLID, plain("At six."))))
		s.add("a forward", event(toSelf, "12", extended("/approve", &waE2E.ContextInfo{IsForwarded: new(true)})))
		s.add("a reply to that forward", event(toSelf, "13", replying("Sum up.", "12", ownLID, plain("/approve"))))
		golden.Check(t, "personal.txt", strings.ReplaceAll(s.String(), answer, "ANSWER"))
	})
}

func TestWhatIsHeardOnASpareNumber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := transcript{rig: linkedRig(t, true, `{"selfChatMode": false}`).listen()}
		hidden := types.MessageSource{Chat: bobLID, Sender: onDevice(bobLID, 2)}
		s.add("a sender whose number is hidden", event(hidden, "1", plain("*Hi* `rm *.go`")))
		s.must(s.store.devices.LIDMap.PutLIDMapping(t.Context(), bobLID, types.NewJID("447700900123", types.DefaultUserServer)))
		s.add("the same once it is known", event(hidden, "2", plain("Hi.")))
		s.add("self-chat, which is off", event(toSelf, "3", plain("Hi.")))
		s.add("mentions", event(annInFamily, "4", mentioning("@100 ask @456, not @4567", ownLID, bobLID)))

		answer := s.send(bridge.Outgoing{Chat: familyChat, Text: "Shall I?"})
		s.add("a reply to the assistant, with a false quote", event(annInFamily, "5", replying("Yes.", answer, ownLID, plain("I will pay."))))
		s.add("a reply to what it never said", event(annInFamily, "6", replying("Do.", "99", ownLID, plain("I will pay."))))
		s.add("a reaction to the assistant", event(annInFamily, "7", reacting(answer, "👍")))
		s.add("a reaction taken back", event(annInFamily, "8", reacting(answer, "")))
		s.pass(time.Minute)
		s.add("an edit", event(annInFamily, "9", editing("5", "No.")))
		s.add("an edit of another's message", event(bobInFamily, "10", editing("5", "Yes.")))
		secret := &waE2E.Message{SecretEncryptedMessage: &waE2E.SecretEncryptedMessage{
			TargetMessageKey: &waCommon.MessageKey{ID: new("5")}, SecretEncType: waE2E.SecretEncryptedMessage_MESSAGE_EDIT.Enum(),
		}}
		s.add("an encrypted edit without its key", event(annInFamily, "11", secret))
		s.service.edit = editing("5", "Maybe.").EditedMessage.Message
		s.add("an encrypted edit", event(annInFamily, "12", secret))
		golden.Check(t, "spare.txt", strings.ReplaceAll(s.String(), answer, "ANSWER"))
	})
}

func TestEachTypeOfMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := transcript{rig: linkedRig(t, true, "").listen()}
		path, digest := new("/v/1"), []byte{1, 2, 3, 4, 5}
		photo := &waE2E.Message{ImageMessage: &waE2E.ImageMessage{
			DirectPath: path, FileSHA256: digest, Mimetype: new("image/jpeg"), FileLength: new(uint64(9)), Caption: new("Look."),
		}}
		for i, c := range []struct {
			title   string
			message *waE2E.Message
		}{
			{"a photo", photo},
			{"a reply to it", replying("And this?", "0", annLID, photo)},
			{"a voice note", &waE2E.Message{AudioMessage: &waE2E.AudioMessage{
				DirectPath: path, Mimetype: new("audio/ogg; codecs=opus"), PTT: new(true), Seconds: new(uint32(4)),
			}}},
			{"a document", &waE2E.Message{DocumentWithCaptionMessage: &waE2E.FutureProofMessage{Message: &waE2E.Message{
				DocumentMessage: &waE2E.DocumentMessage{DirectPath: path, FileName: new("a.pdf"), Caption: new("Read.")},
			}}}},
			{"a place", &waE2E.Message{LocationMessage: &waE2E.LocationMessage{
				DegreesLatitude: new(52.5), DegreesLongitude: new(13.4), Name: new("The\nzoo"),
			}}},
			{"a contact", &waE2E.Message{ContactMessage: &waE2E.ContactMessage{
				DisplayName: new("Cy"), Vcard: new("BEGIN:VCARD\nitem1.TEL;waid=1:+1 555\nEND:VCARD"),
			}}},
			{"a poll", &waE2E.Message{PollCreationMessageV3: &waE2E.PollCreationMessage{
				Name: new("When?"), Options: []*waE2E.PollCreationMessage_Option{{OptionName: new("Now")}},
			}}},
			{"a sticker", &waE2E.Message{StickerMessage: &waE2E.StickerMessage{}}},
			{"a deletion", new(whatsmeow.Client).BuildRevoke(annLID, types.EmptyJID, "0")},
			{"a group's key", &waE2E.Message{SenderKeyDistributionMessage: &waE2E.SenderKeyDistributionMessage{}}},
		} {
			s.add(c.title, event(fromAnn, fmt.Sprint(i), c.message))
		}
		info := event(fromAnn, "once", nil).Info
		s.add("a message that will come again", &events.UndecryptableMessage{Info: info})
		s.add("a view-once photo", &events.UndecryptableMessage{Info: info, UnavailableType: events.UnavailableTypeViewOnce})

		newsletter := types.NewJID("1", types.NewsletterServer)
		s.add("a status", event(types.MessageSource{Chat: types.StatusBroadcastJID, Sender: annPhone, IsGroup: true}, "a", plain("Hi.")))
		s.add("a newsletter", event(types.MessageSource{Chat: newsletter, Sender: newsletter}, "b", plain("Hi.")))
		s.add("a bot", event(types.MessageSource{Chat: annLID, Sender: types.MetaAIJID}, "c", plain("Hi.")))
		old := event(fromAnn, "d", plain("Last year."))
		old.SourceWebMsg = new(waWeb.WebMessageInfo)
		s.add("an old message", old)
		s.add("the phone's history", &events.HistorySync{Data: new(waHistorySync.HistorySync)})
		golden.Check(t, "types.txt", s.String())
	})
}

func FuzzContent(f *testing.F) {
	photo := &waE2E.Message{ImageMessage: &waE2E.ImageMessage{DirectPath: new("/")}}
	for _, m := range []*waE2E.Message{plain("Hi."), replying("@1 a", "1", annLID, editing("1", "b")), photo} {
		data, _ := proto.Marshal(m)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m := new(waE2E.Message)
		if proto.Unmarshal(data, m) != nil {
			return
		}
		body := contentOf(m)
		if body.file.Size < 0 || renameMentions(body.text, nil) != body.text {
			t.Errorf("%v gave %+v", m, body)
		}
	})
}
