package share

import (
	"bufio"
	"bytes"
	"errors"
	"slices"
	"sync"
	"time"
)

const (
	cmdAppStart, cmdSendText, cmdSendChannel, cmdList = 1, 2, 3, 4
	cmdSetClock, cmdPutContact, cmdNextMessage        = 6, 9, 10
	cmdRemoveContact, cmdDeviceQuery, cmdExportKey    = 15, 22, 23
	cmdTelemetry, cmdVariables, cmdScope, cmdStats    = 39, 40, 54, 56

	errUnsupported, errNotFound, errBadState = 1, 2, 4

	// maxCommand fits every firmware. A longer one may get no answer.
	maxCommand = 172
	// answerTimeout is shorter than the driver's, which may be waiting for its turn, and turnTimeout than the apps'.
	answerTimeout, turnTimeout = 5 * time.Second, 10 * time.Second
	packetGap                  = time.Second
)

var errSilent = errors.New("the radio did not answer an app's command")

// What a command does.
const (
	transmits = 1 << iota
	needsAdmin
	// reopens marks a setting that the driver reads.
	reopens
	// notToPeople marks bytes of the app's choice under a contact's key, which a recording could pass off as a text.
	notToPeople
)

// rule admits a command. The firmware reads past the end of a short one, into the command before it.
type rule struct {
	least  int
	answer byte
	// keyAt is where it names a contact, if it does.
	keyAt int
	does  int
}

// rules lacks all that touches the private key, signs, resets, sends raw bytes or feeds the radio a packet.
var rules = map[byte]rule{
	cmdSendText:      {14, ansSent, 7, transmits},
	cmdSendChannel:   {8, ansOK, 0, transmits},
	5:                {1, 9, 0, 0},                              // clock
	7:                {1, ansOK, 0, transmits},                  // advert
	13:               {33, ansOK, 1, 0},                         // forget a path
	16:               {33, ansOK, 0, transmits},                 // repeat a contact's advert
	17:               {1, 11, 0, 0},                             // a contact's advert, as a link
	20:               {1, 12, 0, 0},                             // battery
	26:               {33, ansSent, 1, transmits | notToPeople}, // log in
	27:               {33, ansSent, 1, transmits},               // status
	28:               {33, ansOK, 1, 0},                         // logged in?
	29:               {33, ansOK, 1, 0},                         // log out
	30:               {33, ansContact, 0, 0},                    // one contact
	31:               {2, ansChannel, 0, 0},                     // one channel
	36:               {11, ansSent, 0, transmits},               // trace
	cmdTelemetry:     {36, ansSent, 4, transmits},
	42:               {34, 22, 0, 0},                            // an advert's path
	43:               {1, 23, 0, 0},                             // tuning
	50:               {34, ansSent, 1, transmits | notToPeople}, // binary request
	52:               {34, ansSent, 2, transmits},               // find a path
	cmdStats:         {2, ansStats, 0, 0},
	59:               {1, 25, 0, 0}, // auto-add
	60:               {1, 26, 0, 0}, // repeat frequencies
	cmdPutContact:    {136, ansOK, 1, needsAdmin},
	cmdRemoveContact: {33, ansOK, 1, needsAdmin},
	32:               {50, ansOK, 0, needsAdmin},           // set a channel
	58:               {2, ansOK, 0, needsAdmin},            // set auto-add
	8:                {2, ansOK, 0, needsAdmin | reopens},  // set the name
	11:               {11, ansOK, 0, needsAdmin | reopens}, // set the modem
	12:               {2, ansOK, 0, needsAdmin | reopens},  // set the power
	14:               {9, ansOK, 0, needsAdmin | reopens},  // set the position
	21:               {9, ansOK, 0, needsAdmin | reopens},  // set tuning
	38:               {2, ansOK, 0, needsAdmin | reopens},  // set what is shared
	61:               {3, ansOK, 0, needsAdmin | reopens},  // set the size of a hop
}

// publicChannel is the key that MeshCore publishes.
const publicChannel = "\x8b\x33\x87\xe9\xc5\xcd\xea\x6a\xc9\xe5\xed\xba\xa1\x15\xcd\x72"

func (*meshCore) read(from *bufio.Reader) ([]byte, error) { return readFramed('<', from) }

func (m *meshCore) handle(c *client, command []byte) {
	if m.answerFromCache(c, command) {
		return
	}
	var answer []byte
	m.whenFree(turnTimeout, func(l *line) bool {
		answer = m.forward(l, c, command)
		return answer != nil
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	if answer == nil {
		m.refused(whyBusy)
		answer = []byte{ansError, errBadState}
	} else if answer[0] == ansChannel && !m.Admin {
		answer = hideChannelKey(answer)
	}
	c.send(framed('>', answer))
}

// hideChannelKey leaves only a key that is no secret: the published one, one made from a name with #, or an unused channel's zeros.
func hideChannelKey(frame []byte) []byte {
	const name, key = 2, 34
	if len(frame) <= key || frame[name] == '#' || string(frame[key:]) == publicChannel || len(bytes.Trim(frame[key:], "\x00")) == 0 {
		return frame
	}
	return append(frame[:key], standIn(frame[key:])...)
}

// answerFromCache reports whether the command needs no radio.
func (m *meshCore) answerFromCache(c *client, command []byte) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	reply := func(frame ...byte) { c.send(framed('>', frame)) }
	switch code := command[0]; {
	case code == cmdDeviceQuery && len(command) >= 2:
		c.oldFormat = command[1] < 3
		reply(m.device...)
	case code == cmdAppStart:
		reply(m.self...)
		if m.inbox.join(c, string(command[min(len(command), 8):])); c.cursor < m.inbox.total {
			reply(pushWaiting)
		}
	case code == cmdList:
		since, newest := le.Uint32(append(command, 0, 0, 0, 0)[1:]), uint32(0)
		reply(le.AppendUint32([]byte{ansListStart}, uint32(len(m.contacts)))...)
		for _, contact := range m.contacts {
			if changed := le.Uint32(contact[contactChanged:]); changed > since || since == 0 {
				reply(contact...)
				newest = max(newest, changed)
			}
		}
		reply(le.AppendUint32([]byte{ansListEnd}, newest)...)
	case code == cmdNextMessage:
		m.inbox.join(c, "")
		switch frame := m.inbox.next(c, sync.OnceValue(m.people)); {
		case frame == nil:
			reply(ansInboxEmpty)
		case c.oldFormat && frame[0] == ansDatagram:
			reply(ansInboxEmpty)
			reply(pushWaiting)
		case c.oldFormat && frame[0] >= ansText:
			reply(slices.Concat([]byte{frame[0] - ansText + ansOldText}, frame[4:])...)
		default:
			reply(frame...)
		}
	// The gateway keeps the clock, and no scope is ever set, since it would hold for the agent's texts too.
	case code == cmdSetClock, code == cmdScope && len(command) >= 2 && len(bytes.Trim(command[1:], "\x00")) == 0:
		reply(ansOK)
	case code == cmdVariables:
		reply(ansVariables)
	case code == cmdExportKey:
		reply(ansDisabled)
	default:
		return false
	}
	return true
}

// forward returns the radio's answer or a refusal, or nil if the command has to wait.
func (m *meshCore) forward(l *line, c *client, command []byte) []byte {
	r := rules[command[0]]
	switch {
	case command[0] == cmdTelemetry && len(command) == 4: // of our own radio
		r = rule{least: 4, answer: pushTelemetry}
	case command[0] == cmdSendText && len(command) > 1 && command[1] != textPlain: // A repeater takes orders from any app once one has logged in.
		r.does |= needsAdmin | notToPeople
	}
	if refusal := m.judge(r, command); refusal != nil {
		return refusal
	}
	if r.does&transmits != 0 {
		if !sleep(l.ctx, packetGap-time.Since(m.lastPacket)) {
			return nil
		}
		const queue = 10
		if stats := m.ask(l, c, []byte{cmdStats, 0}, ansStats); len(stats) > queue && stats[queue] >= maxQueued {
			return nil
		}
		// Its recipient may have been allowed meanwhile.
		if refusal := m.judge(r, command); refusal != nil {
			return refusal
		}
		if !m.noteTransmission(c, r, command) {
			return nil
		}
	}
	answer := m.ask(l, c, command, r.answer)
	if r.does&reopens != 0 && answer[0] == ansOK {
		m.ask(l, c, []byte{cmdAppStart, 7: 0}, ansSelf)
		m.mu.Lock()
		m.reopenSoon(l)
		m.mu.Unlock()
	}
	return answer
}

// judge returns the answer that refuses a command, or nil.
func (m *meshCore) judge(r rule, command []byte) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	refuse := func(why string, code byte) []byte {
		m.refused(why)
		return []byte{ansError, code}
	}
	switch {
	case r.least == 0 || len(command) < r.least || len(command) > maxCommand:
		return refuse(whyUnknown, errUnsupported)
	case r.does&needsAdmin != 0 && !m.Admin:
		return refuse(whyAdmin, errUnsupported)
	case r.keyAt == 0:
		return nil
	}
	prefix := command[r.keyAt:][:prefixSize]
	if m.people().hasKey(prefix) {
		return refuse(whyAllowed, errNotFound)
	}
	for key, contact := range m.contacts {
		if r.does&notToPeople != 0 && bytes.HasPrefix(key[:], prefix) && contact[contactKind] == kindPerson {
			return refuse(whyUnknown, errUnsupported)
		}
	}
	if command[0] == cmdSendText {
		// The same text and time would earn the same receipt, from any recipient.
		if fromApp, sent := m.texts.get(sentID(command)); sent && !fromApp {
			return refuse(whyUnknown, errUnsupported)
		}
	}
	return nil
}

// noteTransmission reports false if a text would push the agent's receipt out of the radio.
func (m *meshCore) noteTransmission(c *client, r rule, command []byte) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	prefix := string(command[r.keyAt:min(len(command), r.keyAt+prefixSize)])
	switch {
	case command[0] == cmdSendText && command[1] != textPlain:
		m.askers.put(prefix+"command", c)
	case command[0] == cmdSendText:
		if m.appTexts >= maxQueued && time.Now().Before(m.agentWaits) {
			return false
		}
		m.texts.put(sentID(command), true)
		m.appTexts++
		fallthrough
	case command[0] == cmdSendChannel:
		m.state.Texts++
	case r.keyAt != 0:
		m.askers.put(prefix, c)
	}
	m.lastPacket = time.Now()
	return true
}

// ask ends the session if no answer comes, since a late one would be taken for the driver's.
func (m *meshCore) ask(l *line, c *client, command []byte, want byte) []byte {
	if l.turn.acquire(l.ctx) {
		q := &question{command: command, from: c, want: want, answer: make(chan []byte, 1)}
		m.mu.Lock()
		l.asked = q
		m.mu.Unlock()
		defer time.AfterFunc(answerTimeout, func() { l.end(errSilent) }).Stop()
		if _, err := l.radio.Write(framed('<', command)); err != nil {
			l.end(err)
		}
		select {
		case answer := <-q.answer:
			return answer
		case <-l.ctx.Done():
		}
	}
	return []byte{ansError, errBadState}
}
