package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// maxQueryBytes is several times the longest description of a model, which holds its licence.
const maxQueryBytes = 16 << 20

// Query asks the target's server for something other than an answer, and decodes the JSON into reply.
// The path is relative to the target's URL. A nil body makes it a GET.
func (t Target) Query(ctx context.Context, path string, body, reply any) error {
	data, err := marshal(body)
	if err != nil {
		return err
	}
	t.URL = t.URL.JoinPath("..", path)
	res, _, err := t.Post(ctx, func(req *http.Request) (*http.Response, error) {
		if body == nil {
			req.Method, req.Body, req.ContentLength = http.MethodGet, http.NoBody, 0
			req.GetBody = func() (io.ReadCloser, error) { return http.NoBody, nil }
		}
		return shared().Do(req)
	}, data)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered with HTTP %d", t.where(), res.StatusCode)
	}
	return json.NewDecoder(io.LimitReader(res.Body, maxQueryBytes)).Decode(reply)
}
