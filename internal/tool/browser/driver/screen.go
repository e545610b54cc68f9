package driver

import (
	"context"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
)

// MaxPictureHeight is where the picture of a whole page is cut, in pixels.
const MaxPictureHeight = 8000

// A Screen is what a tab displays.
type Screen struct{ dom *DOM }

type metrics struct {
	Viewport struct {
		X      float64 `json:"pageX"`
		Y      float64 `json:"pageY"`
		Width  float64 `json:"clientWidth"`
		Height float64 `json:"clientHeight"`
	} `json:"cssLayoutViewport"`
	Content struct {
		Height float64 `json:"height"`
	} `json:"cssContentSize"`
}

func measure(ctx context.Context, s cdp.Session) (m metrics, err error) {
	err = s.Call(ctx, "Page.getLayoutMetrics", nil, &m)
	return m, err
}

type clip struct {
	Point
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
	Scale  float64 `json:"scale"`
}

// A Shot says what a screenshot shows. The zero value is the viewport.
type Shot struct {
	Format   string // "png" or "jpeg"
	FullPage bool
	Element  *Element
}

type file struct {
	Data []byte `json:"data"`
}

// Screenshot returns a picture, and whether it was cut at [MaxPictureHeight].
func (s *Screen) Screenshot(ctx context.Context, shot Shot) (data []byte, cut bool, err error) {
	if _, err := s.dom.top(ctx); err != nil {
		return nil, false, err
	}
	if err := s.Show(ctx); err != nil {
		return nil, false, err
	}
	area, err := s.areaOf(ctx, shot)
	if err != nil {
		return nil, false, err
	}
	if area != nil && area.Height > MaxPictureHeight {
		area.Height, cut = MaxPictureHeight, true
	}
	var picture file
	err = s.dom.session.Call(ctx, "Page.captureScreenshot", struct {
		Format string `json:"format,omitempty"`
		Clip   *clip  `json:"clip,omitempty"`
		Beyond bool   `json:"captureBeyondViewport"`
	}{shot.Format, area, area != nil}, &picture)
	return picture.Data, cut, err
}

// areaOf returns the part of the page that a shot shows, or nil for the viewport.
func (s *Screen) areaOf(ctx context.Context, shot Shot) (*clip, error) {
	if shot.Element == nil && !shot.FullPage {
		return nil, nil
	}
	if shot.Element == nil {
		m, err := measure(ctx, s.dom.session)
		return &clip{Width: m.Viewport.Width, Height: m.Content.Height, Scale: 1}, err
	}
	if err := shot.Element.ScrollIntoView(ctx); err != nil {
		return nil, err
	}
	r, err := shot.Element.bounds(ctx)
	if err != nil {
		return nil, err
	}
	m, err := measure(ctx, s.dom.session)
	return &clip{Point{r.left + m.Viewport.X, r.top + m.Viewport.Y}, min(r.right-r.left, MaxPictureHeight), r.bottom - r.top, 1}, err
}

// PDF prints the page.
func (s *Screen) PDF(ctx context.Context) ([]byte, error) {
	if _, err := s.dom.top(ctx); err != nil {
		return nil, err
	}
	var pdf file
	err := s.dom.session.Call(ctx, "Page.printToPDF", struct {
		Background bool `json:"printBackground"`
	}{true}, &pdf)
	return pdf.Data, err
}

// Show brings the tab to the front of its window.
func (s *Screen) Show(ctx context.Context) error {
	return s.dom.session.Call(ctx, "Page.bringToFront", nil, nil)
}

// Resize sets the size of the viewport.
func (s *Screen) Resize(ctx context.Context, width, height int) error {
	return s.dom.session.Call(ctx, "Emulation.setDeviceMetricsOverride", struct {
		Width  int  `json:"width"`
		Height int  `json:"height"`
		Scale  int  `json:"deviceScaleFactor"`
		Mobile bool `json:"mobile"`
	}{width, height, 1, false}, nil)
}
