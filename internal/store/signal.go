package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chela-agent/chela/internal/base/timespan"
)

// Signal sends a short value, as JSON, to the gateways that are listening at that moment.
func (s *Store) Signal(ctx context.Context, value any) error {
	if s.node == nil {
		return nil
	}
	return s.Apply(ctx, statement(`SELECT pg_notify('chela', $1)`, asJSON(value)))
}

// Listen passes on each signal, in the background, until ctx ends. It returns once it has tried to connect.
func (s *Store) Listen(ctx context.Context, heard func(data []byte)) {
	if s.node == nil {
		return
	}
	conn := s.node.subscribe(ctx)
	go func() {
		for {
			if conn != nil {
				relay(ctx, conn, heard)
			}
			if !timespan.Wait(ctx, 250*time.Millisecond) {
				return
			}
			conn = s.node.subscribe(ctx)
		}
	}()
}

// subscribe returns nil if the database is away, which every other use of it reports.
func (n *node) subscribe(ctx context.Context) *pgx.Conn {
	conn, err := pgx.ConnectConfig(ctx, n.config)
	if err != nil {
		return nil
	}
	if _, err := conn.Exec(ctx, "LISTEN chela"); err != nil {
		conn.Close(ctx)
		return nil
	}
	return conn
}

func relay(ctx context.Context, conn *pgx.Conn, heard func(data []byte)) {
	defer conn.Close(ctx)
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return
		}
		heard([]byte(notification.Payload))
	}
}
