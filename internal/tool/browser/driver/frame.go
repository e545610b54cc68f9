package driver

import (
	"context"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
)

// A frame is one document of a tab.
type frame struct {
	session cdp.Session
	id      string
	// loader changes whenever the frame gets another document.
	loader string
	// site is the address of the page that has power over the document. An empty frame's is that of its parent.
	site   string
	failed bool     // It shows the browser's page about an address that could not be loaded.
	owner  *Element // the iframe that shows it, if known
}

type frameTree struct {
	Frame struct {
		ID          string `json:"id"`
		Loader      string `json:"loaderId"`
		URL         string `json:"url"`
		Unreachable string `json:"unreachableUrl"`
	} `json:"frame"`
	Children []frameTree `json:"childFrames"`
}

func frameTreeOf(ctx context.Context, s cdp.Session) (frameTree, error) {
	var result struct {
		Tree frameTree `json:"frameTree"`
	}
	err := s.Call(ctx, "Page.getFrameTree", nil, &result)
	return result.Tree, err
}

func (tree frameTree) find(id, site string) *frame {
	if address := strings.TrimPrefix(tree.Frame.URL, "blob:"); !strings.HasPrefix(address, "about:") || site == "" {
		site = address
	}
	if tree.Frame.ID == id {
		return &frame{id: id, loader: tree.Frame.Loader, site: site, failed: tree.Frame.Unreachable != ""}
	}
	for _, child := range tree.Children {
		if found := child.find(id, site); found != nil {
			return found
		}
	}
	return nil
}

func findFrame(ctx context.Context, s cdp.Session, id string, owner *Element) (*frame, error) {
	tree, err := frameTreeOf(ctx, s)
	if err != nil {
		return nil, err
	}
	f := tree.find(id, "")
	if f == nil {
		return nil, ErrStale
	}
	f.session, f.owner = s, owner
	return f, nil
}

// addresses leaves out the frames that have none, since those belong to the page around them.
func (tree frameTree) addresses() (found []string) {
	if address := strings.TrimPrefix(tree.Frame.URL, "blob:"); strings.HasPrefix(address, "http") {
		found = append(found, address)
	}
	for _, child := range tree.Children {
		found = append(found, child.addresses()...)
	}
	return found
}

// origin returns the point of the tab's viewport from which the frame's process counts its coordinates.
func (f *frame) origin(ctx context.Context) (Point, error) {
	if f.owner == nil {
		return Point{}, nil
	}
	outer, err := f.owner.frame.origin(ctx)
	if err != nil || f.owner.frame.session == f.session {
		return outer, err
	}
	var result struct {
		Model struct {
			Content quad `json:"content"`
		} `json:"model"`
	}
	if err := f.owner.frame.session.Call(ctx, "DOM.getBoxModel", nodeParam{f.owner.node}, &result); err != nil {
		return Point{}, fmt.Errorf("its frame is not displayed: %w", err)
	}
	box := result.Model.Content.bounds(outer)
	return Point{box.left, box.top}, nil
}
