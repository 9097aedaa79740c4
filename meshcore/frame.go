package meshcore

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"strings"

	"radio-dm-gateway/radio"
)

const (
	markToRadio   = '<'
	markFromRadio = '>'
)

var le = binary.LittleEndian

// framed puts the link's header before a command.
func framed(command []byte) []byte {
	return append(le.AppendUint16([]byte{markToRadio}, uint16(len(command))), command...)
}

// readFrame returns the next frame, which is never empty. It skips the debug
// text of a serial link: no frame reaches 256 bytes, so a true header ends in a
// NUL, which text never holds. It calls damaged for each other byte that it skips.
func readFrame(from *bufio.Reader, damaged func()) ([]byte, error) {
	for {
		header, err := from.Peek(3)
		if err != nil {
			return nil, err
		}
		if header[0] != markFromRadio || header[1] == 0 || header[2] != 0 {
			if radio.IsNoLogText(header[0]) {
				damaged()
			}
			_, _ = from.Discard(1) // cannot fail after Peek
			continue
		}
		whole := make([]byte, len(header)+int(header[1]))
		_, err = io.ReadFull(from, whole)
		return whole[len(header):], err
	}
}

// fields reads a frame from left to right. Frames grow at the tail from one
// firmware to the next, so whatever lies past the end reads as zero.
type fields []byte

func (f *fields) take(n int) []byte {
	field := make([]byte, n)
	*f = (*f)[copy(field, *f):]
	return field
}

func (f *fields) u8() byte    { return f.take(1)[0] }
func (f *fields) u32() uint32 { return le.Uint32(f.take(4)) }

// name reads a NUL-padded string of n bytes.
func (f *fields) name(n int) string {
	text, _, _ := bytes.Cut(f.take(n), []byte{0})
	return strings.ToValidUTF8(string(text), "?")
}
