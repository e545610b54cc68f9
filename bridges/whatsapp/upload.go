package main

import (
	"cmp"
	"context"
	"fmt"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"io"
	"math"
	"os"
	"time"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waE2E"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/opus"
)

// maxInline is the largest picture, sound or video that is sent as one. A larger one goes as a document.
const maxInline = 16 << 20

// A shape is how WhatsApp is to show a file.
type shape struct {
	kind          whatsmeow.MediaType
	mediaType     string
	width, height uint32
	voice         bool
	seconds       uint32
}

// shapeOf makes a document of whatever a phone might fail to show or play.
func shapeOf(content *io.SectionReader, mediaType string) shape {
	document := shape{kind: whatsmeow.MediaDocument, mediaType: cmp.Or(mediaType, "application/octet-stream")}
	if content.Size() > maxInline {
		return document
	}
	switch mediaType {
	case "image/jpeg", "image/png":
		if picture, format, err := image.DecodeConfig(content); err == nil {
			return shape{kind: whatsmeow.MediaImage, mediaType: "image/" + format, width: uint32(picture.Width), height: uint32(picture.Height)}
		}
	case "audio/ogg", "audio/opus", "application/ogg":
		if length, isOpus := opus.Duration(content); isOpus {
			seconds := uint32(max(math.Round(length.Seconds()), 1))
			return shape{kind: whatsmeow.MediaAudio, mediaType: "audio/ogg; codecs=opus", voice: true, seconds: seconds}
		}
	case "audio/mpeg", "audio/mp4", "audio/aac":
		return shape{kind: whatsmeow.MediaAudio, mediaType: mediaType}
	case "video/mp4":
		return shape{kind: whatsmeow.MediaVideo, mediaType: mediaType}
	}
	return document
}

// upload puts a file on WhatsApp's servers, and returns the message that shows it.
func upload(ctx context.Context, c client, f bridge.File, info *waE2E.ContextInfo) (*waE2E.Message, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, permanent("%s cannot be read: %v", f.Name, err)
	}
	defer file.Close()
	s := shapeOf(io.NewSectionReader(file, 0, f.Size), f.MediaType)
	up, err := c.UploadReader(ctx, file, nil, s.kind)
	if err != nil {
		return nil, fmt.Errorf("%s could not be uploaded to WhatsApp: %w", f.Name, err)
	}
	now := time.Now().Unix()
	switch s.kind {
	case whatsmeow.MediaImage:
		return &waE2E.Message{ImageMessage: &waE2E.ImageMessage{
			URL: &up.URL, DirectPath: &up.DirectPath, MediaKey: up.MediaKey, MediaKeyTimestamp: &now, Mimetype: &s.mediaType,
			FileSHA256: up.FileSHA256, FileEncSHA256: up.FileEncSHA256, FileLength: &up.FileLength, ContextInfo: info,
			Width: &s.width, Height: &s.height,
		}}, nil
	case whatsmeow.MediaAudio:
		return &waE2E.Message{AudioMessage: &waE2E.AudioMessage{
			URL: &up.URL, DirectPath: &up.DirectPath, MediaKey: up.MediaKey, MediaKeyTimestamp: &now, Mimetype: &s.mediaType,
			FileSHA256: up.FileSHA256, FileEncSHA256: up.FileEncSHA256, FileLength: &up.FileLength, ContextInfo: info,
			PTT: &s.voice, Seconds: &s.seconds,
		}}, nil
	case whatsmeow.MediaVideo:
		return &waE2E.Message{VideoMessage: &waE2E.VideoMessage{
			URL: &up.URL, DirectPath: &up.DirectPath, MediaKey: up.MediaKey, MediaKeyTimestamp: &now, Mimetype: &s.mediaType,
			FileSHA256: up.FileSHA256, FileEncSHA256: up.FileEncSHA256, FileLength: &up.FileLength, ContextInfo: info,
		}}, nil
	}
	return &waE2E.Message{DocumentMessage: &waE2E.DocumentMessage{
		URL: &up.URL, DirectPath: &up.DirectPath, MediaKey: up.MediaKey, MediaKeyTimestamp: &now, Mimetype: &s.mediaType,
		FileSHA256: up.FileSHA256, FileEncSHA256: up.FileEncSHA256, FileLength: &up.FileLength, ContextInfo: info,
		FileName: &f.Name, Title: &f.Name,
	}}, nil
}
