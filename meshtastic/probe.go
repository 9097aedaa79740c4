package meshtastic

import (
	"context"
	"fmt"
	"time"

	"radio-dm-gateway/meshtastic/wire"
)

// pulse is the radio's signs of life, and the state of its queue.
type pulse struct {
	// inSession counts the frames that only a session past its handshake gets.
	inSession uint64
	// heartbeats counts answers to heartbeats, which a rebooted radio also gives.
	heartbeats uint64
	// echoes says that the radio has reported on an admin packet, lastAdmin.
	echoes    bool
	lastAdmin uint32
	// adminRead is the latest lastAdmin that it has reported on.
	adminRead uint32
	queueFull bool
	// adrift says that bytes were lost, and no frame has since been shown to be the radio's own.
	adrift bool
}

// aliveSince reports whether the session has shown life since before. A
// heartbeat's answer is enough only from a radio that offers nothing better.
func (p pulse) aliveSince(before pulse) bool {
	return p.inSession > before.inSession || !p.echoes && p.heartbeats > before.heartbeats
}

func (p *pulse) note(status *wire.QueueStatus) {
	if id := status.GetPacketId(); id == 0 {
		p.heartbeats++
	} else {
		p.inSession++
		if id == p.lastAdmin {
			p.echoes, p.adrift, p.adminRead = true, false, id
		}
	}
	p.queueFull = status.GetResult() == wire.Reason_REASON_QUEUE_FULL || status.GetFree() == 0 && status.GetCapacity() > 0
}

func (s *session) Probe(ctx context.Context) error {
	before := s.currentPulse()
	err := s.askUntil(ctx, askAgain, func(now pulse) bool { return now.aliveSince(before) })
	switch {
	case err == nil:
		return nil
	case s.Err() != nil:
		return s.Err()
	case s.currentPulse().heartbeats > before.heartbeats:
		return fmt.Errorf("%w: it answers, but has forgotten this session", errRebooted)
	default:
		return fmt.Errorf("the radio does not answer: %w", ctx.Err())
	}
}

// regainStep distrusts the stream until the radio echoes a random id, which no
// stranger's payload can hold. The caller holds mu.
func (s *session) regainStep() {
	s.pulse.adrift = true
	go func() { _ = s.askUntil(context.Background(), askAgain, func(now pulse) bool { return !now.adrift }) }()
}

func (s *session) currentPulse() pulse {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pulse
}

// askUntil asks for the queue's status until enough is satisfied, and asks
// again at intervals because the radio buffers only two answers.
//
// Neither request transmits. Firmware before 2.7.4 ignores the heartbeat; the
// empty admin packet gets a status from any firmware, but not after a reboot.
func (s *session) askUntil(ctx context.Context, interval time.Duration, enough func(pulse) bool) error {
	for {
		s.mu.Lock()
		ping := s.adminPacket(&wire.Admin{})
		s.mu.Unlock()
		heartbeat := &wire.ToRadio{Body: &wire.ToRadio_Heartbeat{Heartbeat: &wire.Heartbeat{}}}
		if err := s.send(ctx, ctx.Done(), heartbeat, packetFrame(ping)); err != nil {
			return err
		}
		if satisfied, err := s.await(ctx, interval, enough); satisfied || err != nil {
			return err
		}
	}
}

// await reports whether enough was satisfied within limit.
func (s *session) await(ctx context.Context, limit time.Duration, enough func(pulse) bool) (bool, error) {
	timeout := time.After(limit)
	for {
		s.mu.Lock()
		now, news := s.pulse, s.news
		s.mu.Unlock()
		if enough(now) {
			return true, nil
		}
		select {
		case <-news:
		case <-timeout:
			return false, nil
		case <-ctx.Done():
			return false, ctx.Err()
		case <-s.done:
			return false, s.err
		}
	}
}
