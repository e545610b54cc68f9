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
	method, data := http.MethodGet, []byte(nil)
	if body != nil {
		encoded, err := marshal(body)
		if err != nil {
			return err
		}
		method, data = http.MethodPost, encoded
	}
	t.URL = t.URL.JoinPath("..", path)
	res, explainer, err := t.send(ctx, shared().Do, method, data)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered with HTTP %d", explainer.where(), res.StatusCode)
	}
	return json.NewDecoder(io.LimitReader(res.Body, maxQueryBytes)).Decode(reply)
}
