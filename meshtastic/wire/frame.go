package wire

import (
	"encoding/binary"
	"fmt"
	"io"

	"google.golang.org/protobuf/proto"
)

// A frame is two marker bytes, a big-endian length and one message. It has no checksum.
const (
	marker     = "\x94\xc3"
	headerSize = 4
	// MaxBody is the largest message that a frame carries.
	MaxBody = 512
)

// Frame returns message as it goes on the stream.
func Frame(message proto.Message) ([]byte, error) {
	frame, err := proto.MarshalOptions{}.MarshalAppend([]byte(marker+"\x00\x00"), message)
	if err != nil {
		return nil, fmt.Errorf("encoding a frame: %w", err)
	}
	size := len(frame) - headerSize
	if size > MaxBody {
		return nil, fmt.Errorf("a frame holds %d bytes, and this message has %d", MaxBody, size)
	}
	binary.BigEndian.PutUint16(frame[len(marker):], uint16(size))
	return frame, nil
}

// Write sends message as a radio would: as one frame, in one call of w.Write.
func Write(w io.Writer, message proto.Message) error {
	frame, err := Frame(message)
	if err == nil {
		putInOrder(frame[headerSize:])
		_, err = w.Write(frame)
	}
	return err
}
