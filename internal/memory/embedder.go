package memory

import (
	"context"
	"encoding/json"
	"errors"
	"math"

	"github.com/chela-agent/chela/internal/provider"
)

// An Embedder turns text into vectors. Its server is sent the notes.
type Embedder struct {
	Server *provider.Embeddings
	Model  string
	Mask   func(string) string // hides secrets in what is sent
}

// A vector keeps a direction in one signed byte for each dimension.
type vector []byte

func newVector(values []float64) vector {
	largest := math.SmallestNonzeroFloat64
	for _, value := range values {
		largest = max(largest, math.Abs(value))
	}
	v := make(vector, len(values))
	for i, value := range values {
		v[i] = byte(int8(math.Round(value / largest * math.MaxInt8)))
	}
	return v
}

// similarity is the cosine between two vectors of one length.
func (v vector) similarity(other vector) float64 {
	var product, vv, oo int
	for i, b := range other[:len(v)] {
		x, y := int(int8(v[i])), int(int8(b))
		product, vv, oo = product+x*y, vv+x*x, oo+y*y
	}
	return float64(product) / max(1, math.Sqrt(float64(vv)*float64(oo)))
}

// embed returns a vector for each text, all of one length.
func (e *Embedder) embed(ctx context.Context, texts ...string) ([]vector, error) {
	request := struct {
		Model string   `json:"model"`
		Input []string `json:"input"`
	}{Model: e.Model}
	for _, text := range texts {
		request.Input = append(request.Input, e.Mask(text))
	}
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	reply, err := e.Server.Post(ctx, body, e.Mask)
	if err != nil {
		return nil, err
	}
	return decodeVectors(reply, len(texts))
}

var errNoVectors = errors.New("the reply is not one embedding for each text")

func decodeVectors(body []byte, count int) ([]vector, error) {
	var reply struct {
		Data []struct {
			Index     int // Gemini leaves out a zero
			Embedding []float64
		}
	}
	if json.Unmarshal(body, &reply) != nil || len(reply.Data) != count {
		return nil, errNoVectors
	}
	vectors := make([]vector, count)
	for _, d := range reply.Data {
		misplaced := d.Index < 0 || d.Index >= count || vectors[d.Index] != nil
		if misplaced || len(d.Embedding) == 0 || len(d.Embedding) != len(reply.Data[0].Embedding) {
			return nil, errNoVectors
		}
		vectors[d.Index] = newVector(d.Embedding)
	}
	return vectors, nil
}
