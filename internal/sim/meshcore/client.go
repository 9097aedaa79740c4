package meshcore

import (
	"bufio"
	"io"
	"slices"
	"time"

	"radio-dm-gateway/internal/sim/firmware"
)

const mostFrame = 176

// Attach implements firmware.Radio.
func (r *Radio) Attach(port *firmware.Port) {
	if r.port != nil {
		r.port.Close()
	}
	r.port, r.unwritten = port, nil
	go func() {
		defer port.Close()
		from := bufio.NewReader(port)
		for {
			command, err := readCommand(from)
			if err != nil {
				return
			}
			if len(command) == 0 || len(command) > mostFrame && !port.Serial {
				continue
			}
			r.air.Do(func() {
				if r.port == port {
					r.obey(command[:min(len(command), mostFrame)])
				}
			})
		}
	}()
}

func readCommand(from *bufio.Reader) ([]byte, error) {
	for {
		mark, err := from.ReadByte()
		if err != nil {
			return nil, err
		}
		if mark == '<' {
			break
		}
	}
	var length [2]byte
	if _, err := io.ReadFull(from, length[:]); err != nil {
		return nil, err
	}
	command := make([]byte, le.Uint16(length[:]))
	_, err := io.ReadFull(from, command)
	return command, err
}

// write gives the client a frame, if there is a client.
func (r *Radio) write(frame []byte) {
	if r.port == nil || len(frame) > mostFrame || r.settings.Lose != nil && r.settings.Lose(frame) {
		return
	}
	data := slices.Concat([]byte{'>', byte(len(frame)), 0}, frame)
	if r.settings.DebugText {
		data = append([]byte("DEBUG: rx -> len=5 >>\r\n"), data...)
	}
	idle := len(r.unwritten) == 0
	r.unwritten = append(r.unwritten, data...)
	if idle {
		r.flush()
	}
}

func (r *Radio) flush() {
	size := len(r.unwritten)
	if r.settings.WriteSize > 0 {
		size = min(size, r.settings.WriteSize)
	}
	_, _ = r.port.Write(r.unwritten[:size]) // a client that has left misses it
	if r.unwritten = r.unwritten[size:]; len(r.unwritten) > 0 {
		r.air.After(time.Millisecond, r.flush)
	}
}
