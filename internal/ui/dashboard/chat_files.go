package dashboard

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/base/picture"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/attach"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/attachments"
)

// transferTimeout is how long a file has to arrive or to leave. A phone's uplink needs more than other requests get.
const transferTimeout = 10 * time.Minute

// transfers moves the files of conversations to and from the page.
type transfers struct{ gateway Gateway }

// upload saves the request's body as a file for a later message. The query has the file's name, and the conversation's path.
func (t transfers) upload(w http.ResponseWriter, r *http.Request) error {
	rt, release := t.gateway.Borrow()
	defer release()
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(transferTimeout)) // Without these, the usual limits hold.
	_ = control.SetWriteDeadline(time.Now().Add(transferTimeout))
	query := r.URL.Query()
	file := channel.Attachment{Name: query.Get("name"), MediaType: r.Header.Get("Content-Type"), Size: max(r.ContentLength, 0)}
	ref, err := saveUpload(r.Context(), rt, query["path"], file, r.Body)
	if err != nil {
		_, _ = io.Copy(io.Discard, r.Body) // A browser reads no answer until it has sent all.
		return httpapi.Refuse(http.StatusUnprocessableEntity, "failed", "%v", err)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(attachmentView{Name: baseName(ref), Ref: ref}) // A failure means that the page has left.
	return nil
}

func saveUpload(ctx context.Context, rt *agent.Runtime, path chatPath, file channel.Attachment, content io.Reader) (ref string, err error) {
	chat, err := findWritable(ctx, rt, path)
	if err != nil {
		return "", err
	}
	s, err := rt.Peek(ctx, chat.Address)
	if err != nil {
		return "", err
	}
	return attach.Upload(ctx, s, file, content)
}

// download sends the file that the query names: by its blob, or by its ref and its conversation's path.
// Only a picture gets a type, so that a browser runs nothing that it holds.
func (t transfers) download(w http.ResponseWriter, r *http.Request) error {
	rt, release := t.gateway.Borrow()
	defer release()
	query := r.URL.Query()
	file, err := openFile(r.Context(), rt, query["path"], attachmentView{Ref: query.Get("ref"), Blob: query.Get("blob")})
	if err != nil {
		return httpapi.Refuse(http.StatusNotFound, "gone", "%v", err)
	}
	defer file.Close()
	content := bufio.NewReader(file)
	head, _ := content.Peek(512) // A shorter file is no error.
	mediaType := "application/octet-stream"
	if picture.Is(head) {
		mediaType = http.DetectContentType(head)
	}
	w.Header().Set("Content-Type", mediaType)
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
	_, _ = io.Copy(w, content) // A failure means that the page has left.
	return nil
}

func openFile(ctx context.Context, rt *agent.Runtime, path chatPath, a attachmentView) (io.ReadCloser, error) {
	if a.Blob != "" {
		content, err := rt.Store.Blobs().ResolveFile(blob.File{Blob: blob.ID(a.Blob)}).Open()
		if errors.Is(err, store.ErrFileGone) {
			err = errors.New("its copy is no longer kept")
		}
		return content, err
	}
	chat, err := findChat(ctx, rt, path)
	if err != nil {
		return nil, err
	}
	file, err := attachments.Of(rt.Config.StateDir, chat.Address.Key, chat.Shared).Find(a.Ref)
	if err != nil {
		return nil, err
	}
	return os.Open(file.Path)
}
