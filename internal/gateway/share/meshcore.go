package share

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"time"

	"radio-dm-gateway/radio"
)

// The first byte of a frame from the radio.
const (
	ansOK, ansError, ansDisabled               = 0, 1, 15
	ansListStart, ansContact, ansListEnd       = 2, 3, 4
	ansSelf, ansSent, ansInboxEmpty, ansDevice = 5, 6, 10, 13
	ansOldText, ansOldChannelText              = 7, 8
	ansText, ansChannelText, ansDatagram       = 16, 17, 27
	ansChannel, ansVariables, ansStats         = 18, 21, 24

	pushAdvert, pushPath                               = 0x80, 0x81
	firstPush, pushWaiting, pushTelemetry, pushEvicted = 0x80, 0x83, 0x8b, 0x8f
)

const (
	prefixSize, keySize = 6, 32
	// A contact's frame has its key, then its kind, and ends with the time of its last change.
	contactSize, contactKind, contactChanged = 148, 33, 144
	kindPerson, textPlain, textCommand       = 1, 0, 1
)

var le = binary.LittleEndian

// replyTags says where a push names what it answers: a code, or the start of a key.
var replyTags = map[byte][2]int{0x82: {1, 5}, 0x85: {2, 8}, 0x86: {2, 8}, 0x87: {2, 8}, 0x89: {4, 8}, pushTelemetry: {2, 8}, 0x8c: {2, 6}, 0x8d: {2, 8}}

// sharedPushes are about contacts. The log of raw packets is not among them.
var sharedPushes = []byte{0x8a, pushEvicted, 0x90}

// meshCore lets the driver and the apps take turns, since answers name no command. Only the driver reads the radio's inbox.
type meshCore struct {
	*Server
	device, self []byte
	contacts     map[radio.Key][]byte
	// listed is the listing under way.
	listed map[radio.Key][]byte
	// changes are pushes about a contact. They wait for the driver's next listing, and are then in listedChanges, so that the cache is never behind them.
	changes, listedChanges []byte
	// askers are the clients by the tags of the replies that they await.
	askers recent[string, *client]
	// texts are the direct messages that were sent, and true for an app's.
	texts recent[[8]byte, bool]
	// The radio remembers eight receipts. appTexts counts those taken since the agent's, which is awaited until agentWaits.
	appTexts   int
	agentWaits time.Time
}

// question is the command in flight, which holds the line's turn.
type question struct {
	command []byte
	// from is nil for the driver. An app's command ends with an error or with the answer want.
	from   *client
	want   byte
	answer chan []byte
}

func newMeshCore(s *Server) *meshCore {
	return &meshCore{Server: s, contacts: map[radio.Key][]byte{}}
}

func framed(mark byte, frame []byte) []byte {
	return append(le.AppendUint16([]byte{mark}, uint16(len(frame))), frame...)
}

// readFramed consumes nothing if it returns errFrame.
func readFramed(mark byte, from *bufio.Reader) ([]byte, error) {
	header, err := from.Peek(3)
	if err != nil {
		return nil, err
	}
	if header[0] != mark || header[1] == 0 || header[2] != 0 {
		return nil, errFrame
	}
	frame := make([]byte, len(header)+int(header[1]))
	_, err = io.ReadFull(from, frame)
	return frame[len(header):], err
}

// textID is the same for a text and for its recording played back at us, which the radio would credit to its recipient.
func textID(timestampAndText []byte) [8]byte {
	text, _, _ := bytes.Cut(timestampAndText[4:], []byte{0})
	sum := sha256.Sum256(timestampAndText[:4+min(len(text), 128)]) // A long one comes back cut.
	return [8]byte(sum[:])
}

func sentID(command []byte) [8]byte { return textID(slices.Concat(command[3:7], command[13:])) }

// directText returns a direct message from its sender's prefix on, and nil for any other frame.
func directText(frame []byte) []byte {
	switch {
	case frame[0] == ansText && len(frame) >= 16:
		return frame[4:]
	case frame[0] == ansOldText && len(frame) >= 13:
		return frame[1:]
	}
	return nil
}

func (*meshCore) goodbye() []byte { return nil }

func (m *meshCore) write(l *line, frame []byte) error {
	m.mu.Lock()
	repeats := l.asked != nil && l.asked.from == nil // It greets again until a board has started.
	m.mu.Unlock()
	if !repeats && !l.turn.acquire(l.ctx) {
		return io.ErrClosedPipe
	}
	if !repeats {
		m.mu.Lock()
		l.asked = &question{command: slices.Clone(frame[3:])}
		m.mu.Unlock()
	}
	_, err := l.radio.Write(frame)
	return err
}

// relay keeps from the driver only the answers to apps, so that it sees each sign of lost bytes.
func (m *meshCore) relay(l *line) error {
	for from := bufio.NewReader(l.radio); ; {
		frame, err := readFramed('>', from)
		if errors.Is(err, errFrame) {
			_, _ = io.CopyN(l.toDriver, from, 1)
			continue
		} else if err != nil {
			return err
		}
		if frame = m.route(l, frame); frame != nil {
			_, _ = l.toDriver.Write(framed('>', frame)) // It fails only once the radio is closed.
			m.hear(frame)
		}
	}
}

// route returns what the driver is to get.
func (m *meshCore) route(l *line, frame []byte) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	q, code := l.asked, frame[0]
	if text := directText(frame); text != nil {
		if fromApp, _ := m.texts.get(textID(text[8:])); fromApp {
			code, frame = ansDatagram, []byte{ansDatagram} // The driver skips it, and reads on.
		}
	}
	if q == nil {
		return frame
	}
	listing := q.command[0] == cmdList && (code == ansListStart || code == ansContact)
	mine := listing || code == q.want || code == ansError || code == ansDisabled
	if q.from == nil {
		mine = code < firstPush
	} else if code == pushTelemetry {
		mine = mine && len(frame) >= 8 && bytes.HasPrefix(m.self[4:], frame[2:8])
	}
	if !mine {
		return frame
	}
	if m.learn(q, frame); !listing {
		l.asked = nil
		l.turn.release()
	}
	if q.from == nil {
		return frame
	}
	if !listing {
		q.answer <- frame
	}
	return nil
}

// learn keeps the cache, and notes who awaits what.
func (m *meshCore) learn(q *question, frame []byte) {
	switch command, code := q.command, frame[0]; {
	case code == ansDevice:
		m.device = slices.Clone(frame[:min(len(frame), 82)])
		clear(m.device[min(len(frame), 4):min(len(frame), 8)]) // the Bluetooth PIN
	case code == ansSelf && len(frame) >= 58:
		m.self = frame
	case code == ansListStart:
		m.listedChanges, m.changes = m.changes, nil
		if m.listed = m.contacts; len(command) < 5 || le.Uint32(command[1:]) == 0 {
			m.listed = map[radio.Key][]byte{}
		}
	case code == ansContact && command[0] == cmdList && m.listed != nil && len(frame) > contactKind:
		m.listed[radio.Key(frame[1:])] = contactFrame(frame)
	case code == ansListEnd && m.listed != nil:
		m.contacts, m.listed = m.listed, nil
		m.broadcast(m.listedChanges)
	case code == ansOK && command[0] == cmdPutContact:
		m.contacts[radio.Key(command[1:])] = contactFrame(command)
	case code == ansOK && command[0] == cmdRemoveContact:
		delete(m.contacts, radio.Key(command[1:]))
	case code == ansSent && len(frame) >= 10:
		m.askers.put(string(frame[2:6]), q.from)
		if q.from == nil && command[0] == cmdSendText {
			m.texts.put(sentID(command), false)
			m.appTexts, m.agentWaits = 0, time.Now().Add(time.Duration(le.Uint32(frame[6:]))*time.Millisecond)
		}
	}
}

func contactFrame(record []byte) []byte {
	frame := make([]byte, contactSize)
	copy(frame, record)
	frame[0] = ansContact
	return frame
}

// hear shows the apps what they may see of a frame for the driver.
func (m *meshCore) hear(frame []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	kept := message{frame: frame}
	code, text := frame[0], directText(frame)
	switch tag, isReply := replyTags[code]; {
	case isReply && len(frame) >= tag[1]:
		asker, _ := m.askers.get(string(frame[tag[0]:tag[1]]))
		asker.send(framed('>', frame))
		return
	case code == pushAdvert, code == pushPath:
		m.changes = append(m.changes, framed('>', frame)...)
		return
	case slices.Contains(sharedPushes, code):
		if code == pushEvicted && len(frame) > keySize {
			delete(m.contacts, radio.Key(frame[1:]))
		}
		m.broadcast(framed('>', frame))
		return
	case text != nil:
		kept.private = func(p people) bool { return p.hasKey(text[:prefixSize]) }
		// A repeater's answer to a command may be a password.
		if text[7] == textCommand {
			kept.only, _ = m.askers.get(string(text[:prefixSize]) + "command")
		}
		if p := m.people(); kept.private(p) || p.mayBeCode(text[12:]) || text[7] == textCommand && kept.only == nil {
			return
		}
	case code != ansOldChannelText && code != ansChannelText && code != ansDatagram, len(frame) < 8:
		return
	}
	m.inbox.add(kept)
	m.broadcast(framed('>', []byte{pushWaiting}))
}
