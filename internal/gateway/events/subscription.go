package events

import "context"

// Backlog is how many events wait for a subscriber before the oldest are dropped.
const Backlog = 4096

// A Subscription queues the events of one viewer.
type Subscription struct {
	hub    *Hub
	viewer Viewer
	ready  chan struct{} // has a value if pending may have events

	pending Batch // guarded by the hub's lock
}

// A Batch is all that has happened since a subscriber last looked.
type Batch struct {
	// Missed counts the events before these that were dropped, because the subscriber fell behind.
	Missed int
	Events []Envelope
}

// offer needs the hub's lock. It drops the oldest event and not the newest, so that the end of a turn still arrives.
func (s *Subscription) offer(e Envelope) {
	e, visible := s.viewer.view(e)
	if !visible {
		return
	}
	if len(s.pending.Events) == Backlog {
		s.pending.Events = s.pending.Events[1:]
		s.pending.Missed++
	}
	s.pending.Events = append(s.pending.Events, e)
	select {
	case s.ready <- struct{}{}:
	default:
	}
}

// Next waits for at least one event. Once ctx has ended it returns those that are waiting, or else the context's error.
func (s *Subscription) Next(ctx context.Context) (Batch, error) {
	for {
		err := ctx.Err() // This comes first, so that no event from before the end is left behind.
		batch := s.take()
		if len(batch.Events) > 0 {
			return batch, nil
		}
		if err != nil {
			return Batch{}, err
		}
		select {
		case <-s.ready:
		case <-ctx.Done():
		}
	}
}

func (s *Subscription) take() Batch {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	batch := s.pending
	s.pending = Batch{}
	return batch
}

// Close ends the subscription.
func (s *Subscription) Close() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	delete(s.hub.subscribers, s)
}
