package store

import (
	"context"
	"database/sql"
	"time"
)

// A QuestionRow is a question to an owner as it is stored. The store does not read its body.
type QuestionRow struct {
	ID     string
	Source string // It names what asked: a conversation, a job or a heartbeat.
	Key    string // It is the conversation with which the row is erased.
	At     int64  // It is in Unix milliseconds.
	Open   bool
	// Place and Person are the two names under which the question's chat may be written to. Either may be empty.
	Place, Person string
	// Overtaken says that something else has been said in that chat since.
	Overtaken bool
	Body      string
}

const questionColumns = `id, source, key, at, open, place, person, overtaken, body`

// Questions reads the table of questions. Each method returns the oldest first.
type Questions struct{ store *Store }

// Questions returns the store's questions.
func (s *Store) Questions() Questions { return Questions{s} }

// Open returns the questions that can still be answered.
func (q Questions) Open(ctx context.Context) ([]QuestionRow, error) { return q.rows(ctx, `open = 1`) }

// WithID returns one question, or none.
func (q Questions) WithID(ctx context.Context, id string) ([]QuestionRow, error) {
	return q.rows(ctx, `id = $1`, id)
}

// From returns a source's questions, open or not.
func (q Questions) From(ctx context.Context, source string) ([]QuestionRow, error) {
	return q.rows(ctx, `source = $1`, source)
}

func (q Questions) rows(ctx context.Context, where string, args ...any) ([]QuestionRow, error) {
	return readAll(ctx, q.store, scanQuestion, `SELECT `+questionColumns+` FROM questions WHERE `+where+` ORDER BY seq`, args...)
}

func scanQuestion(rows *sql.Rows) (r QuestionRow, err error) {
	err = rows.Scan(&r.ID, &r.Source, &r.Key, &r.At, &r.Open, &r.Place, &r.Person, &r.Overtaken, &r.Body)
	return r, err
}

// AddQuestion stores a new question.
func AddQuestion(r QuestionRow) Change {
	return statement(`INSERT INTO questions (`+questionColumns+`) VALUES `+placeholders(1, 9),
		r.ID, r.Source, r.Key, r.At, r.Open, r.Place, r.Person, r.Overtaken, r.Body)
}

// ReviseQuestion changes a question as it now stands, if there is one with that id, and makes the further change
// that revise returns. No other process can change the question in between.
func ReviseQuestion(id string, revise func(*QuestionRow) Change) Change {
	return func(tx *txn) error {
		// Reading by an update locks the row, in any database.
		rows, err := scanAll(tx, scanQuestion, `UPDATE questions SET open = open WHERE id = $1 RETURNING `+questionColumns, id)
		if err != nil || len(rows) == 0 {
			return err
		}
		r := rows[0]
		then := revise(&r)
		return All(then, statement(`UPDATE questions SET open = $1, place = $2, person = $3, overtaken = $4, body = $5 WHERE id = $6`,
			r.Open, r.Place, r.Person, r.Overtaken, r.Body, id))(tx)
	}
}

// OvertakeQuestions records that something else has been said in a place than its open questions.
func OvertakeQuestions(place string) Change {
	return statement(`UPDATE questions SET overtaken = 1 WHERE open = 1 AND (place = $1 OR person = $1)`, place)
}

// PruneQuestions deletes the questions from before a time.
func PruneQuestions(before time.Time) Change {
	return statement(`DELETE FROM questions WHERE at < $1`, before.UnixMilli())
}
