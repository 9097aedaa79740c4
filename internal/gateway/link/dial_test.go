package link

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestDialTCP(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	endpoint := Endpoint{Address: listener.Addr().String()}
	stream, err := Dial(t.Context(), endpoint)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	listener.Close()
	if _, err := stream.Read(make([]byte, 1)); !isHangUp(err) {
		t.Errorf("%v is not taken for a hang-up", err)
	}
	if _, err := Dial(t.Context(), endpoint); !errors.Is(err, ErrUnreachable) || isHangUp(err) {
		t.Errorf("got %v", err)
	}
}

func TestSerialOpenThatHangsIsGivenUpAndClosedLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		late, radio := net.Pipe()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		_, err := dialSerial(ctx, "port", func(string) (io.ReadWriteCloser, error) {
			time.Sleep(time.Hour)
			return late, nil
		})
		if !errors.Is(err, ErrUnreachable) || time.Since(start) != time.Second {
			t.Errorf("%v after %v", err, time.Since(start))
		}
		if _, err := radio.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			t.Error(err)
		}
	})
}

// The refusal is made up because tests may run as root, whom no port refuses.
func TestForbiddenPortNamesItsFix(t *testing.T) {
	_, err := dialSerial(t.Context(), "port", func(string) (io.ReadWriteCloser, error) {
		return nil, &fs.PathError{Op: "open", Err: fs.ErrPermission}
	})
	if !errors.Is(err, ErrPortForbidden) || !strings.Contains(err.Error(), "dialout") {
		t.Error(err)
	}
}

// smallBoard holds 256 bytes of input, which it looks at every 250 ms.
type smallBoard struct {
	io.ReadCloser
	taken    []byte
	held     int
	lookedAt time.Time
}

func (b *smallBoard) Write(data []byte) (int, error) {
	if time.Since(b.lookedAt) >= 250*time.Millisecond {
		b.held, b.lookedAt = 0, time.Now()
	}
	fits := min(len(data), 256-b.held)
	b.taken, b.held = append(b.taken, data[:fits]...), b.held+fits
	return len(data), nil
}

func TestTheLargestFrameFitsASmallBoardsInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board := &smallBoard{}
		port, _ := dialSerial(t.Context(), "port", func(string) (io.ReadWriteCloser, error) { return board, nil })
		frame := strings.Repeat("0123456789", 30)
		if n, err := io.WriteString(port, frame); n != len(frame) || err != nil || string(board.taken) != frame {
			t.Errorf("wrote %d bytes (%v), and the board took %d", n, err, len(board.taken))
		}
	})
}
