package wire

import (
	"bufio"
	"bytes"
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

// Write sends message as one frame, in one call of w.Write.
func Write(w io.Writer, message proto.Message) error {
	frame, err := Frame(message)
	if err == nil {
		_, err = w.Write(frame)
	}
	return err
}

// Reader picks the frames out of a stream that also carries log text and noise.
type Reader struct {
	stream *bufio.Reader
}

// NewReader returns a Reader that buffers stream.
func NewReader(stream io.Reader) *Reader {
	return &Reader{stream: bufio.NewReader(stream)}
}

// Read fills message from the next frame that decodes, dropping unknown fields.
// Its only errors are the stream's.
//
// After a false start it resumes at the next byte, so frames that half a frame
// had swallowed are late but not lost.
func (r *Reader) Read(message proto.Message) error {
	for {
		header, err := r.stream.Peek(headerSize)
		if err != nil {
			return err
		}
		size := headerSize + int(binary.BigEndian.Uint16(header[len(marker):]))
		if string(header[:len(marker)]) != marker || size > headerSize+MaxBody {
			r.skip()
			continue
		}
		frame, err := r.stream.Peek(size)
		if err != nil && !bytes.Contains(frame[1:], []byte(marker)) {
			return err
		}
		if err != nil ||
			(proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(frame[headerSize:], message) != nil {
			r.skip()
			continue
		}
		_, err = r.stream.Discard(size)
		return err
	}
}

// skip drops one byte and whatever follows it up to the next possible marker.
func (r *Reader) skip() {
	buffered, _ := r.stream.Peek(r.stream.Buffered())
	next := bytes.IndexByte(buffered[1:], marker[0])
	if next < 0 {
		next = len(buffered) - 1
	}
	_, _ = r.stream.Discard(1 + next)
}
