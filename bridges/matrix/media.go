package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"image"
	_ "image/gif" // Apps leave room for a picture by its size.
	_ "image/jpeg"
	_ "image/png"
	"io"
	"os"
	"strings"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto/attachment"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/opus"
)

// A mediaRef is the [bridge.Attachment.Ref] of a file, in JSON.
type mediaRef struct {
	URL id.ContentURIString       `json:"url"`
	Key *attachment.EncryptedFile `json:"key,omitempty"`
}

// attachmentOf describes the file of a message.
func attachmentOf(content *event.MessageEventContent) bridge.Attachment {
	ref := mediaRef{URL: content.URL}
	if content.File != nil {
		ref = mediaRef{URL: content.File.URL, Key: &content.File.EncryptedFile}
	}
	encoded, _ := json.Marshal(ref) // It has only strings and a boolean.
	info := content.GetInfo()
	a := bridge.Attachment{
		Ref: string(encoded), ID: string(ref.URL), Name: content.GetFileName(),
		MediaType: info.MimeType, Size: max(int64(info.Size), 0), Seconds: max(info.Duration+500, 0) / 1000,
	}
	switch {
	case content.MsgType == event.MsgImage:
		a.Kind = bridge.Photo
	case content.MsgType == event.MsgVideo:
		a.Kind = bridge.Video
	case content.MSC3245Voice != nil:
		a.Kind = bridge.Voice
	case content.MsgType == event.MsgAudio, strings.HasPrefix(info.MimeType, "audio/"):
		a.Kind = bridge.Audio
	}
	return a
}

// download streams a file from the account's own homeserver. Whether an encrypted one was altered shows only at its end.
func download(ctx context.Context, client *mautrix.Client, encodedRef string, w io.Writer) error {
	var ref mediaRef
	if err := json.Unmarshal([]byte(encodedRef), &ref); err != nil {
		return permanent("the reference names no file")
	}
	address, err := ref.URL.Parse()
	if err != nil || !address.IsValid() {
		return permanent("the message has no valid address for its file")
	}
	if ref.Key != nil && ref.Key.PrepareForDecryption() != nil {
		return permanent("the message has no valid key for its file")
	}
	response, err := client.Download(ctx, address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if ref.Key == nil {
		_, err = io.Copy(w, response.Body)
		return err
	}
	plain := ref.Key.DecryptStream(response.Body)
	if _, err := io.Copy(w, plain); err != nil {
		return err
	}
	err = plain.Close()
	if errors.Is(err, attachment.ErrHashMismatch) {
		return permanent("the file is not the one that was sent")
	}
	return err
}

// upload stores a file on the homeserver, and returns the message that shows it.
// The homeserver learns neither the name nor the type of an encrypted one.
func upload(ctx context.Context, client *mautrix.Client, f bridge.File, encrypted bool) (*event.MessageEventContent, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, permanent("the file cannot be read: %v", err)
	}
	defer file.Close()
	// A homeserver that refuses a large file may only close the connection, which would look like a passing fault.
	limits, err := client.GetMediaConfig(ctx)
	if err == nil && limits.UploadSize > 0 && f.Size > limits.UploadSize {
		return nil, permanent("the file has %d bytes, and the homeserver takes at most %d", f.Size, limits.UploadSize)
	}
	content, data := describe(f, file), io.NewSectionReader(file, 0, f.Size)
	request := mautrix.ReqUploadMedia{Content: data, ContentLength: f.Size, ContentType: content.Info.MimeType, FileName: f.Name}
	if !encrypted {
		stored, err := client.UploadMedia(ctx, request)
		if err != nil {
			return nil, err
		}
		content.URL = stored.ContentURI.CUString()
		return content, nil
	}
	key := attachment.NewEncryptedFile()
	sealed := key.EncryptStream(data)
	request.Content, request.ContentType, request.FileName = io.NopCloser(sealed), "application/octet-stream", ""
	stored, err := client.UploadMedia(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := sealed.Close(); err != nil { // This puts the hash in the key.
		return nil, err
	}
	content.File = &event.EncryptedFileInfo{EncryptedFile: *key, URL: stored.ContentURI.CUString()}
	return content, nil
}

// describe returns the message for a file, without its address.
func describe(f bridge.File, data io.ReaderAt) *event.MessageEventContent {
	info := &event.FileInfo{MimeType: cmp.Or(f.MediaType, "application/octet-stream"), Size: int(f.Size)}
	content := &event.MessageEventContent{MsgType: event.MsgFile, Body: f.Name, FileName: f.Name, Info: info, Mentions: &event.Mentions{}}
	family, _, _ := strings.Cut(f.MediaType, "/")
	switch {
	case family == "image" && f.MediaType != "image/svg+xml":
		size, _, _ := image.DecodeConfig(io.NewSectionReader(data, 0, f.Size)) // The size is left out if it is not known.
		content.MsgType, info.Width, info.Height = event.MsgImage, size.Width, size.Height
	case family == "video":
		content.MsgType = event.MsgVideo
	case family == "audio":
		length, _ := opus.Duration(io.NewSectionReader(data, 0, f.Size))
		content.MsgType, info.Duration = event.MsgAudio, int(length.Milliseconds())
		if info.Duration > 0 {
			content.MSC3245Voice, content.MSC1767Audio = &event.MSC3245Voice{}, &event.MSC1767Audio{Duration: info.Duration}
		}
	}
	return content
}
