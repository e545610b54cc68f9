package telegram

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"

	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

const maxPhoto = 10 << 20

// sendFile sends as a document whatever Telegram does not take as a photo.
func (b *bot) sendFile(ctx context.Context, to destination, file *blob.File) error {
	photo, err := isPhoto(file)
	if err != nil {
		return err
	}
	if photo {
		err := b.upload(ctx, "sendPhoto", "photo", to, file)
		if !isBadRequest(err) {
			return err
		}
	}
	return b.upload(ctx, "sendDocument", "document", to, file)
}

func isPhoto(file *blob.File) (bool, error) {
	if file.Size > maxPhoto {
		return false, nil
	}
	content, err := file.Open()
	if err != nil {
		return false, err
	}
	defer content.Close()
	start, err := io.ReadAll(io.LimitReader(content, 512))
	kind := http.DetectContentType(start)
	return kind == "image/jpeg" || kind == "image/png", err
}

// upload calls a method that takes a file in the given field.
func (b *bot) upload(ctx context.Context, method, field string, to destination, file *blob.File) error {
	fields := map[string]string{"chat_id": to.chat}
	if to.topic != 0 {
		fields["message_thread_id"] = strconv.Itoa(to.topic)
	}
	if to.reply != nil {
		reply, err := json.Marshal(to.reply)
		if err != nil {
			return err
		}
		fields["reply_parameters"] = string(reply)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, b.methodsURL+method, nil)
	if err != nil {
		return err
	}
	if err := adapter.NewUpload(fields, field, file).SetBody(req); err != nil {
		return err
	}
	res, err := b.client.untimed().Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	var answer struct {
		OK bool `json:"ok"`
	}
	if err := json.NewDecoder(res.Body).Decode(&answer); err != nil || !answer.OK {
		return &channel.Error{Message: "the answer to an upload is not Telegram's; check apiRoot and any proxy"}
	}
	return nil
}
