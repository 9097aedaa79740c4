package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"time"

	"google.golang.org/protobuf/proto"
)

// framePause is longer than any sender rests inside a frame.
const framePause = 500 * time.Millisecond

// Reader picks the frames out of a stream that also carries log text and noise.
type Reader struct {
	stream *bufio.Reader
	// damaged counts the bytes ahead that may belong to a packet that did not decode.
	damaged  int
	doubtful bool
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
		frame, err := r.await(size)
		if err != nil && !bytes.Contains(frame[1:], []byte(marker)) {
			return err
		}
		body := frame[headerSize:]
		if len(frame) < size || (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(body, message) != nil {
			if opensPacket(body) {
				r.damaged = max(r.damaged, len(frame))
			}
			r.skip()
			continue
		}
		// A frame forged in a payload ends within its packet, unless it is padded.
		r.doubtful = size <= r.damaged || r.damaged > 0 && proto.Size(message) != len(body)
		r.discard(size)
		return nil
	}
}

// Doubtful reports whether the last frame was found inside a damaged packet,
// where it may be a stranger's payload dressed as a frame.
func (r *Reader) Doubtful() bool { return r.doubtful }

// await returns the next size bytes, or fewer if the stream fails or starts a
// new frame after a pause.
func (r *Reader) await(size int) ([]byte, error) {
	for have := r.stream.Buffered(); have < size; have = r.stream.Buffered() {
		since := time.Now()
		ahead, err := r.stream.Peek(have + 1)
		if err != nil {
			return ahead, err
		}
		if ahead[have] == marker[0] && time.Since(since) >= framePause {
			return ahead[:have], nil
		}
	}
	return r.stream.Peek(size)
}

// opensPacket reports whether body starts with FromRadio's id or packet field.
func opensPacket(body []byte) bool {
	return len(body) > 0 && (body[0] == 0x08 || body[0] == 0x12)
}

// skip drops one byte and whatever follows it up to the next possible marker.
func (r *Reader) skip() {
	buffered, _ := r.stream.Peek(r.stream.Buffered())
	next := bytes.IndexByte(buffered[1:], marker[0])
	if next < 0 {
		next = len(buffered) - 1
	}
	r.discard(1 + next)
}

func (r *Reader) discard(buffered int) {
	_, _ = r.stream.Discard(buffered)
	r.damaged = max(0, r.damaged-buffered)
}
