package driver

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
	"github.com/chela-agent/chela/internal/tool/browser/outline"
)

// A FileChooser takes the place of the window in which a person would pick the files that a page asks for.
type FileChooser struct {
	session cdp.Session
	input   atomic.Pointer[Element]
}

type chooserEvent struct {
	Frame string         `json:"frameId"`
	Node  outline.NodeID `json:"backendNodeId"`
}

func (c *FileChooser) opened(s cdp.Session, e chooserEvent) {
	c.input.Store(&Element{frame: &frame{session: s, id: e.Frame}, node: e.Node})
}

// Take returns the file input for which the page has asked for files since the last call, waiting for at most limit.
// It returns nil if there is none.
func (c *FileChooser) Take(ctx context.Context, limit time.Duration) (*Element, error) {
	asked, err := poll(ctx, c.session, limit, func() bool { return c.input.Load() != nil })
	if !asked {
		return nil, err
	}
	input := c.input.Swap(nil)
	input.frame, err = findFrame(ctx, input.frame.session, input.frame.id, nil)
	return input, err
}

// IsFileInput reports whether the element takes files itself.
func (e *Element) IsFileInput(ctx context.Context) (is bool, err error) {
	err = e.call(ctx, `function() { return this.localName === "input" && this.type === "file" }`, &is)
	return is, err
}

// SetFiles gives files to a file input. They must exist for as long as the page may send them.
func (e *Element) SetFiles(ctx context.Context, paths []string) error {
	var takesSeveral bool
	if err := e.call(ctx, `function() { return !!this.multiple }`, &takesSeveral); err != nil {
		return err
	}
	if len(paths) > 1 && !takesSeveral {
		return errors.New("that field takes one file")
	}
	return e.frame.session.Call(ctx, "DOM.setFileInputFiles", struct {
		nodeParam
		Files []string `json:"files"`
	}{nodeParam{e.node}, paths}, nil)
}
