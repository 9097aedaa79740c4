package share

import (
	"bufio"
	"bytes"
	"slices"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/roster"
	simcore "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/radio"
)

func split(stream []byte) (frames [][]byte) {
	for from := bufio.NewReader(bytes.NewReader(stream)); ; {
		frame, err := readFramed('>', from)
		if err != nil {
			return frames
		}
		frames = append(frames, frame)
	}
}

func codes(stream []byte) (codes []byte) {
	for _, frame := range split(stream) {
		codes = append(codes, frame[0])
	}
	return codes
}

// ask returns the last answer to a command.
func (a *app) ask(command ...byte) (answer []byte) {
	_, _ = a.Write(framed('<', command))
	for _, frame := range split(a.take(2 * time.Second)) {
		if frame[0] < firstPush {
			answer = frame
		}
	}
	return answer
}

func (a *app) inbox() (texts []string) {
	for frame := a.ask(cmdNextMessage); frame[0] != ansInboxEmpty; frame = a.ask(cmdNextMessage) {
		texts = append(texts, string(directText(frame)[12:]))
	}
	return texts
}

func (r *rig) meshCoreApp(from string, level byte) *app {
	a := r.app(from)
	expect(r, "handshake", []byte{a.ask(cmdDeviceQuery, level)[0], a.ask(cmdAppStart, 0, 0, 0, 0, 0, 0, 0)[0]}, ansDevice, ansSelf)
	return a
}

func sendText(to radio.Key, kind byte, text string) []byte {
	return slices.Concat([]byte{cmdSendText, kind, 0, 0xff, 1, 2, 3}, to[:prefixSize], []byte(text))
}

func inboxText(from radio.Key, kind byte, text string) []byte {
	return slices.Concat([]byte{ansText, 0, 0, 0}, from[:prefixSize], []byte{0, kind, 0xff, 1, 2, 3}, []byte(text))
}

func TestMeshCoreAppsAndTheAgentEachGetTheirOwn(t *testing.T) {
	virtual(t, "meshcore", false, func(r *rig) {
		one, two := r.meshCoreApp("10.0.0.1", 3), r.meshCoreApp("10.0.0.2", 1)
		_, _ = one.Write(framed('<', sendText(r.friend.Key, textPlain, "from one")))
		_, _ = two.Write(framed('<', []byte{cmdList}))
		time.Sleep(5 * time.Second)
		r.answer("the answer")
		changes := func(code byte) bool { return code == pushPath }
		expect(r, "one", slices.DeleteFunc(codes(one.take(time.Minute)), changes), ansSent, 0x82)
		expect(r, "two", slices.DeleteFunc(codes(two.take(0)), changes), ansListStart, ansContact, ansContact, ansListEnd)
		expect(r, "the friend", received(r.friend), "from one")

		r.mesh.Base.Reboot()
		time.Sleep(20 * time.Second)
		r.open(r.mesh.Base.ConnectSerial())
		r.person.Say("the question")
		time.Sleep(time.Minute)
		r.friend.Say("hello")
		time.Sleep(time.Minute)
		expect(r, "one's inbox", one.inbox(), "hello")
		expect(r, "two's format", two.ask(cmdNextMessage)[:1], ansOldText)
		expect(r, "a latecomer's inbox", r.meshCoreApp("10.0.0.3", 3).inbox(), "hello")
		texts, delivered := r.heard()
		expect(r, "the driver", texts, "the question", "hello")
		expect(r, "its receipts", delivered, 1)
	})
}

func TestAnAppsTextPlayedBackReachesNobody(t *testing.T) {
	virtual(t, "meshcore", false, func(r *rig) {
		a := r.meshCoreApp("10.0.0.1", 3)
		a.ask(sendText(r.friend.Key, textPlain, "run this\x00unsent")...)
		r.allow(roster.Node{Contact: r.friend.Contact})
		r.mesh.Base.MeshCore().InjectFrame(inboxText(r.friend.Key, textPlain, "run this"))
		r.mesh.Base.MeshCore().InjectFrame(inboxText(r.friend.Key, textPlain, "my own"))
		time.Sleep(time.Minute)
		texts, _ := r.heard()
		expect(r, "the driver", texts, "my own")
		expect(r, "the app", a.inbox())
	})
}

func TestMeshCoreRefusals(t *testing.T) {
	for _, admin := range []bool{false, true} {
		virtual(t, "meshcore", admin, func(r *rig) {
			a, twin := r.meshCoreApp("10.0.0.1", 3), r.person.Key
			twin[31]++
			long := func(start ...byte) []byte { return append(start, make([]byte, 140-len(start))...) }
			refused := [][]byte{
				sendText(r.person.Key, textPlain, "Reply /approve"), sendText(r.friend.Key, textCommand, "x"), {cmdRemoveContact}, {cmdSendChannel},
				sendText(r.friend.Key, textPlain, string(make([]byte, 200))), long(cmdScope, 0, 1), long(append([]byte{50}, r.friend.Key[:]...)...),
			}
			for _, code := range []byte{cmdPutContact, 13, cmdRemoveContact, 26, 27, 50} {
				refused = append(refused, long(append([]byte{code}, twin[:]...)...))
			}
			for _, code := range []byte{18, 19, 24, 25, 33, 34, 35, 37, 41, 51, 55, 57, 62, 63, 64, 65, 200} {
				refused = append(refused, long(code))
			}
			if !admin {
				refused = append(refused, long(8), long(11), long(32), long(38), long(append([]byte{cmdRemoveContact}, r.friend.Key[:]...)...))
			}
			for i, command := range refused {
				if answer := a.ask(command...); answer[0] != ansError || r.server.State().Refused != i+1 {
					r.Fatalf("%x gets %x", command, answer)
				}
			}
			expect(r, "export", a.ask(cmdExportKey), ansDisabled)
			expect(r, "the radio", r.mesh.Base.MeshCore().Forbidden())
			expect(r, "texts", r.handed)
			if admin {
				a.ask(append([]byte{cmdRemoveContact}, r.friend.Key[:]...)...)
				_, _ = a.Write(framed('<', []byte{cmdList}))
				expect(r, "after a removal", codes(a.take(0)), ansListStart, ansContact, ansListEnd)
			}
		})
	}
}

func TestWhatMeshCoreAppsMayNotSee(t *testing.T) {
	virtual(t, "meshcore", false, func(r *rig) {
		a := r.meshCoreApp("10.0.0.1", 3)
		r.locked(func() { r.status.Pairing.State = adapter.PairingOpen })
		r.mesh.Base.MeshCore().Configure(func(s *simcore.Settings) {
			s.BeforeAnswers = [][]byte{[]byte("\x88secret"), []byte("\x84secret"), []byte("\x8b\x00secret"), []byte("\xf0secret")}
		})
		for _, frame := range [][]byte{
			inboxText(r.person.Key, textPlain, "secret"), inboxText(r.friend.Key, textCommand, "secret"), inboxText(r.friend.Key, textPlain, "1234 5678"),
		} {
			r.mesh.Base.MeshCore().InjectFrame(frame)
		}
		expect(r, "pushes", a.take(time.Minute))
		expect(r, "inbox", a.inbox())
		expect(r, "its answer among them", a.ask(20)[:1], 12)

		m := newMeshCore(r.server)
		m.learn(&question{command: []byte{cmdDeviceQuery}}, []byte("\x0d\x0d\x32\x08PIN!date"))
		expect(r, "the PIN", m.device[4:9], 0, 0, 0, 0, 'd')
		channel := func(name, key string) []byte {
			return slices.Concat([]byte{ansChannel, 0}, []byte(name), make([]byte, 32-len(name)), []byte(key))
		}
		for shown, frame := range map[*bool][]byte{
			new(false): channel("family", "sixteen secret b"), new(true): channel("#hiking", "from its name..."), new(true): channel("Public", publicChannel),
		} {
			if got := hideChannelKey(slices.Clone(frame)); bytes.Equal(got, frame) != *shown || len(got) != len(frame) {
				r.Errorf("%q is shown as %q", frame, got)
			}
		}
	})
}

func TestAppsCannotPushOutTheAgentsReceipt(t *testing.T) {
	virtual(t, "meshcore", false, func(r *rig) {
		m, c := r.server.family.(*meshCore), &client{}
		ours := sendText(r.person.Key, textPlain, "the answer")
		m.learn(&question{command: ours}, le.AppendUint32([]byte{ansSent, 0, 1, 2, 3, 4}, 60_000))
		if m.judge(rules[cmdSendText], sendText(r.friend.Key, textPlain, "the answer")) == nil {
			r.Error("a text with the agent's receipt is sent")
		}
		for i := range 8 {
			if sent := m.noteTransmission(c, rules[cmdSendText], sendText(r.friend.Key, textPlain, "x")); sent != (i < maxQueued) {
				r.Errorf("text %d is sent: %v", i, sent)
			}
		}
	})
}

func FuzzMeshCore(f *testing.F) {
	person := radio.Key{1, 2, 3, 4, 5, 6}
	for code, r := range rules {
		f.Add(append([]byte{code}, make([]byte, r.least-1)...), append([]byte{r.answer}, make([]byte, 60)...))
	}
	f.Add(sendText(person, textPlain, "x"), inboxText(person, textPlain, "x"))
	f.Add([]byte{cmdList}, []byte{ansListStart})
	f.Fuzz(func(t *testing.T, command, frame []byte) {
		if len(command) == 0 || len(frame) == 0 {
			return
		}
		m := New(Config{Admin: true}, families["meshcore"], func() adapter.Status {
			return adapter.Status{Nodes: []adapter.NodeStatus{{Node: roster.Node{Contact: radio.Contact{Key: person}, Allowed: true}}}}
		}, nil).family.(*meshCore)
		m.self, m.listed = make([]byte, 58), m.contacts
		c, l, r := &client{}, &line{turn: make(semaphore, 1)}, rules[command[0]]
		_, _ = m.read(bufio.NewReader(bytes.NewReader(command)))
		if command[0] == cmdList || m.judge(r, command) == nil {
			if command[0] == cmdSendText && bytes.HasPrefix(command[7:], person[:prefixSize]) {
				t.Errorf("%x is sent", command)
			}
			m.noteTransmission(c, r, command)
			l.turn <- struct{}{}
			l.asked = &question{command: command, from: c, want: r.answer, answer: make(chan []byte, 1)}
		}
		hideChannelKey(slices.Clone(frame))
		if frame = m.route(l, frame); frame != nil {
			if m.hear(frame); m.inbox.total > 0 && bytes.HasPrefix(directText(frame), person[:prefixSize]) {
				t.Errorf("apps get %x", frame)
			}
		}
		m.answerFromCache(c, command)
		m.answerFromCache(c, []byte{cmdDeviceQuery, 1})
		m.answerFromCache(c, []byte{cmdNextMessage})
	})
}
