package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// DefaultLease is how long a silent process keeps its claims.
	DefaultLease = 15 * time.Second

	// maxConnections leaves two of a gateway's 17 for listening: one to signals, and one to the queue.
	maxConnections = 15
	// transactionTimeout keeps a database that has gone silent from holding a turn for ever.
	transactionTimeout = time.Minute
)

// NewPostgres returns the store at a URL, which it reaches on first use. dir is the state folder.
func NewPostgres(dir, url string, lease time.Duration) (*Store, error) {
	if !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		return nil, errors.New("not a URL such as postgres://user:password@host/database")
	}
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, err // The error from pgx hides the password.
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 5*time.Second)
	// A process that is paused inside a transaction must not keep its row locks.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = strconv.FormatInt(lease.Milliseconds(), 10)
	s := &Store{dir: dir, engine: postgres{config}}
	s.node = &node{store: s, config: config, lease: lease, evicted: make(chan struct{})}
	return s, nil
}

// IsPostgres reports whether the database is PostgreSQL, which other machines can use too.
func (s *Store) IsPostgres() bool { return s.node != nil }

// NewListenerPool returns a pool from which the queue takes the connection that it listens on. It needs PostgreSQL.
func (s *Store) NewListenerPool(ctx context.Context) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(s.node.config.ConnString())
	if err != nil {
		return nil, err
	}
	config.ConnConfig, config.MaxConns = s.node.config.Copy(), 1
	return pgxpool.NewWithConfig(ctx, config)
}

// DB returns the connections, for a queue to keep its tables beside chela's.
func (s *Store) DB(ctx context.Context) (*sql.DB, error) {
	db, err := s.open(ctx)
	return db, s.wrap(err)
}

type postgres struct{ config *pgx.ConnConfig }

func (e postgres) String() string {
	return fmt.Sprintf("PostgreSQL at %s:%d/%s", e.config.Host, e.config.Port, e.config.Database)
}

func (postgres) exists() bool   { return true }
func (postgres) vanished() bool { return false }

func (postgres) transact(ctx context.Context, db *sql.DB, readOnly bool, work func(*txn) error) error {
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	var options sql.TxOptions
	if readOnly {
		options = snapshot
	}
	return txn{ctx: ctx, postgres: true}.run(db, options, work)
}

var snapshot = sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}

func (e postgres) open(ctx context.Context) (*sql.DB, error) {
	db := stdlib.OpenDB(*e.config)
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	if err := e.transact(ctx, db, false, migratePostgres); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func migratePostgres(tx *txn) error {
	if err := tx.serialize("schema"); err != nil {
		return err
	}
	version, err := postgresVersion(tx)
	if err != nil {
		return err
	}
	scripts, err := postgresSchema.migrations(version)
	if len(scripts) == 0 {
		return err
	}
	if _, err := tx.Exec(strings.Join(scripts, "\n")); err != nil {
		return err
	}
	_, err = tx.Exec(`UPDATE schema_version SET version = $1`, version+len(scripts))
	return err
}

// postgresVersion returns the database's schema version, which is 0 for an empty database.
func postgresVersion(tx *txn) (version int, err error) {
	const isVersioned = `SELECT EXISTS (SELECT 1 FROM pg_tables WHERE schemaname = current_schema AND tablename = 'schema_version')`
	var versioned bool
	if err := tx.QueryRow(isVersioned).Scan(&versioned); err != nil || !versioned {
		return 0, err
	}
	err = tx.QueryRow(`SELECT version FROM schema_version`).Scan(&version)
	return version, err
}
