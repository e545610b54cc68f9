package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/chela-agent/chela/llm"
)

// searchStep is how many entries a search reads in one transaction on SQLite, whose only connection the turns need too.
const searchStep = 5000

// A Hit is a message that a search has found.
type Hit struct {
	Conversation, Seq int64
	At                time.Time
	Role              llm.Role
	Text              string
}

// Search returns the latest messages of the user or the assistant that hold every word, in conversations whose keys have a prefix.
// On SQLite it goes back from the last entry that was stored, and stops once it has enough.
func (c Chats) Search(ctx context.Context, prefix string, words []string, limit int) (hits []Hit, err error) {
	var lastRow int64 // It stays zero on PostgreSQL, where one step reads all.
	err = c.store.read(ctx, func(tx *txn) error {
		if !tx.postgres {
			return tx.QueryRow(`SELECT coalesce(max(rowid), 0) FROM entries`).Scan(&lastRow)
		}
		hits, err = findHits(tx, prefix, words, `ORDER BY at DESC, seq DESC`, limit)
		return err
	})
	for ; err == nil && lastRow > 0 && len(hits) < limit; lastRow -= searchStep {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		err = c.store.read(ctx, func(tx *txn) error {
			step := fmt.Sprintf(`AND rowid > %d AND rowid <= %d ORDER BY rowid DESC`, lastRow-searchStep, lastRow)
			more, err := findHits(tx, prefix, words, step, limit-len(hits))
			hits = append(hits, more...)
			return err
		})
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return b.At.Compare(a.At) })
	return hits, err
}

// findHits runs one step of a search. The clauses narrow and order its entries.
func findHits(tx *txn, prefix string, words []string, clauses string, limit int) ([]Hit, error) {
	like := "LIKE"
	if tx.postgres {
		like = "ILIKE"
	}
	args, conditions := []any{prefix, limit}, ""
	for _, word := range words {
		var spellings []string
		for _, pattern := range likePatterns(word) {
			args = append(args, pattern)
			spellings = append(spellings, fmt.Sprintf(`text %s $%d ESCAPE '\'`, like, len(args)))
		}
		conditions += ` AND (` + strings.Join(spellings, " OR ") + `)`
	}
	return scanAll(tx, scanHit, `SELECT conversation, seq, at, role, text FROM entries
		WHERE role != 'tool'`+conditions+` AND (role = 'assistant' OR detail NOT LIKE '%"tag":%')
			AND (SELECT substr(key, 1, length($1)) FROM conversations WHERE id = conversation) = $1 `+clauses+` LIMIT $2`, args...)
}

func scanHit(rows *sql.Rows) (h Hit, err error) {
	var at int64
	err = rows.Scan(&h.Conversation, &h.Seq, &at, &h.Role, &h.Text)
	h.At = time.UnixMilli(at)
	return h, err
}

// likePatterns returns the patterns for texts that hold a word. SQLite ignores the case of ASCII alone, so any other word is
// looked for as it was typed, in lower case, capitalized, and in upper case.
func likePatterns(word string) []string {
	spellings := []string{word}
	if len(word) != utf8.RuneCountInString(word) {
		capitalized := []rune(strings.ToLower(word))
		capitalized[0] = unicode.ToTitle(capitalized[0])
		spellings = append(spellings, strings.ToLower(word), string(capitalized), strings.ToUpper(word))
	}
	escape := strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`, "\x00", "␀")
	for i, spelling := range spellings {
		spellings[i] = "%" + escape.Replace(spelling) + "%"
	}
	slices.Sort(spellings)
	return slices.Compact(spellings)
}
