package link

import (
	"io"
	"slices"
	"time"
)

// A board with an ESP32's own USB holds 256 bytes of input and drops the rest,
// and an idle Meshtastic radio empties that only every 250 ms.
const (
	pieceBytes = 220
	piecePause = 300 * time.Millisecond
)

// pacedPort writes no faster than the radio reads.
type pacedPort struct{ io.ReadWriteCloser }

func (p pacedPort) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, pieceBytes) {
		if written > 0 {
			time.Sleep(piecePause)
		}
		n, err := p.ReadWriteCloser.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
