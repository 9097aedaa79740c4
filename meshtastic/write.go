package meshtastic

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

type write struct {
	ctx    context.Context
	frames []byte
	result chan error
}

// send writes messages together, as write does.
func (s *session) send(ctx context.Context, abandon <-chan struct{}, messages ...*wire.ToRadio) error {
	var frames []byte
	for _, message := range messages {
		frame, err := wire.Frame(message)
		if err != nil {
			return notSent(err)
		}
		frames = append(frames, frame...)
	}
	return s.write(ctx, frames, abandon)
}

// write starts no write once ctx has ended. It waits for one that has started
// until the session ends or abandon is closed.
func (s *session) write(ctx context.Context, frames []byte, abandon <-chan struct{}) error {
	w := write{ctx, frames, make(chan error, 1)}
	select {
	case s.writes <- w:
	case <-ctx.Done():
		return notSent(ctx.Err())
	case <-s.done:
		return notSent(s.err)
	}
	select {
	case err := <-w.result:
		return err
	case <-abandon:
		return ctx.Err()
	case <-s.done:
		return s.err
	}
}

func (s *session) writeLoop() {
	for {
		select {
		case <-s.done:
			return
		case w := <-s.writes:
			if err := errors.Join(w.ctx.Err(), s.Err()); err != nil {
				w.result <- notSent(err)
				continue
			}
			_, err := s.stream.Write(w.frames)
			if err != nil {
				// Half a frame may have gone, and would swallow the next.
				s.end(fmt.Errorf("writing to the radio: %w", err))
				err = s.err
			}
			w.result <- err
		}
	}
}

func notSent(cause error) error { return fmt.Errorf("%w: %w", radio.ErrNotSent, cause) }

// adminPacket is for our own radio, and never goes on the air. The caller holds mu.
func (s *session) adminPacket(admin *wire.Admin) *wire.Packet {
	s.pulse.lastAdmin = s.tries.freshID()
	return &wire.Packet{
		From: s.profile.number,
		To:   s.profile.number,
		Id:   s.pulse.lastAdmin,
		Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_ADMIN, Payload: encode(admin)}},
	}
}

func packetFrame(packet *wire.Packet) *wire.ToRadio {
	return &wire.ToRadio{Body: &wire.ToRadio_Packet{Packet: packet}}
}

// encode cannot fail: only a string field could, and there is none.
func encode(message proto.Message) []byte {
	payload, _ := proto.Marshal(message)
	return payload
}
