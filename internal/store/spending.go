package store

import (
	"context"
	"database/sql"
	"math"
	"time"

	"github.com/chela-agent/chela/llm"
)

const (
	// spendingShards is how many rows share one sum on PostgreSQL, where a transaction locks the row that it adds to.
	spendingShards = 8
	// quarterHourLayout is the form of the day of a call from before the table of spending, which is in UTC.
	quarterHourLayout = "2006-01-02T15:04"
)

// An Account says whose spending a call is. A call with the zero value is nobody's.
type Account struct {
	Agent string
	Day   string // 2027-01-11, in the agent's zone
	// Unattended says that no person's message caused the call.
	Unattended bool
}

// Charge adds a call to its account's spending. [Store.Commit] does that for the calls that it stores.
func Charge(call Call) Change { return func(tx *txn) error { return call.charge(tx, 0) } }

func (call Call) charge(tx *txn, conversation int64) error {
	a, u := call.Account, call.Usage
	if a.Agent == "" {
		return nil
	}
	var shard, nanodollars, unpricedCalls, unpricedTokens int64
	if tx.postgres {
		shard = conversation % spendingShards
	}
	if call.Cost != nil {
		nanodollars = int64(math.Round(*call.Cost * 1e9))
	} else {
		unpricedCalls, unpricedTokens = 1, int64(u.Input()+u.Output)
	}
	_, err := tx.Exec(`INSERT INTO spending VALUES ($1, $2, $3, $4, $5, 1, $6, $7, $8, $9, $10, $11, $12)`+addToSpending,
		a.Day, a.Agent, string(call.Purpose), a.Unattended, shard,
		u.Fresh, u.CacheRead, u.CacheWrite, u.Output, nanodollars, unpricedCalls, unpricedTokens)
	return err
}

// addToSpending ends an INSERT into the spending table, and has it add to any rows that are there.
const addToSpending = ` ON CONFLICT (day, agent, purpose, unattended, shard) DO UPDATE SET calls = spending.calls + excluded.calls,
	fresh = spending.fresh + excluded.fresh, output = spending.output + excluded.output,
	cache_read = spending.cache_read + excluded.cache_read, cache_write = spending.cache_write + excluded.cache_write,
	nanodollars = spending.nanodollars + excluded.nanodollars, unpriced_calls = spending.unpriced_calls + excluded.unpriced_calls,
	unpriced_tokens = spending.unpriced_tokens + excluded.unpriced_tokens`

// Spent adds up the calls of one account and purpose.
type Spent struct {
	Account
	Purpose Purpose
	Calls   int
	Usage   llm.Usage
	// Cost is in US dollars, and leaves out the calls whose price is unknown.
	Cost                          float64
	UnpricedCalls, UnpricedTokens int
}

// Spending reads what has been spent.
type Spending struct{ store *Store }

// Spending returns the store's record of spending.
func (s *Store) Spending() Spending { return Spending{s} }

// Between returns an agent's spending, or every agent's for "", on the days from first to last. Both are in the zone of those days.
// Its time grows with the days and the agents, and not with the calls.
func (s Spending) Between(ctx context.Context, agent string, first, last time.Time) (spent []Spent, err error) {
	from, to := first.Format(time.DateOnly), last.Format(time.DateOnly)
	var rows []Spent
	err = s.store.read(ctx, func(tx *txn) error {
		// The range is wider by a day on each side, for the days that are in UTC.
		rows, err = scanAll(tx, scanSpent, `SELECT day, agent, unattended, purpose, calls, fresh, cache_read, cache_write, output,
			nanodollars, unpriced_calls, unpriced_tokens FROM spending WHERE day > $1 AND day < $2 AND $3 IN ('', agent)`,
			first.AddDate(0, 0, -1).Format(time.DateOnly), last.AddDate(0, 0, 2).Format(time.DateOnly), agent)
		return err
	})
	for _, row := range rows {
		if len(row.Day) == len(quarterHourLayout) {
			at, _ := time.Parse(quarterHourLayout, row.Day) // A damaged one falls out of the range.
			row.Day = at.In(first.Location()).Format(time.DateOnly)
		}
		if from <= row.Day && row.Day <= to {
			spent = append(spent, row)
		}
	}
	return spent, err
}

func scanSpent(rows *sql.Rows) (s Spent, err error) {
	var nanodollars int64
	u := &s.Usage
	err = rows.Scan(&s.Day, &s.Agent, &s.Unattended, &s.Purpose, &s.Calls, &u.Fresh, &u.CacheRead, &u.CacheWrite, &u.Output,
		&nanodollars, &s.UnpricedCalls, &s.UnpricedTokens)
	s.Cost = float64(nanodollars) / 1e9
	return s, err
}
