package serve

import (
	"context"

	"radio-dm-gateway/internal/gateway"
)

// session is what one connect began.
type session struct {
	ctx context.Context
	end context.CancelCauseFunc
	// started is closed once gateway or err is set.
	started chan struct{}
	gateway *gateway.Instance
	err     error
	// released is closed once this and all earlier sessions have let go of the radio and the folder.
	released chan struct{}
}

func newSession(ctx context.Context) *session {
	s := &session{started: make(chan struct{}), released: make(chan struct{})}
	s.ctx, s.end = context.WithCancelCause(ctx)
	return s
}

// noSession stands before the first connect.
func noSession() *session {
	s := newSession(context.Background())
	s.end(nil)
	close(s.started)
	close(s.released)
	return s
}

// run starts a gateway once the previous session is over, and keeps it until this one ends.
func (s *session) run(previous *session, options gateway.Options) {
	defer close(s.released)
	<-previous.released
	if s.ctx.Err() == nil {
		s.gateway, s.err = gateway.Start(s.ctx, options)
	}
	close(s.started)
	if s.gateway != nil {
		<-s.ctx.Done()
		s.gateway.Close()
	}
}

// running is nil until the gateway has started, and from the moment that the session is ended.
func (s *session) running() *gateway.Instance {
	select {
	case <-s.started:
		if s.ctx.Err() == nil {
			return s.gateway
		}
	default:
	}
	return nil
}
