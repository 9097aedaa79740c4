package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/radio"
)

// framePause is longer than any sender rests inside a frame.
const framePause = 500 * time.Millisecond

// Reader picks the frames out of a stream that also carries log text and noise.
type Reader struct {
	// Intact says that the stream loses no bytes, so that neither a frame's layout nor a pause in it is a sign of loss.
	Intact bool

	stream  *bufio.Reader
	body    []byte
	damaged bool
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
	for r.damaged = false; ; {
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
			r.skip()
			continue
		}
		r.damaged = r.damaged || !r.Intact && !isOrderly(body)
		r.body = body
		_, _ = r.stream.Discard(size)
		return nil
	}
}

// Body is the last frame's message as it came, with its unknown fields. The next Read overwrites it.
func (r *Reader) Body() []byte { return r.body }

// Damaged reports whether the last Read met a sign of lost bytes: anything but
// log text before its frame, or a packet that no radio would encode so. From
// there on, what looks like a frame may be the payload of a stranger's packet.
func (r *Reader) Damaged() bool { return r.damaged }

// await returns the next size bytes, or fewer if the stream fails or starts a
// new frame after a pause.
func (r *Reader) await(size int) ([]byte, error) {
	for have := r.stream.Buffered(); have < size; have = r.stream.Buffered() {
		since := time.Now()
		ahead, err := r.stream.Peek(have + 1)
		if err != nil {
			return ahead, err
		}
		if !r.Intact && ahead[have] == marker[0] && time.Since(since) >= framePause {
			return ahead[:have], nil
		}
	}
	return r.stream.Peek(size)
}

// skip drops one byte and whatever follows it up to the next possible marker.
func (r *Reader) skip() {
	buffered, _ := r.stream.Peek(r.stream.Buffered())
	next := bytes.IndexByte(buffered[1:], marker[0])
	if next < 0 {
		next = len(buffered) - 1
	}
	r.damaged = r.damaged || slices.ContainsFunc(buffered[:1+next], radio.IsNoLogText)
	_, _ = r.stream.Discard(1 + next)
}
