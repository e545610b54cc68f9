package memory

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"
)

const (
	// One search starts no batch after embedTime, and waits for none past embedTimeout.
	embedTime, embedTimeout = 3 * time.Second, 10 * time.Second
	// Batches start small, so that a slow server gets some done.
	firstBatch, largestBatch = 4, 64
	mostEmbedded             = 4096 // in one search

	// meaningShare is the part of a score that does not come from words.
	meaningShare = 0.35
	// leastSimilarity keeps out what has nothing to do with the question.
	leastSimilarity = 0.2
)

// A meaning is a question's vector, and the model whose vectors compare with it.
type meaning struct {
	question vector
	model    int64
}

// An embeddingsError is the endpoint's failure, which a search survives.
type embeddingsError struct {
	host string
	err  error
}

func (e embeddingsError) Error() string {
	return fmt.Sprintf("the embeddings server %s failed: %v", e.host, e.err)
}

// embed gets the question's vector, and those of as many new passages as there is
// time for, and reports whether any may be left. The index is not held meanwhile.
func (s *search) embed(ctx context.Context) (more bool, err error) {
	e, end := s.Embedder, time.Now().Add(embedTime)
	limited, cancel := context.WithTimeoutCause(ctx, embedTimeout, fmt.Errorf("no answer in %v", embedTimeout))
	defer cancel()
	question, err := e.embed(limited, s.Text)
	if err != nil {
		return true, embeddingsError{e.Server.Host(), err}
	}
	s.meaning = meaning{question[0], int64(digest(fmt.Sprintf("%s %s %d", e.Server.Host(), e.Model, len(question[0]))))}

	for _, open := range s.embeddable() {
		more, err = s.embedIndex(ctx, open, func(texts []string) ([]vector, error) {
			return e.embedUntil(limited, end, texts, len(question[0]))
		})
		if more || err != nil {
			break
		}
	}
	return more, err
}

// An opener runs use on an index that is up to date, unless there is nothing to index.
type opener func(ctx context.Context, use func(*index) error) error

// embeddable returns the indexes whose text may be sent to the server, the notes first.
func (s *search) embeddable() (all []opener) {
	if s.Index != "" {
		all = append(all, s.withIndex)
	}
	if s.Conversations != nil && s.Conversations.Embed {
		all = append(all, func(ctx context.Context, use func(*index) error) error {
			return s.Conversations.withIndex(ctx, func(p *part) error {
				if p == nil {
					return nil
				}
				return use(p.index)
			})
		})
	}
	return all
}

// embedIndex stores the vectors that embed gives for an index's new passages, and reports whether any may be left.
func (s *search) embedIndex(ctx context.Context, open opener, embed func([]string) ([]vector, error)) (more bool, err error) {
	var texts []string
	err = open(ctx, func(x *index) (err error) {
		texts, err = x.unembedded(s.meaning.model)
		return err
	})
	if err != nil || len(texts) == 0 {
		return false, err
	}
	vectors, failure := embed(texts)
	err = open(ctx, func(x *index) error { return x.addVectors(s.meaning.model, texts, vectors) })
	if err == nil && failure != nil {
		err = embeddingsError{s.Embedder.Server.Host(), failure}
	}
	return len(vectors) < len(texts) || len(texts) == mostEmbedded, err
}

// embedUntil returns the vectors of the first texts, even with an error.
func (e *Embedder) embedUntil(ctx context.Context, end time.Time, texts []string, width int) (vectors []vector, err error) {
	for size := firstBatch; len(vectors) < len(texts) && (vectors == nil || time.Now().Before(end)); size = min(2*size, largestBatch) {
		batch, err := e.embed(ctx, texts[len(vectors):min(len(vectors)+size, len(texts))]...)
		if err != nil {
			return vectors, err
		}
		if len(batch[0]) != width {
			return vectors, errors.New("its embeddings differ in length")
		}
		vectors = append(vectors, batch...)
	}
	return vectors, nil
}

// unembedded returns the texts that have no vector, the last indexed first.
func (x *index) unembedded(model int64) (texts []string, err error) {
	var text string
	seen := map[string]bool{}
	err = x.each(`SELECT text FROM passages p
		WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE digest = p.digest AND model = ?) ORDER BY id DESC`,
		[]any{model}, []any{&text}, func() bool {
			if !seen[text] {
				texts, seen[text] = append(texts, text), true
			}
			return len(texts) < mostEmbedded
		})
	return texts, err
}

// addVectors files them by their text, so that an edit to a note costs only the passages that it changed.
func (x *index) addVectors(model int64, texts []string, vectors []vector) error {
	for i, v := range vectors {
		if _, err := x.tx.Exec("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", int64(digest(texts[i])), model, []byte(v)); err != nil {
			return err
		}
	}
	_, err := x.tx.Exec("DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM passages)")
	return err
}

// scoreMeaning blends similarity into the scores. Models differ in their range,
// so it is measured from the mean to the best. A passage with no vector keeps its score.
func (r *ranking) scoreMeaning(c *corpus, m meaning) error {
	similarities, err := c.similarities(m)
	if err != nil {
		return err
	}
	if len(similarities) != len(r.scores) {
		return errDamaged
	}
	sum, count, best := 0.0, 4.0, 0.0 // Four unrelated passages are assumed, since a mean of very few says nothing.
	for _, similarity := range similarities {
		if !math.IsNaN(similarity) {
			sum, count, best = sum+similarity, count+1, max(best, similarity)
		}
	}
	mean := sum / count
	for i, similarity := range similarities {
		if math.IsNaN(similarity) {
			continue
		}
		r.scores[i] *= 1 - meaningShare
		if similarity > max(mean, leastSimilarity) {
			r.scores[i] += meaningShare * (similarity - mean) / (best - mean)
		}
	}
	r.normalize()
	return nil
}

// similarities returns one for each passage that is not hidden, or NaN where it has no vector.
func (x *index) similarities(m meaning, hidden func(id int) bool) (all []float64, err error) {
	var id int
	var v sql.RawBytes
	const query = "SELECT id, vector FROM passages p LEFT JOIN vectors v ON v.digest = p.digest AND model = ? ORDER BY id"
	err = x.each(query, []any{m.model}, []any{&id, &v}, func() bool {
		if hidden(id) {
			return true
		}
		similarity := math.NaN()
		if len(v) == len(m.question) {
			similarity = m.question.similarity(vector(v))
		}
		all = append(all, similarity)
		return true
	})
	return all, err
}
